"""An authenticated request, and the `Idempotency-Key` that makes it safe to repeat.

Every id and secret that a request creates is derived from a seed. Normally the seed is random. With an
`Idempotency-Key` it is a hash of the caller's key, the route and that header, so a repeated request derives the same
ids and secrets without any having been stored. Repeats are caught twice: `respond_once` replays a reply that is cached
in DynamoDB, and `is_first` checks PostgreSQL when there is no such reply.
"""

import base64
import hmac
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from aws_lambda_powertools.event_handler import Response

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import store
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import locks

_REMEMBERED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class ApiCall:
    key: Key
    seed: str = field(default_factory=secrets.token_hex, repr=False)
    fingerprint: str | None = None  # a hash of the request's content; None without an Idempotency-Key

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
        """False if this request has been done before. Call it inside the transaction that does the work.

        A repeat that arrives at the same time waits here until that transaction ends. `work_id` is what the request
        makes or changes: the request is remembered for as long as that exists.
        """
        if self.fingerprint is None or store.add_request(self.id("request"), self.fingerprint, work_id):
            return True
        if store.fingerprint_of(self.id("request")) not in (None, self.fingerprint):
            raise _reused()
        return False

    def respond_once(self, respond: Callable[[], Response[Any]]) -> Response[Any]:
        """Give a repeated request the reply that DynamoDB has kept, or else call `respond`."""
        if self.fingerprint is None:
            return respond()
        request_id = self.id("request")
        name = f"idempotency#{request_id}"
        # PostgreSQL knows every request that has been done, and is quicker to ask than DynamoDB.
        if earlier := store.fingerprint_of(request_id):
            if earlier != self.fingerprint:
                raise _reused()
            if note := locks.note_of(name):
                kept = json.loads(note)
                return Response(kept["statusCode"], None, kept["body"], kept["headers"])
        response = respond()
        if response.status_code == 202:  # only a 202 is cached: other replies may hold a secret or a signed URL
            body = json.dumps(response.body, separators=(",", ":"))
            reply = {"statusCode": 202, "body": body, "headers": response.headers}
            locks.acquire(name, self.fingerprint, _REMEMBERED_SECONDS, note=json.dumps(reply))
        return response

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.seed.encode(), purpose.encode(), "sha256")


def forget_finished() -> None:
    """Forget the requests whose job, file or other work has been deleted.

    A request is kept for at least a day, or a late repeat would create the deleted work again.
    """
    store.delete_requests_without_work(older_than_seconds=_REMEMBERED_SECONDS)


def _reused() -> Problem:
    detail = "this Idempotency-Key was already used with another body; use a new key for a new request"
    return Problem(422, "idempotency_key_reused", detail)
