"""ministack's process, with its two ports.

The control port runs code for whoever may use it, so it takes only AWS calls signed with this stack's keys and
nothing that a browser sent. No request to the front port is ever passed on to it.
"""

import asyncio
import socket
import sys
from pathlib import Path
from typing import Any

from hypercorn.asyncio import serve
from hypercorn.config import Config
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from backroom.backbone import problems
from backroom.backbone.errors import Problem
from backroom.local.stack import internals
from backroom.local.stack.bucket import Bucket
from backroom.local.stack.front import Front, object_key


class Ports:
    def __init__(self, control: int, bucket: Bucket, public_url: str) -> None:
        self._control, self._bucket, self._front = control, bucket, Front(bucket, public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await internals.ministack(scope, receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close"})
        else:
            try:
                if scope["server"][1] == self._control:
                    await self._serve_control(scope, receive, send)
                else:
                    await (await self._front.answer(Request(scope, receive)))(scope, receive, send)
            except Problem as problem:
                refusal = Response(problems.describe(problem), problem.status, problem.headers, problems.MEDIA_TYPE)
                await refusal(scope, receive, send)
            except ClientDisconnect:
                pass

    async def _serve_control(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(Request(scope).headers)
        from_browser = "origin" in headers or "sec-fetch-site" in headers
        own_host = headers.get("host") == f"127.0.0.1:{self._control}"
        if from_browser or not own_host or scope["path"].startswith("/_") or not internals.is_own_caller(headers):
            raise Problem(403, "forbidden", "this port is for the stack's own functions")
        written = scope["method"] == "PUT" and object_key(scope["path"])

        async def send_once_on_disk(message: Message) -> None:
            if written and message.get("status") == 200:
                await asyncio.to_thread(self._bucket.sync, written)
            await send(message)

        await internals.ministack(scope, receive, send_once_on_disk)


async def main(control: str, front: str, folder: str, public_url: str) -> None:
    bucket = Bucket(Path(folder))
    internals.patch()
    internals.mount(bucket)
    config = Config()
    config.bind = [f"fd://{control}", f"fd://{front}"]
    config.keep_alive_timeout = 150  # longer than a proxy keeps an idle connection
    config.loglevel = "WARNING"
    config.include_server_header = False
    with socket.fromfd(int(control), socket.AF_INET, socket.SOCK_STREAM) as listening:
        ports: Any = Ports(listening.getsockname()[1], bucket, public_url)
    pruning = asyncio.create_task(internals.prune_for_ever())
    await serve(ports, config)
    pruning.cancel()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
