"""The front port, which is safe to proxy: the HTTP API, and objects by a URL that this stack signed."""

import asyncio
import contextlib
from collections import defaultdict
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from backroom.backbone import limits
from backroom.backbone.errors import Problem
from backroom.local.stack import internals
from backroom.local.stack.bucket import Bucket
from backroom.local.stack.names import FILES_BUCKET, PEER_HEADER

# As template.yaml has it for the bucket. The console shares this origin, so an object may never act as a page.
_OBJECT_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, PUT",
    "Access-Control-Allow-Headers": "Content-Type",
    "Content-Security-Policy": "sandbox",
    "X-Content-Type-Options": "nosniff",
}
_REQUESTS_AT_ONCE = limits.WAITERS + 8  # for each function. Each is a process; the others queue


def object_key(path: str) -> str | None:
    return path.removeprefix(f"/{FILES_BUCKET}/") if path.startswith(f"/{FILES_BUCKET}/") else None


class Front:
    def __init__(self, bucket: Bucket, public_url: str) -> None:
        self._bucket, self._public = bucket, urlsplit(public_url)
        self._admission: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_REQUESTS_AT_ONCE))

    async def answer(self, request: Request) -> Response:
        path, base = request.scope["path"], self._public.path
        # A proxy may pass the public URL's own path on, or strip it.
        path = path.removeprefix(base) or "/" if f"{path}/".startswith(f"{base}/") else path
        key = object_key(path)
        return await (self._call_api(request, path) if key is None else self._serve_object(request, key))

    async def _serve_object(self, request: Request, key: str) -> Response:
        if request.method == "OPTIONS":
            return Response(None, HTTPStatus.NO_CONTENT, _OBJECT_HEADERS)
        query = parse_qs(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
        # What was signed is the public URL, whatever a proxy has made of it.
        signed = dict(request.headers) | ({"host": self._public.netloc} if self._public.netloc else {})
        if not internals.is_own_signed_url(request.method, f"{self._public.path}/{FILES_BUCKET}/{key}", signed, query):
            detail = "this URL has expired or was not signed for this request; an upload must be of the size announced"
            raise Problem(403, "forbidden", detail, _OBJECT_HEADERS)
        if request.method == "PUT":
            await self._receive(request, key)
            return Response(headers=_OBJECT_HEADERS)
        if not self._bucket.path(key).is_file():
            raise Problem(404, "not_found", "this file has been deleted", _OBJECT_HEADERS)
        asked = {
            name.removeprefix("response-"): said[0] for name, said in query.items() if name.startswith("response-")
        }
        return FileResponse(self._bucket.path(key), headers=_OBJECT_HEADERS | asked)

    async def _receive(self, request: Request, key: str) -> None:
        if "transfer-encoding" in request.headers:  # it would override the length that was signed
            raise Problem(411, "length_required", "send an upload with its Content-Length alone", _OBJECT_HEADERS)
        try:
            with self._bucket.writing(key) as file:
                async for chunk in request.stream():
                    file.write(chunk)
            await asyncio.to_thread(self._bucket.sync, key)
        except OSError as error:
            raise Problem(
                503, "unavailable", f"the file cannot be stored: {error.strerror}", _OBJECT_HEADERS
            ) from error

    async def _call_api(self, request: Request, path: str) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            # What is past the limit is read and dropped: a client that is still sending would miss the answer.
            body += chunk if len(body) <= limits.REQUEST_BYTES else b""
        route = internals.route_of(request.method, path)
        if route is None:
            raise Problem(503, "unavailable", "the stack is starting; try again", {"Retry-After": "2"})
        query = request.scope["query_string"].decode("latin-1")
        async with self._admission[route["integrationUri"]]:
            status, headers, content = await internals.call_api(
                route, request.method, path, query, self._with_peer(request), bytes(body)
            )
        if status == HTTPStatus.BAD_GATEWAY:
            raise Problem(503, "unavailable", "a function was cut off; try again", {"Retry-After": "2"})
        if headers.get("Location", "").startswith("/"):
            headers["Location"] = self._public.path + headers["Location"]
        return Response(content, status, headers)

    def _with_peer(self, request: Request) -> dict[str, str]:
        """Only this machine can connect, so behind a proxy the peer is the address which that proxy added."""
        headers = {name: ",".join(request.headers.getlist(name)) for name in request.headers}
        headers[PEER_HEADER] = request.scope["client"][0]
        if self._public.netloc:
            earlier, _, last = headers.pop("x-forwarded-for", "").rpartition(",")
            with contextlib.suppress(ValueError):
                headers |= {PEER_HEADER: str(ip_address(last.strip())), "x-forwarded-for": earlier}
        return headers
