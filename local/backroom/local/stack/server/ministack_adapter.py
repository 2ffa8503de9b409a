"""Every use of ministack's private names, and our patches to it.

Its version is pinned. Before upgrading it, see tests/local/stack/server/test_ministack_adapter.py.
"""

import asyncio
import functools
import io
import os
import secrets
import time
import zipfile
from collections.abc import Callable, Iterator, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qs

from jsonata import Jsonata
from jsonata.parser import Parser
from ministack import app
from ministack.core import iam_evaluator, lambda_runtime
from ministack.core.sigv4 import parse_header_signature
from ministack.services import apigateway, eventbridge, lambda_svc, s3, stepfunctions, sts
from starlette.types import Message, Scope

from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.instances.instance import Instance
from backroom.local.stack.names import API_ID, FILES_BUCKET, SELDOM_USED

ministack = app.app
Record = dict[str, Any]  # one of ministack's own untyped records

# Long enough for the Sweeper, which runs each minute, to see how an execution ended.
_EXECUTIONS_KEPT = timedelta(minutes=3)
# An idle instance is stopped after this many seconds. A function's first instance is kept longer than its others.
_FIRST_INSTANCE_SECONDS, _FURTHER_INSTANCE_SECONDS, _SELDOM_USED_SECONDS = 300, 30, 10
# Holds a list while `s3_refusal` runs an S3 call only to check its permissions. An entry is added if it is allowed.
_dry_run: ContextVar[list[bool] | None] = ContextVar("dry_run", default=None)
# It must never be full, as one invocation may wait for another. The ports limit how many run at once.
_invocations = ThreadPoolExecutor(max_workers=10_000)


class _TimeWithoutStartDelay:
    """Stands in for the `time` module, to skip the 0.15 s that every execution sleeps before its first state."""

    def __getattr__(self, name: str) -> Any:
        return getattr(time, name)

    def sleep(self, seconds: float) -> None:
        time.sleep(0 if seconds == 0.15 else seconds)


def patch() -> None:
    _replace(stepfunctions, "time", _TimeWithoutStartDelay())
    # Functions write to the stack's log themselves. ministack would keep a record of each invocation for ever.
    _replace(lambda_svc, "_emit_lambda_logs", lambda *_, **__: None)
    _replace(lambda_svc, "_emit_lambda_metrics", lambda *_, **__: None)
    _replace(stepfunctions, "_emit_execution_status_event", lambda *_: None)
    # ministack would decode a text/* body as UTF-8, which corrupts a file in another encoding, such as GBK.
    _replace(apigateway, "_v2_request_body_is_text", lambda _: False)

    # ministack derives a function's AWS keys from its name, so anyone could compute them. A salt prevents that.
    salt, credentials = secrets.token_hex(), lambda_runtime.execution_credentials
    _replace(
        lambda_svc,
        "execution_credentials",
        lambda config: credentials(config | {"FunctionArn": f"{config['FunctionArn']}:{salt}"}),
    )
    _replace(app, "_with_date_header", lambda send: send)  # the HTTP server adds one
    _patch_instances()
    _avoid_repeated_work()


def _avoid_repeated_work() -> None:
    parse = iam_evaluator.parse_policy_document
    parse_once = functools.lru_cache(maxsize=256)(parse)

    def parse_policy(policy: object) -> Any:
        return parse_once(policy) if isinstance(policy, str) else parse(policy)

    _replace(iam_evaluator, "parse_policy_document", parse_policy)
    _replace(Jsonata, "get_parser", _CachingParser)
    for service in (apigateway, lambda_svc):
        _replace(service, "run_reentrant", _run_in_reused_thread)


class _CachingParser:
    """Parses each JSONata expression once. ministack would parse it at every use."""

    dbg = False  # the evaluator reads this debugging switch from its parser

    @staticmethod
    @functools.lru_cache(maxsize=256)
    def parse(expression: str, *options: Any) -> Any:
        return Parser().parse(expression, *options)


async def _run_in_reused_thread(function: Callable[..., object], *arguments: object, thread_name: str) -> object:
    """ministack would start a thread for each invocation."""
    return await asyncio.get_running_loop().run_in_executor(_invocations, copy_context().run, function, *arguments)


class _ForkedWorker(lambda_runtime.Worker):  # type: ignore[misc]
    """An entry in ministack's pool of instances, which runs in a child of the fork server."""

    def __init__(self, name: str, config: Record, code: bytes) -> None:
        super().__init__(name, config, code)
        self._instance = Instance(lambda_svc._provided_worker_env(config, "", 0))

    def invoke(self, event: object, request_id: str, *, trace_id: object, invoked_function_arn: str) -> Record:
        answer = self._instance.invoke(event, request_id, invoked_function_arn, self.config["Timeout"])
        self.last_used = time.time()  # ministack would count idle time from the start of the invocation
        return {"error_payload": answer["error"]} if "error" in answer else {"status": "ok", **answer}

    def _discard_tmpdir(self) -> None:
        """ministack's last step in stopping a worker."""
        self._instance.stop()


def _patch_instances() -> None:
    def new_worker(name: str, config: Record, code: bytes) -> Any:
        # `make check-deploy` deploys a bootstrap that starts the built artifacts under AWS's own runtime client.
        has_bootstrap = "bootstrap" in zipfile.ZipFile(io.BytesIO(code)).namelist()
        return (lambda_runtime.ProvidedWorker if has_bootstrap else _ForkedWorker)(name, config, code)

    _replace(lambda_runtime, "_worker_class_for", lambda _: new_worker)


class _ObjectsOnDisk(MutableMapping[str, Record]):
    """Replaces ministack's dict of a bucket's objects, which grows in memory and answers 200 on a full disk."""

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket

    def __getitem__(self, key: str) -> Record:
        if not (path := self.bucket.path(key)).is_file():
            raise KeyError(key)
        found = path.stat()
        return {
            "path": path,
            "size": found.st_size,
            "etag": self.bucket.etag(key),
            "last_modified": datetime.fromtimestamp(found.st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "content_type": "application/octet-stream",
        }

    def __setitem__(self, key: str, record: Record) -> None:
        self.bucket.put(key, record["body"])

    def __delitem__(self, key: str) -> None:
        self.bucket.delete(key)

    def __iter__(self) -> Iterator[str]:
        return self.bucket.keys("")

    def __len__(self) -> int:
        return sum(1 for _ in self)


def mount(bucket: Bucket) -> None:
    """Make ministack keep the files bucket in this folder on disk."""
    s3._buckets[FILES_BUCKET] = {"created": s3.now_iso(), "objects": _ObjectsOnDisk(bucket), "region": None}
    read, collect = s3._read_body, s3._collect_list_entries

    def list_objects(objects: object, prefix: str, *paging: object) -> Any:
        return collect(bucket.keys(prefix) if isinstance(objects, _ObjectsOnDisk) else objects, prefix, *paging)

    def read_object(bucket_name: str, key: str, record: Record) -> Any:
        return record["path"].read_bytes() if "path" in record else read(bucket_name, key, record)

    _replace(s3, "_collect_list_entries", list_objects)
    _replace(s3, "_read_body", read_object)
    _patch_s3_calls()


def _patch_s3_calls() -> None:
    read_body, handle, dispatch = app._read_request_body, s3.handle_request, s3._dispatch
    one_at_a_time = asyncio.Lock()

    async def read_unless_dry(receive: object, method: str, headers: dict[str, str]) -> Any:
        return await read_body(receive, method, headers if _dry_run.get() is None else {})

    def dispatch_unless_dry(*call: object) -> Any:
        if (allowed := _dry_run.get()) is None:
            return dispatch(*call)
        allowed.append(True)
        return 204, {}, b""

    async def handle_off_the_loop(method: str, *call: object, **options: object) -> Any:
        """Run an S3 call in a thread, as the disk is slow. Calls run one at a time, as a deletion breaks a listing."""
        if method == "HEAD" or _dry_run.get() is not None:
            return await handle(method, *call, **options)
        async with one_at_a_time:
            return await asyncio.to_thread(asyncio.run, handle(method, *call, **options))

    _replace(app, "_read_request_body", read_unless_dry)
    _replace(s3, "_dispatch", dispatch_unless_dry)
    _replace(s3, "handle_request", handle_off_the_loop)


async def s3_refusal(scope: Scope) -> list[Message]:
    """Have ministack authorise an S3 call, without reading its body. Returns its refusal, if there is one."""
    allowed: list[bool] = []
    answer: list[Message] = []

    async def no_body() -> Message:
        return {"type": "http.request"}

    async def keep(message: Message) -> None:
        answer.append(message)

    token = _dry_run.set(allowed)
    try:
        await ministack(scope, no_body, keep)
    finally:
        _dry_run.reset(token)
    return [] if allowed else answer


def _replace(owner: object, name: str, new: object) -> None:
    getattr(owner, name)  # fails if a new version of ministack no longer has this name
    setattr(owner, name, new)


def retire_idle_instances(now: float) -> None:
    """Stop idle function instances and their engines. ministack reuses the first free one, so extra ones fall idle."""
    retired = []
    with lambda_runtime._lock:
        for pool in lambda_runtime._workers.values():
            for position, worker in list(enumerate(pool)):
                seconds = _FURTHER_INSTANCE_SECONDS if position else _FIRST_INSTANCE_SECONDS
                if SELDOM_USED in worker.config.get("Environment", {}).get("Variables", {}):
                    seconds = _SELDOM_USED_SECONDS
                if not worker.in_use and now - worker.last_used > seconds:
                    pool.remove(worker)
                    retired.append(worker)
    lambda_runtime.kill_workers(retired)


def prune(now: datetime) -> None:
    """Forget finished executions and sent events, which would otherwise fill the memory."""
    eventbridge._events_log.clear()
    for arn, execution in list(stepfunctions._executions.items()):
        if execution["stopDate"] and datetime.fromisoformat(execution["stopDate"]) < now - _EXECUTIONS_KEPT:
            del stepfunctions._executions[arn]
        elif execution["status"] == "SUCCEEDED":
            execution["events"].clear()  # its history, which nothing reads


def is_own_caller(headers: dict[str, str]) -> bool:
    """Whether the call names the root key or a function's key. For the latter, ministack then checks the signature."""
    signature = parse_header_signature(headers) if "authorization" in headers else None
    key = getattr(signature, "access_key_id", None)
    return key is not None and (key == os.environ["AWS_ACCESS_KEY_ID"] or key in sts._sessions)


def is_own_signed_url(method: str, path: str, headers: dict[str, str], query: dict[str, list[str]]) -> bool:
    # The first checks are ours: ministack would accept a URL with no signature, or with another algorithm's.
    return (
        method in ("GET", "PUT")
        and query.get("X-Amz-Algorithm") == ["AWS4-HMAC-SHA256"]
        and bool(query.get("X-Amz-Signature", [""])[0])
        and query.get("X-Amz-Credential", [""])[0].partition("/")[0] in sts._sessions
        and s3._verify_presigned_sigv4(method, path, headers, query) is None
    )


def route_of(method: str, path: str) -> Record | None:
    """The API Gateway route that matches, merged with its Lambda integration. None until the template is deployed."""
    route = apigateway._match_route(API_ID, method, path)
    return route and route | apigateway._integrations[API_ID][route["target"].rpartition("/")[2]]  # type: ignore[no-any-return]


async def call_api(
    route: Record, method: str, path: str, query: str, headers: dict[str, str], body: bytes
) -> tuple[int, dict[str, str], bytes]:
    """Invoke the route's function directly, so that no header can select another AWS service.

    This also passes OPTIONS requests to the function, as AWS does.
    """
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
