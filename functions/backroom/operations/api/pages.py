"""The console and the API's reference: static files that need no key, and call the API like any other client."""

import functools
import hashlib
from pathlib import Path
from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.errors import not_found
from backroom.backbone.http.routes import Routes
from backroom.backbone.stores import objects

routes = Routes("console")

_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


@routes.get("/docs", include_in_schema=False)
@routes.get("/console", include_in_schema=False)
def show_page() -> Response[str]:
    return _serve("index.html")


@routes.get("/docs/", include_in_schema=False)
@routes.get("/console/", include_in_schema=False)
def drop_the_slash() -> Response[None]:
    """The page names its files relative to itself, so that it works under any public URL."""
    return Response(308, body=None, headers={"Location": f"..{routes.current_event.path.rstrip('/')}"})


@routes.get("/", include_in_schema=False)
def lead_to_the_console() -> Response[None]:
    return Response(307, body=None, headers={"Location": "console"})


@routes.get("/openapi.json", include_in_schema=False)
def show_openapi() -> Response[str]:
    from backroom.operations.api import openapi  # not at the top: it imports these routes

    return _respond(openapi.as_text(), "application/json")


@routes.get("/console/<name>", include_in_schema=False)
def show_file(name: str) -> Response[str]:
    return _serve(name)


def _serve(name: str) -> Response[str]:
    if name not in _files():
        raise not_found("console file", name)
    return _respond(_files()[name].read_text("utf-8"), _MEDIA_TYPES[Path(name).suffix])


def _respond(text: str, media_type: str) -> Response[str]:
    asked = routes.current_event.headers
    tag = f'W/"{hashlib.sha256((text + _policy()).encode()).hexdigest()[:20]}"'
    headers = {
        "Cache-Control": "no-cache",
        "ETag": tag,
        "Content-Security-Policy": _policy(),
        "Referrer-Policy": "no-referrer",
    }
    if asked.get("if-none-match") == tag:
        return Response(304, body="", headers=dict(headers))
    media_type = f"{media_type}; charset=utf-8"
    return Response(200, media_type, text, dict(headers), compress="gzip" in asked.get("accept-encoding", ""))


@functools.cache
def _files() -> dict[str, Path]:
    return {
        path.name: path for path in (Path(__file__).parents[1] / "console").iterdir() if path.suffix in _MEDIA_TYPES
    }


@functools.cache
def _policy() -> str:
    """No code or style but these files. The bucket may be another host, for users' pictures and uploads."""
    signed = urlsplit(objects.download_url("any", "text/plain"))
    own = f"'self' {signed.scheme}://{signed.netloc}"
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {own} data:; media-src {own}; "
        f"connect-src {own}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
