"""Events. One is written in the transaction that it tells of, and relayed afterwards, at least once."""

import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from pydantic_core import to_json

from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws, queues
from backroom.backbone.stores import database as db

_BATCH, _BATCH_BYTES = 10, 256_000  # the most that PutEvents takes


def add(kind: str, subject: str, data: dict[str, Any]) -> None:
    """`subject` is the id whose deletion must take this event along."""
    event_id = f"evt_{secrets.token_hex(12)}"
    body = {"id": event_id, "type": kind, "timestamp": datetime.now(UTC).isoformat(), "data": data}
    db.run(
        "INSERT INTO outbox (id, type, subject, body, correlation_id) VALUES (:id, :type, :subject, :body, :origin)",
        id=event_id,
        type=kind,
        subject=subject,
        body=to_json(body).decode(),
        origin=logger.get_correlation_id(),
    )


def erase(subjects: Sequence[str]) -> None:
    # In this order: the first statement waits for a relay in progress, and the second sees what it wrote.
    db.run("DELETE FROM outbox WHERE subject = ANY(:subjects)", subjects=list(subjects))
    db.run("DELETE FROM deliveries WHERE subject = ANY(:subjects)", subjects=list(subjects))


def relay(batches: int = 10) -> int:
    """Put waiting events on the bus and make their webhook deliveries. What fails stays for the sweep."""
    relayed = 0
    for _ in range(batches):
        with db.transaction():
            # A row is deleted once sent. Reading on from a cursor would miss a late commit.
            events = db.rows(
                """SELECT * FROM (
                       SELECT *, sum(octet_length(body) + 200) OVER (ORDER BY position) AS bytes
                       FROM (SELECT * FROM outbox ORDER BY position LIMIT :most FOR UPDATE SKIP LOCKED) locked
                   ) sized WHERE bytes <= :bytes""",
                most=_BATCH,
                bytes=_BATCH_BYTES,
            )
            if not events:
                break
            sent = _publish(events)
            webhook_ids = db.column(
                """INSERT INTO deliveries (webhook_id, event_id, type, subject, body, correlation_id)
                   SELECT webhooks.id, outbox.id, type, subject, body, correlation_id FROM outbox JOIN webhooks
                   ON webhooks.events && ARRAY[type, split_part(type, '.', 1) || '.*', '*']
                   WHERE outbox.id = ANY(:ids) ORDER BY outbox.position FOR KEY SHARE OF webhooks
                   ON CONFLICT DO NOTHING RETURNING webhook_id""",
                ids=[event.id for event in events],
            )
            db.run("DELETE FROM outbox WHERE id = ANY(:sent)", sent=sent)
        wake_sender(sorted(set(webhook_ids)))
        relayed += len(sent)
        if len(sent) < len(events) or (len(events) < _BATCH and events[-1].bytes < _BATCH_BYTES / 10):
            break
    return relayed


def wake_sender(webhook_ids: Sequence[str], *, hop: int = 0, delay: int = 0) -> None:
    queues.wake("WEBHOOK_QUEUE", [{"webhook": webhook_id, "hop": hop} for webhook_id in webhook_ids], delay)


def _publish(events: Sequence[db.Row]) -> list[str]:
    """The ids that the bus took: PutEvents fails entry by entry, with HTTP 200."""
    entries = [
        {"EventBusName": os.environ["EVENT_BUS"], "Source": "backroom", "DetailType": e.type, "Detail": e.body}
        for e in events
    ]
    try:
        outcomes = aws.client("events").put_events(Entries=entries)["Entries"]
    except (BotoCoreError, ClientError):
        logger.exception("the bus took no events")
        return []
    return [event.id for event, outcome in zip(events, outcomes, strict=True) if not outcome.get("ErrorCode")]
