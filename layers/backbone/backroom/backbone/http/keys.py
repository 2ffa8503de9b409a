"""API keys. Only a key's hash is stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.models import Model
from backroom.backbone.stores import database as db

Scope = Literal["admin", "composition", "composition:preview", "conversion", "captcha", "pricing", "pricing:read"]


class Key(Model):
    id: str
    name: str
    scopes: list[Scope]
    origins: list[str]  # only a publishable key has any
    requests_per_minute: int
    created_at: datetime

    def may(self, scope: str) -> bool:
        return not {"admin", scope, scope.partition(":")[0]}.isdisjoint(self.scopes)

    def require(self, *scopes: str) -> None:
        """Any one of the scopes will do."""
        if not any(self.may(scope) for scope in scopes):
            wanted = " or ".join(f'"{scope}"' for scope in scopes)
            raise Problem(403, "missing_scope", f'the key "{self.name}" lacks the scope {wanted}')


def authenticate(token: str) -> Key:
    found = token and db.row(
        "SELECT * FROM keys WHERE hash = :hash AND revoked_at IS NULL", hash=crypto.hash_token(token)
    )
    if not found:
        detail = "this key is unknown or revoked" if token else "send a key as `Authorization: Bearer KEY`"
        raise Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
    return show(found)


def add(
    key_id: str, token: str, name: str, scopes: Sequence[Scope], origins: Sequence[str] = (), rate: int = 0
) -> None:
    """A token that is already known, even as revoked, stays as it is."""
    db.run(
        """INSERT INTO keys (id, hash, name, scopes, origins, requests_per_minute)
           VALUES (:id, :hash, :name, :scopes, :origins, :rate) ON CONFLICT DO NOTHING""",
        origins=list(origins),
        rate=rate,
        id=key_id,
        hash=crypto.hash_token(token),
        name=name,
        scopes=list(scopes),
    )


def revoke(key_id: str) -> bool:
    sql = "UPDATE keys SET revoked_at = now() WHERE id = :id AND revoked_at IS NULL RETURNING true"
    return bool(db.value(sql, id=key_id))


def list_active(after: int, most: int) -> Sequence[db.Row]:
    sql = "SELECT * FROM keys WHERE revoked_at IS NULL AND position > :after ORDER BY position LIMIT :most"
    return db.rows(sql, after=after, most=most)


def show(found: db.Row) -> Key:
    return Key.model_validate(found._asdict(), extra="ignore")
