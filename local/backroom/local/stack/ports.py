"""ministack's process, and the guards of its two ports.

The control port runs code for whoever may use it, so it takes only AWS calls signed with this stack's keys and
nothing that a browser sent. The front port serves the HTTP API, and objects of the files bucket by signed URL.
"""

import asyncio
import socket
import sys
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from hypercorn.asyncio import serve
from hypercorn.config import Config

from backroom.backbone import limits, problems
from backroom.backbone.errors import Problem
from backroom.local.stack import internals
from backroom.local.stack.names import FILES_BUCKET, PEER_HEADER

Scope = dict[str, Any]

# Any other header could steer ministack to another service or another object.
_OBJECT_HEADERS = {"host", "range", "if-range", "content-length", "content-type", "expect"}
# As template.yaml has it for the bucket.
_BUCKET_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, PUT",
    "Access-Control-Allow-Headers": "Content-Type",
}
_REQUESTS_AT_ONCE = limits.WAITERS + 8  # each is a process; the others queue


class Ports:
    def __init__(self, control: int, front: int) -> None:
        self._control, self._front = control, front
        self._admission = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await internals.ministack(scope, receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close"})
        else:
            headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
            try:
                if scope["server"][1] == self._control:
                    await self._serve_control(scope, headers, receive, send)
                elif scope["path"].startswith(f"/{FILES_BUCKET}/"):
                    await self._serve_object(scope, headers, receive, send)
                else:
                    await self._serve_api(scope, headers, receive, send)
            except Problem as problem:
                body = problems.describe(problem).encode()
                await _reply(send, problem.status, {"Content-Type": problems.MEDIA_TYPE}, body)

    async def _serve_control(self, scope: Scope, headers: dict[str, str], receive: Any, send: Any) -> None:
        from_browser = "origin" in headers or "sec-fetch-site" in headers
        own_host = headers.get("host") == f"127.0.0.1:{self._control}"
        if from_browser or not own_host or scope["path"].startswith("/_") or not internals.is_own_caller(headers):
            raise Problem(403, "forbidden", "this port is for the stack's own functions")
        await internals.ministack(scope, receive, send)

    async def _serve_object(self, scope: Scope, headers: dict[str, str], receive: Any, send: Any) -> None:
        if scope["method"] == "OPTIONS":
            return await _reply(send, HTTPStatus.NO_CONTENT, _BUCKET_CORS, b"")
        kept = {name: value for name, value in headers.items() if name in _OBJECT_HEADERS}
        query = parse_qs(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        if not internals.is_own_signed_url(scope["method"], scope["path"], kept, query):
            detail = "this URL has expired or was not signed for this request; an upload must be of the size announced"
            raise Problem(403, "forbidden", detail)
        passed = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in kept.items()]

        async def send_to_any_page(message: dict[str, Any]) -> None:
            if "headers" in message:
                own = [pair for pair in message["headers"] if not pair[0].lower().startswith(b"access-control-")]
                message = message | {"headers": [*own, (b"access-control-allow-origin", b"*")]}
            await send(message)

        return await internals.ministack(scope | {"headers": passed}, receive, send_to_any_page)  # type: ignore[no-any-return]

    async def _serve_api(self, scope: Scope, headers: dict[str, str], receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            # What is past the limit is read and dropped: a client that is still sending would miss the answer.
            if len(body) <= limits.REQUEST_BYTES:
                body += message.get("body", b"")
            more = message.get("more_body", False)
        headers[PEER_HEADER] = scope["client"][0]
        async with self._admission:
            status, replied, content = await internals.call_api(
                scope["method"], scope["path"], scope["query_string"].decode("latin-1"), headers, bytes(body)
            )
        await _reply(send, status, replied, content)


async def _reply(send: Any, status: int, headers: dict[str, str], body: bytes) -> None:
    if status != HTTPStatus.NO_CONTENT:
        headers = {"Content-Length": str(len(body))} | headers
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})


async def main(control: int, front: int) -> None:
    internals.patch()
    config = Config()
    config.bind = [f"fd://{control}", f"fd://{front}"]
    config.keep_alive_timeout = 75
    config.loglevel = "WARNING"
    config.include_server_header = False
    ports: Any = Ports(
        *(socket.fromfd(fd, socket.AF_INET, socket.SOCK_STREAM).getsockname()[1] for fd in (control, front))
    )
    pruning = asyncio.create_task(internals.prune_for_ever())
    await serve(ports, config)
    pruning.cancel()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
