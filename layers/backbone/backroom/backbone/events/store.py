"""The SQL of the outbox, and of turning its events into webhook deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass

from backroom.backbone.stores import database as db

DISABLED_ERROR = "the webhook was disabled"


@dataclass(frozen=True)
class EventRow:
    id: str
    type: str
    body: str
    batch_bytes: int  # a running total: the size of this event plus those before it in the batch


def add(event_id: str, event_type: str, subject: str, body: str, correlation_id: str | None) -> None:
    db.run(
        db.Prepared(
            "INSERT INTO outbox (id, type, subject, body, correlation_id) VALUES (:id, :type, :subject, :body, :origin)"
        ),
        id=event_id,
        type=event_type,
        subject=subject,
        body=body,
        origin=correlation_id,
    )


def lock_oldest(limit: int, max_bytes: int) -> list[EventRow]:
    """Lock and return the oldest events that no other process is publishing, up to `max_bytes` in all."""
    return db.records(
        EventRow,
        """SELECT * FROM (
               SELECT *, sum(octet_length(body) + 200) OVER (ORDER BY position) AS batch_bytes
               FROM (SELECT * FROM outbox ORDER BY position LIMIT :limit FOR UPDATE SKIP LOCKED) locked
           ) sized WHERE batch_bytes <= :bytes""",
        limit=limit,
        bytes=max_bytes,
    )


def add_deliveries(event_ids: Sequence[str]) -> list[str]:
    """Create a delivery of each event for each webhook that subscribes to it. Returns the webhooks' ids.

    A disabled webhook's delivery starts as failed, so that it can be replayed.
    """
    return db.column(
        db.Prepared(
            """INSERT INTO deliveries (webhook_id, event_id, type, subject, body, correlation_id,
                                       status, next_try_at, last_error)
               SELECT webhooks.id, outbox.id, type, subject, body, correlation_id,
                      CASE WHEN disabled_by IS NULL THEN 'pending' ELSE 'failed' END,
                      CASE WHEN disabled_by IS NULL THEN now() END, CASE WHEN disabled_by IS NOT NULL THEN :disabled END
               FROM outbox JOIN webhooks ON webhooks.events && ARRAY[type, split_part(type, '.', 1) || '.*', '*']
               WHERE outbox.id = ANY(:ids) ORDER BY outbox.position FOR KEY SHARE OF webhooks
               ON CONFLICT DO NOTHING RETURNING webhook_id"""
        ),
        ids=list(event_ids),
        disabled=DISABLED_ERROR,
    )


def delete(event_ids: Sequence[str]) -> None:
    db.run(db.Prepared("DELETE FROM outbox WHERE id = ANY(:ids)"), ids=list(event_ids))


def delete_about(subjects: Sequence[str]) -> None:
    # The order matters. The first DELETE waits for a running `outbox.relay`, so the second sees that relay's
    # deliveries.
    db.run("DELETE FROM outbox WHERE subject = ANY(:subjects)", subjects=list(subjects))
    db.run("DELETE FROM deliveries WHERE subject = ANY(:subjects)", subjects=list(subjects))
