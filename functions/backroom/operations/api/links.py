"""Lasting links: a keyless URL for someone who fetches later, such as a printer. Only its hash is stored."""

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
            db.run(
                """INSERT INTO links (id, hash, file_id, expires_at)
                   VALUES (:id, :hash, :file, now() + make_interval(secs => :seconds))""",
                id=link_id,
                hash=crypto.hash_token(token),
                file=file_id,
                seconds=request.expires_in,
            )
        expires_at = db.value("SELECT expires_at FROM links WHERE id = :id", id=link_id)
    if expires_at is None:
        raise not_found("link", link_id)
    return NewLink(
        id=link_id, expires_at=expires_at, url=f"{request_body.base_url(routes.current_event)}/links/{token}"
    )


@routes.get("/v1/files/<file_id>/links")
def list_links(file_id: str, limit: Limit = 50, after: After = 0) -> Page[Link]:
    found = db.rows(
        """SELECT * FROM links WHERE file_id = :file AND expires_at > now() AND position > :after
           ORDER BY position LIMIT :most""",
        file=stored_files.get(file_id, routes.call.key).id,
        after=after,
        most=limit + 1,
    )
    return page(found, limit, lambda link: Link(id=link.id, expires_at=link.expires_at))


@routes.delete("/v1/files/<file_id>/links/<link_id>", status_code=204)
def revoke_link(file_id: str, link_id: str) -> Response[None]:
    file = stored_files.get(file_id, routes.call.key)
    if not db.value("DELETE FROM links WHERE id = :id AND file_id = :file RETURNING true", id=link_id, file=file.id):
        raise not_found("link", link_id)
    return no_content()


@routes.head("/links/<token>", include_in_schema=False)
@routes.get("/links/<token>", status_code=302)
def follow_link(token: str) -> Response[None]:
    """Redirects to a freshly signed URL of the file."""
    file_id = db.value(
        "SELECT file_id FROM links WHERE hash = :hash AND expires_at > now()", hash=crypto.hash_token(token)
    )
    file = file_id and stored_files.find([file_id]).get(file_id)
    if not file:
        raise Problem(404, "not_found", "this link has expired or was revoked; ask its sender for a new one")
    if routes.current_event.http_method == "HEAD":  # which a URL signed for GET would refuse
        return Response(200, headers={"Content-Type": file.media_type, "Content-Length": str(file.size)})
    return Response(302, body=None, headers={"Location": file.show().url})


def drop_expired() -> None:
    db.run("DELETE FROM links WHERE expires_at < now()")
