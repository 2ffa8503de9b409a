"""API keys. Only a key's hash is stored."""

from collections.abc import Sequence
from datetime import datetime

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import store
from backroom.backbone.models import Model, Page, page


class Key(Model):
    id: str
    name: str
    scopes: list[str]
    origins: list[str]  # only a publishable key has any
    requests_per_minute: int
    created_at: datetime

    def may(self, scope: str) -> bool:
        """`admin` includes every scope, and a scope such as `a` includes `a:b`."""
        return not {"admin", scope, scope.partition(":")[0]}.isdisjoint(self.scopes)

    def require(self, *scopes: str) -> None:
        """Raise a 403 unless the key has at least one of these scopes."""
        if not any(self.may(scope) for scope in scopes):
            wanted = " or ".join(f'"{scope}"' for scope in scopes)
            raise Problem(403, "missing_scope", f'the key "{self.name}" lacks the scope {wanted}')


def authenticate(token: str) -> Key:
    found = store.active_key(crypto.hash_token(token)) if token else None
    if found is None:
        detail = "this key is unknown or revoked" if token else "send a key as `Authorization: Bearer KEY`"
        raise Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
    return Key.from_fields(found)


def add(
    key_id: str, token: str, name: str, scopes: Sequence[str], origins: Sequence[str] = (), requests_per_minute: int = 0
) -> None:
    """Store a new API key. If its token is already stored, nothing changes, even if that key has been revoked."""
    store.add_key(key_id, crypto.hash_token(token), name, scopes, origins, requests_per_minute)


def revoke(key_id: str) -> bool:
    return store.revoke_key(key_id)


def list_active(after: int, limit: int) -> Page[Key]:
    return page(store.active_keys(after, limit + 1), limit, Key.from_fields)
