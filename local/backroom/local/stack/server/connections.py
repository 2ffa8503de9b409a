"""The HTTP server: Uvicorn, with limits for clients that stop sending or reading, or send too much.

Uvicorn itself limits only idle connections. Its version is pinned, since `_Connection` extends a private class.
"""

import asyncio
import contextlib
import socket
import time
from functools import partial
from typing import Any

import httptools
import uvicorn
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from backroom.backbone.errors import Problem

TIMEOUT_SECONDS = 30.0
KEEP_ALIVE_SECONDS = 150  # longer than a proxy keeps an idle connection
MAX_CONNECTIONS = 1000  # to each port
_MAX_HEADER_BYTES = 64 * 1024
_MAX_PIPELINED_REQUESTS = 32
_MIN_BYTES_PER_SECOND = 1024
_CHUNK_BYTES = 64 * 1024

_open: dict[int, set["_Connection"]] = {}  # by port


def server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        backlog=512,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="error",
        reset_contextvars=True,
    )
    return uvicorn.Server(config)


class _Connection(HttpToolsProtocol):
    waiting_since: float | None = None  # when we began to wait for the client; None while the client waits for us
    _timer: asyncio.TimerHandle | None = None
    _is_idle = False
    _header_bytes = 0  # received since the last complete headers or piece of a body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # With small buffers, a write completes only if the client is really reading.
        transport.set_write_buffer_limits(_CHUNK_BYTES // 4)
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * _CHUNK_BYTES)
        self.drop_after(TIMEOUT_SECONDS)
        self._peers = _open.setdefault(transport.get_extra_info("sockname")[1], set())
        self._peers.add(self)
        if len(self._peers) > MAX_CONNECTIONS:
            longest_waiting = min(self._peers, key=lambda peer: peer.waiting_since or float("inf"))
            self._peers.remove(longest_waiting)
            longest_waiting.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        self._peers.discard(self)
        self.drop_after(None)

    def drop_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else self.loop.call_later(seconds, self.transport.abort)
        self.waiting_since = None if seconds is None else time.monotonic()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self._is_idle:
            self._is_idle = False
            self.drop_after(TIMEOUT_SECONDS)
        self._header_bytes += len(data)
        try:
            self._parse(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.send_400_response("Invalid HTTP request received.")
        if self._header_bytes > _MAX_HEADER_BYTES or len(self.pipeline) > _MAX_PIPELINED_REQUESTS:
            self.transport.abort()

    def _parse(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # Java's HTTP client offers HTTP/2 by default. The parser would skip the body of such a request, so it is
            # parsed again without the offer.
            lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
            lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            self.parser = httptools.HttpRequestParser(self)
            self.parser.feed_data(b"\r\n".join([*lines, b"", data[upgrade.args[0] :]]))

    def _should_upgrade(self) -> bool:
        return True  # makes Uvicorn leave a request with an Upgrade header to `_parse`

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self.scope["headers"] = list(self.headers)  # a copy, or the trailers of a chunked body would count as headers
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._is_idle = True
        self.drop_after(KEEP_ALIVE_SECONDS)
        super().on_response_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._is_idle = False
        self.drop_after(None)
        super()._start_asgi_task(cycle, partial(_Exchange(self, cycle).serve, app))


class _Exchange:
    """One request and its answer."""

    def __init__(self, connection: _Connection, cycle: Any) -> None:
        self._connection, self._cycle = connection, cycle
        self._seconds_left = TIMEOUT_SECONDS

    async def serve(self, app: ASGIApp, scope: Scope, _receive: Receive, _send: Send) -> None:
        if self._cycle.waiting_for_100_continue and not self._connection.transport.is_closing():
            # Always ask for the body. After an early answer, we could not tell whether it or a new request follows.
            self._cycle.waiting_for_100_continue = False
            self._connection.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        with contextlib.suppress(ClientDisconnect):
            await app(scope, self._receive, self._send)

    async def _receive(self) -> Message:
        """Receive the next chunk of the body, or raise a 408 if the client is too slow.

        The client has a time budget. Waiting spends it and received bytes refill it, so a trickling body times out too.
        """
        if not self._cycle.more_body:
            return dict(await self._cycle.receive())
        started = self._connection.waiting_since = time.monotonic()
        try:
            async with asyncio.timeout(self._seconds_left):
                message: Message = await self._cycle.receive()
        except TimeoutError:
            self._seconds_left = 0
            detail = "the request's body stopped, or came at under 1 kB a second; send it again"
            raise Problem(408, "request_timeout", detail, {"Connection": "close"}) from None
        finally:
            self._connection.waiting_since = None
        earned = len(message.get("body", b"")) / _MIN_BYTES_PER_SECOND
        self._seconds_left = min(TIMEOUT_SECONDS, self._seconds_left - (time.monotonic() - started) + earned)
        return message

    async def _send(self, message: Message) -> None:
        body = message.get("body", b"")
        if message["type"] != "http.response.body" or (len(body) <= _CHUNK_BYTES and not self._cycle.more_body):
            await self._write(message)
            return
        for start in range(0, len(body), _CHUNK_BYTES):
            await self._write({**message, "body": body[start : start + _CHUNK_BYTES], "more_body": True})
        if not message.get("more_body"):
            await self._discard_body()
            await self._write({"type": "http.response.body"})

    async def _discard_body(self) -> None:
        """Read the rest of the request's body. A client that is still sending would otherwise miss its answer."""
        self._connection.drop_after(self._seconds_left)
        while self._cycle.more_body and not self._cycle.disconnected:
            await self._cycle.receive()
        self._connection.drop_after(None)

    async def _write(self, message: Message) -> None:
        if self._connection.flow.write_paused:
            self._connection.drop_after(TIMEOUT_SECONDS)
            await self._connection.flow.drain()
            self._connection.drop_after(None)
        if self._connection.transport.is_closing():
            self._cycle.disconnected = True
            raise ClientDisconnect
        await self._cycle.send(message)
