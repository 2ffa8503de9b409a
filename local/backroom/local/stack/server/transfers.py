"""Streams an object's bytes between a request and the bucket. Disk work runs in threads, never on the event loop."""

import os
import time
from asyncio import to_thread
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack
from typing import IO

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from backroom.backbone.files.stored_files import upload_key
from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.data.disk import Disk, DiskFull

_BUFFER_BYTES = 256 * 1024
_REMEMBER_REFUSAL_SECONDS = 300  # /health reports a refused upload for this long


class _Download(FileResponse):
    chunk_size = _BUFFER_BYTES


class Transfers:
    def __init__(self, bucket: Bucket) -> None:
        self.bucket, self.disk = bucket, Disk(bucket.root)
        self._refused_size, self._refused_until = 0, 0.0

    def require_room(self, size: int, *, is_upload: bool) -> None:
        if not (self.disk.fits_upload(size) if is_upload else self.disk.fits_result(size)):
            self._refused_size, self._refused_until = size, time.monotonic() + _REMEMBER_REFUSAL_SECONDS
            raise DiskFull

    def is_short_of_room(self) -> bool:
        """Whether no upload fits, or one that was refused recently still would not fit."""
        return not self.disk.fits_upload(self._refused_size if time.monotonic() < self._refused_until else 0)

    async def download(self, request: Request, key: str, headers: Mapping[str, str]) -> Response:
        """A response with the object, with support for Range. Raises KeyError for a missing object."""
        await _discard_body(request)
        return await to_thread(self._open, key, headers, "range" in request.headers)

    def _open(self, key: str, headers: Mapping[str, str], is_partial: bool) -> Response:
        try:
            with (path := self.bucket.path(key)).open("rb") as file:
                stat = os.fstat(file.fileno())
                streamed = _Download(path, headers=headers, media_type="application/octet-stream", stat_result=stat)
                if is_partial or stat.st_size > _BUFFER_BYTES:
                    return streamed
                return Response(file.read(), headers=streamed.headers)  # streaming changes threads several times
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            raise KeyError(key) from None

    async def upload(self, request: Request, key: str) -> None:
        """Store the request's body as the object. It is complete and synced to disk when this returns."""
        is_upload, size = _is_upload(key), int(request.headers.get("content-length", 0))
        self.require_room(size, is_upload=is_upload)
        if 0 < size <= _BUFFER_BYTES:
            await to_thread(self.bucket.put, key, await request.body())
            return
        writing = ExitStack()
        file = await to_thread(writing.enter_context, self.bucket.writing(key))
        try:
            async for piece in _buffered(request):
                await to_thread(self._write, file, piece, is_upload)
        except BaseException as error:
            await to_thread(writing.__exit__, type(error), error, error.__traceback__)
            raise
        await to_thread(writing.close)
        await to_thread(self.bucket.sync, key)

    async def concatenate(self, sources: list[str], key: str, span: range | None = None) -> None:
        """Concatenate objects into a new one. With `span`, only those bytes of each are copied."""
        await to_thread(self._concatenate, sources, key, span)

    def _concatenate(self, sources: list[str], key: str, span: range | None) -> None:
        paths, is_upload = [self.bucket.path(source) for source in sources], _is_upload(key)
        spans = [span or range(path.stat().st_size) for path in paths]
        self.require_room(sum(map(len, spans)), is_upload=is_upload)
        with self.bucket.writing(key) as target:
            for path, wanted in zip(paths, spans, strict=True):
                with path.open("rb") as source:
                    source.seek(wanted.start)
                    while piece := source.read(min(_BUFFER_BYTES, wanted.stop - source.tell())):
                        self._write(target, piece, is_upload)
        self.bucket.sync(key)

    def _write(self, file: IO[bytes], piece: bytes, is_upload: bool) -> None:
        # Checked again for each piece, since other uploads may have taken the room meanwhile.
        self.require_room(len(piece), is_upload=is_upload)
        file.write(piece)


async def _discard_body(request: Request) -> None:
    async for _ in request.stream():
        pass


async def _buffered(request: Request) -> AsyncIterator[bytes]:
    buffer = bytearray()
    async for chunk in request.stream():
        buffer += chunk
        if len(buffer) >= _BUFFER_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)


def _is_upload(key: str) -> bool:
    return key.startswith(upload_key(""))
