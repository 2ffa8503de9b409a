"""The SQL of the outbox, and of turning its events into webhook deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass

from backroom.backbone.stores import database as db


@dataclass(frozen=True)
class EventRow:
    id: str
    type: str
    body: str
    batch_bytes: int  # of this event and those before it in its batch


def add(event_id: str, event_type: str, subject: str, body: str, correlation_id: str | None) -> None:
    db.run(
        "INSERT INTO outbox (id, type, subject, body, correlation_id) VALUES (:id, :type, :subject, :body, :origin)",
        id=event_id,
        type=event_type,
        subject=subject,
        body=body,
        origin=correlation_id,
    )


def lock_oldest(limit: int, max_bytes: int) -> list[EventRow]:
    """The oldest events that nobody else is relaying."""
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
    """One for each webhook that subscribes to one of these events. Returns the webhooks' ids."""
    return db.column(
        """INSERT INTO deliveries (webhook_id, event_id, type, subject, body, correlation_id)
           SELECT webhooks.id, outbox.id, type, subject, body, correlation_id FROM outbox JOIN webhooks
           ON webhooks.events && ARRAY[type, split_part(type, '.', 1) || '.*', '*']
           WHERE outbox.id = ANY(:ids) ORDER BY outbox.position FOR KEY SHARE OF webhooks
           ON CONFLICT DO NOTHING RETURNING webhook_id""",
        ids=list(event_ids),
    )


def delete(event_ids: Sequence[str]) -> None:
    db.run("DELETE FROM outbox WHERE id = ANY(:ids)", ids=list(event_ids))


def delete_about(subjects: Sequence[str]) -> None:
    # In this order: the first statement waits for a relay in progress, and the second sees what that relay wrote.
    db.run("DELETE FROM outbox WHERE subject = ANY(:subjects)", subjects=list(subjects))
    db.run("DELETE FROM deliveries WHERE subject = ANY(:subjects)", subjects=list(subjects))
