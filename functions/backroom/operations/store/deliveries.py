"""The table `deliveries`, with one row for each pair of event and webhook. The backbone's outbox inserts the rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from backroom.backbone.events.store import DISABLED_ERROR
from backroom.backbone.models import JsonObject, Model
from backroom.backbone.stores import database as db

DeliveryStatus = Literal["pending", "delivered", "failed"]

_KEPT_TRIES = 24
# Older delivered bodies are cleared, or a catalogue's price events would fill the database.
_KEPT_DELIVERED_BODIES = 1000
# A delivery counts as due one second early, in case the delayed SQS message for it arrives slightly too soon.
_IS_DUE = """webhook_id = :webhook AND next_try_at <= now() + interval '1 second'
             AND NOT EXISTS (SELECT FROM webhooks WHERE id = :webhook AND held_until > now())"""
_COLUMNS = """position, event_id, type, status, tries, last_error, history, created_at, body <> '' AS can_replay,
    CASE WHEN status = 'pending' THEN greatest(next_try_at, (SELECT held_until FROM webhooks WHERE id = :webhook)) END
    AS next_try_at"""
_START_AGAIN = "status = 'pending', tries = 0, next_try_at = now()"


class DeliveryTry(Model):
    started_at: datetime
    ms: int
    http_status: int | None = Field(description="Null if the receiver did not answer")
    error: str | None = Field(description="Null if it succeeded")


@dataclass(frozen=True)
class DeliveryRow:
    position: int
    event_id: str
    type: str
    status: DeliveryStatus
    tries: int
    last_error: str | None
    history: list[JsonObject]
    can_replay: bool
    next_try_at: datetime | None
    created_at: datetime


@dataclass(frozen=True)
class LeasedDelivery:
    position: int
    event_id: str
    type: str
    body: str
    tries: int  # including the one that is about to be made
    correlation_id: str | None
    url: str
    is_disabled: bool


def add(webhook_id: str, event_id: str, event_type: str, body: str) -> None:
    """Add a delivery for this webhook alone."""
    db.run(
        """INSERT INTO deliveries (webhook_id, event_id, type, subject, body)
           VALUES (:webhook, :event, :type, :webhook, :body)""",
        webhook=webhook_id,
        event=event_id,
        type=event_type,
        body=body,
    )


def find(webhook_id: str, event_id: str) -> DeliveryRow | None:
    sql = f"SELECT {_COLUMNS} FROM deliveries WHERE webhook_id = :webhook AND event_id = :event"
    return db.record(DeliveryRow, sql, webhook=webhook_id, event=event_id)


def newest(webhook_id: str, status: DeliveryStatus | None, after: int, limit: int) -> list[DeliveryRow]:
    return db.records(
        DeliveryRow,
        f"""SELECT {_COLUMNS} FROM deliveries WHERE webhook_id = :webhook AND status = coalesce(:status, status)
            AND position < :before ORDER BY position DESC LIMIT :limit""",
        webhook=webhook_id,
        status=status,
        before=after or db.MAX_POSITION,
        limit=limit,
    )


def any_due(webhook_id: str) -> bool:
    return bool(db.value(f"SELECT true FROM deliveries WHERE {_IS_DUE} LIMIT 1", webhook=webhook_id))


def webhooks_with_due() -> list[str]:
    return db.column("SELECT DISTINCT webhook_id FROM deliveries WHERE next_try_at <= now()")


def lease_next(webhook_id: str) -> LeasedDelivery | None:
    """Claim the webhook's next due delivery, or return None if none is due.

    This counts a try and postpones the delivery by a minute. Other senders then skip it, and it is due again if this
    sender crashes.
    """
    return db.record(
        LeasedDelivery,
        f"""UPDATE deliveries SET tries = tries + 1, next_try_at = now() + interval '1 minute' FROM webhooks
            WHERE deliveries.position = (SELECT position FROM deliveries WHERE {_IS_DUE}
                                         ORDER BY next_try_at LIMIT 1 FOR UPDATE SKIP LOCKED)
            AND webhooks.id = webhook_id RETURNING deliveries.*, url, disabled_by IS NOT NULL AS is_disabled""",
        webhook=webhook_id,
    )


def record_try(position: int, status: DeliveryStatus, outcome: DeliveryTry, retry_seconds: int | None) -> None:
    # A delivery that was replayed during a try has two senders. The success of either one stands.
    db.run(
        f"""UPDATE deliveries SET status = :status, last_error = :error,
                next_try_at = now() + make_interval(secs => :seconds),
                history = jsonb_path_query_array(history || CAST(:outcome AS jsonb),
                                                 '$[last - {_KEPT_TRIES - 1} to last]')
            WHERE position = :position AND status <> 'delivered'""",
        position=position,
        status=status,
        error=outcome.error,
        outcome=outcome.model_dump(mode="json"),
        seconds=retry_seconds,
    )


def fail_pending(webhook_id: str) -> None:
    db.run(
        """UPDATE deliveries SET status = 'failed', next_try_at = NULL, last_error = :error
           WHERE webhook_id = :webhook AND next_try_at IS NOT NULL""",
        webhook=webhook_id,
        error=DISABLED_ERROR,
    )


def replay(position: int) -> bool:
    """Make the delivery due, with all its tries ahead of it. False if its body has been cleared."""
    sql = f"UPDATE deliveries SET {_START_AGAIN} WHERE position = :position AND body <> '' RETURNING true"
    return bool(db.value(sql, position=position))


def replay_failed(webhook_id: str, since: datetime | None) -> int:
    """Returns how many there were. Tests are left out: their subject is the webhook itself."""
    replayed: int = db.value(
        f"""WITH replayed AS (
                UPDATE deliveries SET {_START_AGAIN} WHERE webhook_id = :webhook AND status = 'failed' AND body <> ''
                AND subject <> :webhook AND created_at >= coalesce(:since, created_at) RETURNING true
            ) SELECT count(*) FROM replayed""",
        webhook=webhook_id,
        since=since,
    )
    return replayed


def delete_old() -> None:
    db.run("DELETE FROM deliveries WHERE status <> 'pending' AND created_at < now() - interval '30 days'")
    db.run(
        """UPDATE deliveries SET body = '' WHERE status = 'delivered' AND position IN (
               SELECT older.position FROM webhooks, LATERAL (
                   SELECT position FROM deliveries WHERE webhook_id = webhooks.id AND status = 'delivered'
                   AND body <> '' ORDER BY position DESC OFFSET :kept) older)""",
        kept=_KEPT_DELIVERED_BODIES,
    )
