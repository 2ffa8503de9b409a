"""ministack's process, with its two ports.

The control port runs code for whoever may use it, so it takes only AWS calls signed with this stack's keys and
nothing that a browser sent. No request to the front port is ever passed on to it.
"""

import asyncio
import re
import resource
import socket
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hypercorn.asyncio import serve
from hypercorn.config import Config
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from backroom.backbone.errors import Problem
from backroom.backbone.http import problems
from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.names import CPU_BOUND_INSTANCES, object_key
from backroom.local.stack.server import client_timeouts, ministack_adapter
from backroom.local.stack.server.admission import Caller, ConcurrencyLimiter, Overloaded
from backroom.local.stack.server.public_port import PublicPort
from backroom.local.stack.server.s3_objects import S3Objects
from backroom.local.stack.server.transfers import Transfers

# Previews, checks and unstocked captchas. Jobs reach a worker another way, and `concurrency` bounds them.
_WORKER_CALL = re.compile(r"/2015-03-31/functions/([\w-]+-worker-\w+)/invocations")


class Ports:
    def __init__(self, control: int, bucket: Bucket, public_url: str) -> None:
        transfers = Transfers(bucket)
        self._control, self._objects, self._front = control, S3Objects(transfers), PublicPort(transfers, public_url)
        self._workers: dict[str, ConcurrencyLimiter] = defaultdict(
            lambda: ConcurrencyLimiter(CPU_BOUND_INSTANCES, CPU_BOUND_INSTANCES, patience=20)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await ministack_adapter.ministack(scope, receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close"})
        else:
            try:
                if scope["server"][1] == self._control:
                    await self._serve_control(scope, receive, send)
                else:
                    await (await self._front.answer(Request(scope, receive)))(scope, receive, send)
            except Problem as problem:
                # A shop's page may read why the port itself refused it.
                headers = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
                headers |= problem.headers
                refusal = Response(problems.describe(problem), problem.status, headers, problems.MEDIA_TYPE)
                await refusal(scope, receive, send)

    async def _serve_control(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        headers = dict(request.headers)
        from_browser = "origin" in headers or "sec-fetch-site" in headers
        own_host = headers.get("host") == f"127.0.0.1:{self._control}"
        if (
            from_browser
            or not own_host
            or scope["path"].startswith("/_")
            or not ministack_adapter.is_own_caller(headers)
        ):
            raise Problem(403, "forbidden", "this port is for the stack's own functions")
        if (key := object_key(scope["path"])) and self._objects.serves(request, key):
            if refusal := await ministack_adapter.s3_refusal(scope):
                for message in refusal:
                    await send(message)
            else:
                await (await self._objects.answer(request, key))(scope, receive, send)
        elif worker := _WORKER_CALL.fullmatch(scope["path"]):
            try:
                async with self._workers[worker[1]].place(Caller()):
                    await ministack_adapter.ministack(scope, receive, send)
            except Overloaded:
                throttle = {"X-Amzn-ErrorType": "TooManyRequestsException"}
                await JSONResponse({"message": "Rate Exceeded."}, 429, throttle)(scope, receive, send)
        else:
            await ministack_adapter.ministack(scope, receive, send)


async def _clean_for_ever(bucket: Bucket) -> None:
    while True:
        await asyncio.sleep(3)
        ministack_adapter.prune(datetime.now(UTC))
        await asyncio.to_thread(ministack_adapter.retire_idle_instances, time.time())
        await asyncio.to_thread(bucket.delete_abandoned_parts)


def _allow_open_files() -> None:
    """The usual 1,024 would run out before the limit on connections is reached. Each may also have a file open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8 * client_timeouts.MAX_CONNECTIONS
    if soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), hard))


async def main(control: str, front: str, folder: str, public_url: str) -> None:
    bucket = Bucket(Path(folder))
    _allow_open_files()
    ministack_adapter.patch()
    ministack_adapter.mount(bucket)
    config = Config()
    config.bind = [f"fd://{control}", f"fd://{front}"]
    config.backlog = 512
    config.keep_alive_timeout = client_timeouts.KEEP_ALIVE_SECONDS
    config.max_app_queue_size = 4  # chunks of a body that wait in memory
    config.loglevel = "WARNING"
    config.include_server_header = False
    with socket.fromfd(int(control), socket.AF_INET, socket.SOCK_STREAM) as listening:
        ports: Any = client_timeouts.limited(Ports(listening.getsockname()[1], bucket, public_url))
    cleaning = asyncio.create_task(_clean_for_ever(bucket))
    await serve(ports, config)
    cleaning.cancel()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
