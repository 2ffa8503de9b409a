"""Serves the console, the API reference and the OpenAPI document. None of them needs a key."""

import functools
import hashlib
from pathlib import Path
from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.errors import not_found
from backroom.backbone.http.routes import Routes
from backroom.backbone.stores import objects

# "console" is the OpenAPI tag. No scope is given, because routes outside /v1 need no key.
routes = Routes("console")

_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
# The reference's library needs inline styles. The console allows none.
_REFERENCE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@routes.get("/console", include_in_schema=False)
def show_console() -> Response[str]:
    return _serve_file("index.html")


@routes.get("/docs", include_in_schema=False)
def show_reference() -> Response[str]:
    """The same page as the console, whose script shows the reference at this path."""
    return _respond(_files()["index.html"].read_text("utf-8"), "text/html", _REFERENCE_POLICY)


@routes.get("/docs/", include_in_schema=False)
@routes.get("/console/", include_in_schema=False)
def redirect_without_slash() -> Response[None]:
    """Redirects to the same path without its trailing slash, which would break the page's relative URLs."""
    return Response(308, body=None, headers={"Location": f"..{routes.current_event.path.rstrip('/')}"})


@routes.get("/", include_in_schema=False)
def redirect_to_console() -> Response[None]:
    return Response(307, body=None, headers={"Location": "console"})


@routes.get("/openapi.json", include_in_schema=False)
def show_openapi() -> Response[str]:
    from backroom.operations.api.reference import openapi  # late, because it imports this module's routes

    return _respond(openapi.as_text(), "application/json")


@routes.get("/console/<name>", include_in_schema=False)
def show_file(name: str) -> Response[str]:
    return _serve_file(name)


def _serve_file(name: str) -> Response[str]:
    if name not in _files():
        raise not_found("console file", name)
    return _respond(_files()[name].read_text("utf-8"), _MEDIA_TYPES[Path(name).suffix])


def _respond(text: str, media_type: str, policy: str | None = None) -> Response[str]:
    request_headers = routes.current_event.headers
    policy = policy or _content_security_policy()
    etag = f'W/"{hashlib.sha256((text + policy).encode()).hexdigest()[:20]}"'
    headers = {
        "Cache-Control": "no-cache",
        "ETag": etag,
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
    }
    if request_headers.get("if-none-match") == etag:
        return Response(304, body="", headers=dict(headers))
    media_type = f"{media_type}; charset=utf-8"
    return Response(200, media_type, text, dict(headers), compress="gzip" in request_headers.get("accept-encoding", ""))


@functools.cache
def _files() -> dict[str, Path]:
    """The pages and the icon, and the scripts and styles that `browser/build.sh` has bundled."""
    folder = Path(__file__).parents[1] / "console"
    return {path.name: path for pattern in ("*.html", "*.svg", "dist/*") for path in folder.glob(pattern)}


@functools.cache
def _content_security_policy() -> str:
    """Scripts and styles come only from this host. Pictures and uploads may also use the bucket's host."""
    bucket = urlsplit(objects.download_url("any", "text/plain"))
    hosts = f"'self' {bucket.scheme}://{bucket.netloc}"
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {hosts} data:; media-src {hosts}; "
        f"connect-src {hosts}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
