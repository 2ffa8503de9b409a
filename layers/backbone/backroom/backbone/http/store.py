"""The SQL of API keys, repeated requests and rate limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from backroom.backbone.stores import database as db


@dataclass(frozen=True)
class KeyRow:
    id: str
    position: int
    name: str
    scopes: list[str]
    origins: list[str]
    requests_per_minute: int
    created_at: datetime


def active_key(token_hash: str) -> KeyRow | None:
    return db.record(
        KeyRow, db.Prepared("SELECT * FROM keys WHERE hash = :hash AND revoked_at IS NULL"), hash=token_hash
    )


def active_keys(after: int, limit: int) -> list[KeyRow]:
    sql = "SELECT * FROM keys WHERE revoked_at IS NULL AND position > :after ORDER BY position LIMIT :limit"
    return db.records(KeyRow, sql, after=after, limit=limit)


def add_key(
    key_id: str, token_hash: str, name: str, scopes: Sequence[str], origins: Sequence[str], requests_per_minute: int
) -> None:
    db.run(
        """INSERT INTO keys (id, hash, name, scopes, origins, requests_per_minute)
           VALUES (:id, :hash, :name, :scopes, :origins, :rate) ON CONFLICT DO NOTHING""",
        id=key_id,
        hash=token_hash,
        name=name,
        scopes=list(scopes),
        origins=list(origins),
        rate=requests_per_minute,
    )


def revoke_key(key_id: str) -> bool:
    sql = "UPDATE keys SET revoked_at = now() WHERE id = :id AND revoked_at IS NULL RETURNING true"
    return bool(db.value(sql, id=key_id))


def any_key_allows(origin: str) -> bool:
    sql = db.Prepared("SELECT true FROM keys WHERE :origin = ANY(origins) AND revoked_at IS NULL LIMIT 1")
    return bool(db.value(sql, origin=origin))


def add_request(request_id: str, fingerprint: str, work_id: str) -> bool:
    """Record a request that has an Idempotency-Key. Returns False if it was already recorded."""
    sql = "INSERT INTO requests VALUES (:id, :fingerprint, :work) ON CONFLICT DO NOTHING RETURNING true"
    return bool(db.value(db.Prepared(sql), id=request_id, fingerprint=fingerprint, work=work_id))


def fingerprint_of(request_id: str) -> str | None:
    found: str | None = db.value(db.Prepared("SELECT fingerprint FROM requests WHERE id = :id"), id=request_id)
    return found


def delete_requests_without_work(older_than_seconds: int) -> None:
    """Delete old requests whose job, file or other work is gone. Triggers on those tables set `work_is_gone`."""
    sql = "DELETE FROM requests WHERE work_is_gone AND created_at < now() - make_interval(secs => :seconds)"
    db.run(sql, seconds=older_than_seconds)


def add_to_counter(name: str, last_minute: int, amount: int) -> int:
    """Add to a counter and return its sum. `last_minute` is the final minute of its window, counted from 1970."""
    total: int = db.value(
        db.Prepared(
            """INSERT INTO rates VALUES (:name, :minute, :amount)
               ON CONFLICT (name, minute) DO UPDATE SET count = rates.count + :amount RETURNING count"""
        ),
        name=name,
        minute=last_minute,
        amount=amount,
    )
    return total


def delete_counters(before_minute: int) -> None:
    db.run("DELETE FROM rates WHERE minute < :minute", minute=before_minute)
