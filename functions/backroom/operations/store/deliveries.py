"""The table `deliveries`, with one row for each pair of event and webhook. The backbone's outbox inserts the rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from backroom.backbone.stores import database as db

DeliveryStatus = Literal["pending", "delivered", "failed"]

_MAX_POSITION = 2**63 - 1
# A delivery counts as due one second early, in case the delayed SQS message for it arrives slightly too soon.
_IS_DUE = "webhook_id = :webhook AND next_try_at <= now() + interval '1 second'"


@dataclass(frozen=True)
class DeliveryRow:
    position: int
    event_id: str
    type: str
    status: DeliveryStatus
    tries: int
    last_error: str | None
    next_try_at: datetime | None
    created_at: datetime


@dataclass(frozen=True)
class LeasedDelivery:
    position: int
    event_id: str
    body: str
    tries: int  # including the one that is about to be made
    correlation_id: str | None
    url: str
    encrypted_secret: str


def newest(webhook_id: str, after: int, limit: int) -> list[DeliveryRow]:
    return db.records(
        DeliveryRow,
        """SELECT position, event_id, type, status, tries, last_error, next_try_at, created_at FROM deliveries
           WHERE webhook_id = :webhook AND position < :before ORDER BY position DESC LIMIT :limit""",
        webhook=webhook_id,
        before=after or _MAX_POSITION,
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
            AND webhooks.id = webhook_id RETURNING deliveries.*, url, secret AS encrypted_secret""",
        webhook=webhook_id,
    )


def record_try(position: int, status: DeliveryStatus, error: str | None, retry_seconds: int | None) -> None:
    """Store a try's outcome. A delivered body is cleared, or a catalogue's price events would fill the database."""
    db.run(
        """UPDATE deliveries SET status = :status, last_error = :error, body = CASE WHEN :failed THEN body ELSE '' END,
           next_try_at = now() + make_interval(secs => :seconds) WHERE position = :position""",
        position=position,
        status=status,
        error=error,
        failed=error is not None,
        seconds=retry_seconds,
    )


def delete_old() -> None:
    db.run("DELETE FROM deliveries WHERE status <> 'pending' AND created_at < now() - interval '30 days'")
