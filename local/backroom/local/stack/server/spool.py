"""Carries the bodies of Gotenberg's and Tika's routes through the bucket, since an invocation holds only 6 MB.

conversion/adapters/exchange.py is the function's side of this.
"""

import json
import os
import secrets
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator
from typing import IO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Message

from backroom.backbone import limits
from backroom.backbone.errors import Problem
from backroom.conversion.adapters.exchange import SPOOL_REPLY, SPOOL_REQUEST, SPOOLED_REPLY_HEADER
from backroom.local.stack.data.bucket import PARTS
from backroom.local.stack.names import SPOOL_HEADER
from backroom.local.stack.server.transfers import Transfers

ROUTES = ("ANY /gotenberg/{proxy+}", "ANY /tika/{proxy+}")
_INLINE_BYTES = limits.MB
_PIECE_BYTES = 256 * 1024

# Calls the function with these extra headers, and with the request's body or without. Returns its answer.
Invoke = Callable[[dict[str, str], bool], Awaitable[tuple[int, dict[str, str], bytes]]]


async def answer(request: Request, transfers: Transfers, invoke: Invoke) -> Response:
    folder = f"{PARTS}/{secrets.token_hex(16)}"  # what a crash leaves below PARTS is deleted at the next start

    def offer(body: str) -> dict[str, str]:
        return {SPOOL_HEADER: json.dumps({"folder": folder, "body": body})}

    size = int(request.headers.get("content-length", 0))
    is_inline = size <= _INLINE_BYTES and "transfer-encoding" not in request.headers
    try:
        if not is_inline:
            # Ask first, so that a caller without a key cannot write to the disk.
            status, headers, content = await invoke(offer("pending"), False)
            if status != 204:
                return Response(content, status, headers)
            _check_size(size)
        if request.method != "GET":
            transfers.require_room(2 * size, is_upload=True)  # for the spool, and for the job's own copy
        if not is_inline:
            await transfers.upload(_limited(request), f"{folder}/{SPOOL_REQUEST}")
        status, headers, content = await invoke(offer("inline" if is_inline else "stored"), is_inline)
        if not headers.pop(SPOOLED_REPLY_HEADER, None):
            return Response(content, status, headers)
        file = transfers.bucket.path(f"{folder}/{SPOOL_REPLY}").open("rb")  # it stays readable once it is deleted
        headers["Content-Length"] = str(os.fstat(file.fileno()).st_size)
        return StreamingResponse(_pieces(file), status, headers)
    finally:
        await to_thread(transfers.bucket.delete_folder, folder)


def _check_size(size: int) -> None:
    if size > limits.BUNDLE_BYTES:
        raise Problem(413, "too_large", f"a request is at most {limits.BUNDLE_BYTES // limits.MB} MB; send fewer files")


def _limited(request: Request) -> Request:
    """The same request, but reading its body fails past the limit. A chunked body does not announce its size."""
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        _check_size(received := received + len(message.get("body", b"")))
        return message

    return Request(request.scope, receive)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while piece := file.read(_PIECE_BYTES):
            yield piece
