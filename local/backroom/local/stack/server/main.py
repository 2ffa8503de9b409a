"""The entry point of ministack's process: one HTTP server that listens on the public port and the control port."""

import asyncio
import resource
import socket
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import uvloop
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from backroom.backbone.errors import Problem
from backroom.backbone.http import problems
from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.server import connections, ministack_adapter
from backroom.local.stack.server.control_port import ControlPort
from backroom.local.stack.server.public_port import PublicPort
from backroom.local.stack.server.transfers import Transfers


class Ports:
    """The ASGI app. It passes each request to the port that it arrived on."""

    def __init__(self, control_port: int, bucket: Bucket, public_url: str) -> None:
        transfers = Transfers(bucket)
        self._control, self._public = ControlPort(transfers, control_port), PublicPort(transfers, public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await ministack_adapter.ministack(scope, receive, send)
        else:
            try:
                if scope["server"][1] == self._control.number:
                    await self._control.serve(scope, receive, send)
                else:
                    response = await self._public.answer(Request(scope, receive))
                    await response(scope, receive, send)
            except Problem as problem:
                # With CORS headers, so that a shop's page can read why it was refused.
                headers = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
                headers |= problem.headers
                refusal = Response(problems.describe(problem), problem.status, headers, problems.MEDIA_TYPE)
                await refusal(scope, receive, send)


async def _clean_up_periodically(bucket: Bucket) -> None:
    while True:
        await asyncio.sleep(3)
        ministack_adapter.prune(datetime.now(UTC))
        await asyncio.to_thread(ministack_adapter.retire_idle_instances, time.time())
        await asyncio.to_thread(bucket.delete_abandoned_parts)


def _raise_open_file_limit() -> None:
    """The usual limit of 1,024 is too low for MAX_CONNECTIONS on two ports, each of which may have a file open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8 * connections.MAX_CONNECTIONS
    if soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), hard))


async def main(control_fd: str, public_fd: str, bucket_folder: str, public_url: str) -> None:
    bucket = Bucket(Path(bucket_folder))
    _raise_open_file_limit()
    ministack_adapter.patch()
    ministack_adapter.mount(bucket)
    control, public = socket.socket(fileno=int(control_fd)), socket.socket(fileno=int(public_fd))
    cleaning = asyncio.create_task(_clean_up_periodically(bucket))
    await connections.server(Ports(control.getsockname()[1], bucket, public_url)).serve([control, public])
    cleaning.cancel()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
