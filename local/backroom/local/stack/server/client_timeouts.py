"""Timeouts for clients that stop sending or reading. Hypercorn itself has one only for idle connections."""

import asyncio
import contextlib
import socket
import time
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any

from hypercorn.asyncio import run
from hypercorn.asyncio.tcp_server import TCPServer
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backroom.backbone.errors import Problem

TIMEOUT_SECONDS = 30.0
KEEP_ALIVE_SECONDS = 150  # longer than a proxy keeps an idle connection
MAX_CONNECTIONS = 1000  # to each port
_MIN_BYTES_PER_SECOND = 1024
_CHUNK_BYTES = 64 * 1024

_current: ContextVar["_Connection"] = ContextVar("connection")
_open: dict[int, set["_Connection"]] = {}  # by port


def with_timeouts(app: ASGIApp) -> ASGIApp:
    """Wrap the app. This also replaces Hypercorn's connection class, for the whole process."""
    vars(run)["TCPServer"] = _Connection

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        connection = _current.get()
        exchange = _Exchange(connection, receive, send)
        connection.begin_request()
        try:
            with contextlib.suppress(ClientDisconnect):
                await app(scope, exchange.receive, exchange.send)
        finally:
            await exchange.discard_body()
            connection.end_request()

    return serve


class _Connection(TCPServer):
    waiting_since: float | None = None  # when we began to wait for the client; None while the client waits for us
    _requests = 0
    _is_idle = False
    _timer: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        _current.set(self)
        peers = _open.setdefault(self.writer.get_extra_info("sockname")[1], set())
        self._watch_reader()
        # With small buffers, a write completes only if the client is really reading.
        self.writer.transport.set_write_buffer_limits(0)
        self.writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * _CHUNK_BYTES)
        self._drop_after(TIMEOUT_SECONDS)
        peers.add(self)
        if len(peers) > MAX_CONNECTIONS:
            longest_waiting = min(peers, key=lambda peer: peer.waiting_since or float("inf"))
            peers.remove(longest_waiting)
            longest_waiting.drop()
        try:
            await super().run()
        finally:
            peers.discard(self)
            self._drop_after(None)

    async def _read_data(self) -> None:
        await super()._read_data()
        await self.idle_task.stop()  # otherwise a closed connection is kept until its idle timeout

    def drop(self) -> None:
        self.writer.transport.abort()

    def begin_request(self) -> None:
        self._requests += 1
        self._is_idle = False
        self._drop_after(None)

    def end_request(self) -> None:
        self._requests -= 1
        if not self._requests:
            self._is_idle = True
            self._drop_after(KEEP_ALIVE_SECONDS)

    def _watch_reader(self) -> None:
        """On an idle connection, start the timeout for the headers as soon as the next request begins to arrive."""
        reader: Any = self.reader
        read = reader.read

        async def read_and_start_timeout(size: int) -> bytes:
            data: bytes = await read(size)
            if self._is_idle:
                self._is_idle = False
                self._drop_after(TIMEOUT_SECONDS)
            return data

        reader.read = read_and_start_timeout

    def _drop_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else self.loop.call_later(seconds, self.drop)
        self.waiting_since = None if seconds is None else time.monotonic()


class _Exchange:
    """One request and its answer."""

    def __init__(self, connection: _Connection, receive: Receive, send: Send) -> None:
        self._connection, self._receive, self._send = connection, receive, send
        self._has_more_body = True
        self._seconds_left = TIMEOUT_SECONDS

    async def receive(self) -> Message:
        """Receive the next chunk of the body, or raise a 408 if the client is too slow.

        The client has a time budget. Waiting spends it and received bytes refill it, so a trickling body times out too.
        """
        if not self._has_more_body:
            return await self._receive()
        started = time.monotonic()
        try:
            async with self._waiting(self._seconds_left):
                message = await self._next_chunk()
        except TimeoutError:
            self._seconds_left = 0
            detail = "the request's body stopped, or came at under 1 kB a second; send it again"
            raise Problem(408, "request_timeout", detail, {"Connection": "close"}) from None
        earned = len(message.get("body", b"")) / _MIN_BYTES_PER_SECOND
        self._seconds_left = min(TIMEOUT_SECONDS, self._seconds_left - (time.monotonic() - started) + earned)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] != "http.response.body":
            await self._write(message)
            return
        body = message.get("body", b"")
        for start in range(0, len(body), _CHUNK_BYTES):
            await self._write({**message, "body": body[start : start + _CHUNK_BYTES], "more_body": True})
        if not message.get("more_body"):
            await self.discard_body()
            await self._write({"type": "http.response.body"})

    async def discard_body(self) -> None:
        """Read the rest of the body. A client that is still sending would miss its answer, and Hypercorn would hang."""
        if not self._has_more_body:
            return
        try:
            async with self._waiting(self._seconds_left):
                while self._has_more_body:
                    await self._next_chunk()
        except TimeoutError:
            self._connection.drop()
            while self._has_more_body:
                await self._next_chunk()

    async def _next_chunk(self) -> Message:
        message = await self._receive()
        self._has_more_body = message.get("more_body", False)
        return message

    async def _write(self, message: Message) -> None:
        if self._connection.writer.is_closing():
            raise ClientDisconnect
        try:
            async with self._waiting(TIMEOUT_SECONDS):
                await self._send(message)
        except TimeoutError:
            self._connection.drop()
            raise ClientDisconnect from None

    @contextlib.asynccontextmanager
    async def _waiting(self, seconds: float) -> AsyncIterator[None]:
        self._connection.waiting_since = time.monotonic()
        try:
            async with asyncio.timeout(seconds):
                yield
        finally:
            self._connection.waiting_since = None
