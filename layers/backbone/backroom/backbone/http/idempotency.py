"""One authenticated request, and what makes it safe to repeat.

Every id and secret that a request creates is derived from its seed. With an `Idempotency-Key` the seed comes
from the caller's key, the route and that header, so a repeat arrives at the same answer though no secret was
stored. DynamoDB answers most repeats; PostgreSQL decides those that DynamoDB has forgotten.
"""

import base64
import hmac
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import database as db
from backroom.backbone.stores import locks

Reply = dict[str, Any]
_REMEMBERED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class ApiCall:
    key: Key
    seed: str = field(default_factory=secrets.token_hex, repr=False)
    fingerprint: str | None = None

    @classmethod
    def repeatable(cls, key: Key, token: str, route: str, idempotency_key: str, content: str) -> Self:
        seed = crypto.keyed_hash("seed", token, route, idempotency_key)
        return cls(key, seed, crypto.keyed_hash("fingerprint", seed, content))

    def id(self, prefix: str, number: int = 0) -> str:
        return f"{prefix}_{base64.b32encode(self._derive(f'id {prefix} {number}')[:15]).decode().lower()}"

    def secret(self) -> bytes:
        return self._derive("secret")

    def token(self, prefix: str) -> str:
        return f"{prefix}_{self.secret().hex()}"

    def is_first(self, work_id: str) -> bool:
        """Ask inside the transaction that does the work. A concurrent repeat waits here for its outcome.

        `work_id` is what the request makes or changes. The request is remembered for as long as that exists.
        """
        if self.fingerprint is None:
            return True
        values = {"id": self.id("request"), "fingerprint": self.fingerprint}
        insert = "INSERT INTO requests VALUES (:id, :fingerprint, :work) ON CONFLICT DO NOTHING RETURNING true"
        if db.value(insert, **values, work=work_id):
            return True
        if db.value("SELECT fingerprint <> :fingerprint FROM requests WHERE id = :id", **values):
            raise _reused()
        return False

    def answer(self, resolve: Callable[[], Reply]) -> Reply:
        if self.fingerprint is None:
            return resolve()
        name = f"idempotency#{self.id('request')}"
        earlier = locks.acquire(name, self.fingerprint, _REMEMBERED_SECONDS)
        if earlier and earlier.holder == self.fingerprint and earlier.note:
            return dict(json.loads(earlier.note))
        if earlier and earlier.note:
            raise _reused()
        # A mark without a reply proves nothing, as its request may yet fail: PostgreSQL decides.
        reply = resolve()
        if reply["statusCode"] == 202:  # the only replies sure to hold no secret and no signed URL
            locks.set_note(name, self.fingerprint, json.dumps(reply))
        elif not earlier:
            locks.release(name, self.fingerprint)
        return reply

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.seed.encode(), purpose.encode(), "sha256")


def forget_finished() -> None:
    """Forget the requests whose work has been deleted. Not within a day, or a late repeat would bring the work back."""
    sql = "DELETE FROM requests WHERE work_is_gone AND created_at < now() - make_interval(secs => :seconds)"
    db.run(sql, seconds=_REMEMBERED_SECONDS)


def _reused() -> Problem:
    detail = "this Idempotency-Key was already used with another body; use a new key for a new request"
    return Problem(422, "idempotency_key_reused", detail)
