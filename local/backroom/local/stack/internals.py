"""Every use of ministack's private names. Its version is pinned; tests/local/test_internals.py is the contract."""

import asyncio
import os
import secrets
import socketserver
import time
from collections.abc import Iterator, MutableMapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qs

from ministack import app
from ministack.core import lambda_runtime
from ministack.core.sigv4 import parse_header_signature
from ministack.services import apigateway, eventbridge, lambda_svc, s3, stepfunctions, sts

from backroom.local.stack.bucket import Bucket
from backroom.local.stack.names import API_ID, FILES_BUCKET

ministack = app.app
Record = dict[str, Any]

# The sweep, each minute, must still find out how an execution ended.
_EXECUTIONS_KEPT = timedelta(minutes=3)


class _NoHeadStart:
    """`time`, without the fixed 0.15 s that every execution sleeps before its first state."""

    def __getattr__(self, name: str) -> Any:
        return getattr(time, name)

    def sleep(self, seconds: float) -> None:
        time.sleep(0 if seconds == 0.15 else seconds)


def patch() -> None:
    _replace(stepfunctions, "time", _NoHeadStart())
    # Otherwise each call of the runtime API stalls for 40 ms.
    socketserver.StreamRequestHandler.disable_nagle_algorithm = True
    # Functions write to the stack's log themselves. ministack would wait for their output, and keep it for ever.
    _replace(lambda_runtime.Worker, "_drain_stderr_bounded", lambda *_, **__: "")
    _replace(lambda_svc, "_emit_lambda_logs", lambda *_, **__: None)
    _replace(lambda_svc, "_emit_lambda_metrics", lambda *_, **__: None)
    _replace(stepfunctions, "_emit_execution_status_event", lambda *_: None)
    # It would decode a text/* body as UTF-8, and lose a GBK file's bytes.
    _replace(apigateway, "_v2_request_body_is_text", lambda _: False)

    # A function's keys are a hash of its names, which anyone could work out.
    salt, credentials = secrets.token_hex(), lambda_runtime.execution_credentials
    _replace(
        lambda_svc,
        "execution_credentials",
        lambda config: credentials(config | {"FunctionArn": f"{config['FunctionArn']}:{salt}"}),
    )


class _OnDisk(MutableMapping[str, Record]):
    """A bucket's objects. ministack's own way keeps a record of each in memory, and answers 200 on a full disk."""

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket

    def __getitem__(self, key: str) -> Record:
        if not (path := self.bucket.path(key)).is_file():
            raise KeyError(key)
        found = path.stat()
        return {
            "path": path,
            "size": found.st_size,
            "etag": f'"{found.st_mtime_ns:032x}"',
            "last_modified": datetime.fromtimestamp(found.st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "content_type": "application/octet-stream",
        }

    def __setitem__(self, key: str, record: Record) -> None:
        with self.bucket.writing(key) as file:
            file.write(record["body"])

    def __delitem__(self, key: str) -> None:
        self.bucket.delete(key)

    def __iter__(self) -> Iterator[str]:
        return self.bucket.keys("")

    def __len__(self) -> int:
        return sum(1 for _ in self)


def mount(bucket: Bucket) -> None:
    s3._buckets[FILES_BUCKET] = {"created": s3.now_iso(), "objects": _OnDisk(bucket), "region": None}
    read, collect = s3._read_body, s3._collect_list_entries

    def listed(objects: object, prefix: str, *paging: object) -> Any:
        return collect(bucket.keys(prefix) if isinstance(objects, _OnDisk) else objects, prefix, *paging)

    _replace(s3, "_collect_list_entries", listed)
    _replace(s3, "_read_body", lambda *at: at[2]["path"].read_bytes() if "path" in at[2] else read(*at))


def _replace(owner: object, name: str, new: object) -> None:
    getattr(owner, name)  # a name that has gone must fail loudly
    setattr(owner, name, new)


async def prune_for_ever() -> None:
    """Finished executions and sent events would otherwise fill the memory."""
    while True:
        await asyncio.sleep(3)
        prune(datetime.now(UTC))


def prune(now: datetime) -> None:
    eventbridge._events_log.clear()
    for arn, execution in list(stepfunctions._executions.items()):
        if execution["stopDate"] and datetime.fromisoformat(execution["stopDate"]) < now - _EXECUTIONS_KEPT:
            del stepfunctions._executions[arn]


def is_own_caller(headers: dict[str, str]) -> bool:
    """Whether the call names one of this stack's keys. Of a function's, ministack then checks the signature."""
    signature = parse_header_signature(headers) if "authorization" in headers else None
    key = getattr(signature, "access_key_id", None)
    return key is not None and (key == os.environ["AWS_ACCESS_KEY_ID"] or key in sts._sessions)


def is_own_signed_url(method: str, path: str, headers: dict[str, str], query: dict[str, list[str]]) -> bool:
    # ministack's check passes a URL that has no signature at all, or one of another algorithm.
    return (
        method in ("GET", "PUT")
        and query.get("X-Amz-Algorithm") == ["AWS4-HMAC-SHA256"]
        and bool(query.get("X-Amz-Signature", [""])[0])
        and query.get("X-Amz-Credential", [""])[0].partition("/")[0] in sts._sessions
        and s3._verify_presigned_sigv4(method, path, headers, query) is None
    )


def route_of(method: str, path: str) -> Record | None:
    """None until the template is deployed."""
    route = apigateway._match_route(API_ID, method, path)
    return route and route | apigateway._integrations[API_ID][route["target"].rpartition("/")[2]]  # type: ignore[no-any-return]


async def call_api(
    route: Record, method: str, path: str, query: str, headers: dict[str, str], body: bytes
) -> tuple[int, dict[str, str], bytes]:
    """Straight to the route's function. No header can then pick another service, and OPTIONS arrives as on AWS."""
    account, region = apigateway.find_api_scope(API_ID)
    reply: tuple[int, dict[str, str], bytes] = await apigateway._invoke_lambda_proxy(
        *(route, API_ID, "$default", path, method, headers, body),
        parse_qs(query, keep_blank_values=True),
        route["routeKey"],
        owner_account_id=account,
        owner_region=region,
        raw_query_string=query,
    )
    return reply[0], reply[1], reply[2] or b""
