"""Making, listing and revoking API keys."""

from aws_lambda_powertools.event_handler import Response
from pydantic import Field

from backroom.backbone import database as db
from backroom.backbone import keys
from backroom.backbone.api import After, Limit, Routes, no_content
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.keys import Key, Scope
from backroom.backbone.models import Model, Name, Page, page

routes = Routes("keys", "admin")


class KeyRequest(Model):
    name: Name
    scopes: list[Scope] = Field(min_length=1, max_length=10)


class NewKey(KeyRequest):
    id: str
    key: str = Field(description="Shown only here")


@routes.post("/v1/keys", status_code=201)
def create_key(request: KeyRequest) -> NewKey:
    call = routes.call
    new = NewKey(id=call.id("key"), key=call.token("bk"), name=request.name, scopes=request.scopes)
    with db.transaction():
        if call.is_first():
            keys.add(new.id, new.key, new.name, new.scopes)
    return new


@routes.get("/v1/keys")
def list_keys(limit: Limit = 50, after: After = 0) -> Page[Key]:
    return page(keys.listed(after, limit + 1), limit, keys.show)


@routes.delete("/v1/keys/<key_id>", status_code=204)
def revoke_key(key_id: str) -> Response[None]:
    if key_id == routes.call.key.id:
        raise Problem(409, "own_key", "a key cannot revoke itself; make another admin key and use that")
    if not keys.revoke(key_id):
        raise not_found("key", key_id)
    return no_content()
