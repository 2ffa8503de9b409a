"""Long-lived links to a file. They need no API key, so that a third party such as a printer can fetch it later."""

from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from pydantic import Field

from backroom.backbone import crypto, limits
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.files import stored_files
from backroom.backbone.http import request_body
from backroom.backbone.http.routes import After, Limit, Routes, no_content
from backroom.backbone.models import Model, Page, page
from backroom.backbone.stores import database as db
from backroom.operations.store import links as store

# "files" is the OpenAPI tag. The other names are scopes, and a key needs any one of them.
routes = Routes("files", "composition", "conversion", "captcha", "pricing")


class LinkRequest(Model):
    expires_in: int = Field(default=7 * 24 * 3600, ge=1, le=limits.LINK_SECONDS, description="Seconds")


class Link(Model):
    id: str
    expires_at: datetime


class NewLink(Link):
    url: str


@routes.post("/v1/files/<file_id>/links", status_code=201)
def create_link(file_id: str, request: LinkRequest) -> NewLink:
    call = routes.call
    stored_files.require_arrival(stored_files.get(file_id, call.key))
    link_id, token = call.id("link"), call.secret().hex()
    with db.transaction():
        if call.is_first(link_id):
            store.add(link_id, crypto.hash_token(token), file_id, request.expires_in)
        link = store.get(link_id)
    if link is None:  # the request is a repeat, and its link has been revoked since
        raise not_found("link", link_id)
    return NewLink.from_fields(link, url=f"{request_body.base_url(routes.current_event)}/links/{token}")


@routes.get("/v1/files/<file_id>/links")
def list_links(file_id: str, limit: Limit = 50, after: After = 0) -> Page[Link]:
    file = stored_files.get(file_id, routes.call.key)
    return page(store.unexpired(file.id, after, limit + 1), limit, Link.from_fields)


@routes.delete("/v1/files/<file_id>/links/<link_id>", status_code=204)
def revoke_link(file_id: str, link_id: str) -> Response[None]:
    file = stored_files.get(file_id, routes.call.key)
    if not store.delete(link_id, file.id):
        raise not_found("link", link_id)
    return no_content()


@routes.head("/links/<token>", include_in_schema=False)
@routes.get("/links/<token>", status_code=302)
def follow_link(token: str) -> Response[None]:
    """Redirects to a freshly signed URL of the file."""
    file_id = store.file_id_of(crypto.hash_token(token))
    file = file_id and stored_files.find([file_id]).get(file_id)
    if not file:
        raise Problem(404, "not_found", "this link has expired or was revoked; ask its sender for a new one")
    if routes.current_event.http_method == "HEAD":  # answered here, because the signed URL takes only GET
        return Response(200, headers={"Content-Type": file.media_type, "Content-Length": str(file.size)})
    return Response(302, body=None, headers={"Location": file.show().url})
