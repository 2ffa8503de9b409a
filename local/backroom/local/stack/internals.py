"""Every use of ministack's private names. Its version is pinned, and tests/test_internals.py is their contract."""

import asyncio
import os
import secrets
import socketserver
import time
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qs

from ministack import app
from ministack.core import lambda_runtime
from ministack.core.sigv4 import parse_header_signature
from ministack.services import apigateway, eventbridge, lambda_svc, s3, stepfunctions, sts

from backroom.local.stack.names import API_ID

ministack = app.app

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


async def call_api(
    method: str, path: str, query: str, headers: dict[str, str], body: bytes
) -> tuple[int, dict[str, str], bytes]:
    """Straight to the route's function. No header can then pick another service, and OPTIONS arrives as on AWS."""
    route = apigateway._match_route(API_ID, method, path)
    if route is None:
        return 503, {"Retry-After": "1"}, b""
    integration = apigateway._integrations[API_ID][route["target"].rpartition("/")[2]]
    account, region = apigateway.find_api_scope(API_ID)
    reply: tuple[int, dict[str, str], bytes] = await apigateway._invoke_lambda_proxy(
        *(integration, API_ID, "$default", path, method, headers, body),
        parse_qs(query, keep_blank_values=True),
        route["routeKey"],
        owner_account_id=account,
        owner_region=region,
        raw_query_string=query,
    )
    return reply[0], reply[1], reply[2] or b""
