"""The webhook sender. A delivery's row holds its next try; a message only wakes the sender for it."""

from datetime import UTC, datetime
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from standardwebhooks import Webhook

from backroom.backbone import crypto, outbound, outbox, queues
from backroom.backbone import database as db
from backroom.backbone.errors import Failure
from backroom.backbone.logs import Event, logged, logger

_HOUR = 3600
# The seconds from each failed try to the next: about three days in all.
BACKOFF = (2, 10, 45, 300, 1800, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR, 14 * _HOUR, 20 * _HOUR, 24 * _HOUR)
_TRY_SECONDS = 15
_SWEEP_SECONDS = 60


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    return queues.consume(event, context, lambda message: send(message["delivery"]))


def send(position: int) -> None:
    # Moving the next try on is a lease: a repeated message finds nothing due, and a crash is tried again.
    delivery = db.row(
        """UPDATE deliveries SET tries = tries + 1, next_try_at = now() + interval '1 minute' FROM webhooks
           WHERE deliveries.position = :position AND next_try_at <= now() + interval '1 second'
           AND webhooks.id = webhook_id RETURNING deliveries.*, url, secret""",
        position=position,
    )
    if delivery is None:
        return
    error = _post(delivery)
    pause = BACKOFF[delivery.tries - 1] if error and delivery.tries <= len(BACKOFF) else None
    status = "delivered" if error is None else "pending" if pause else "failed"
    db.run(
        """UPDATE deliveries SET status = :status, last_error = :error,
           next_try_at = now() + make_interval(secs => :pause) WHERE position = :position""",
        position=position,
        status=status,
        error=error,
        pause=pause,
    )
    logger.info("webhook", event=delivery.event_id, webhook=delivery.webhook_id, status=status, error=error)
    # Only the first few tries are chained by messages: Lambda stops a chain of 16 as recursion.
    if pause and pause < _SWEEP_SECONDS:
        outbox.wake_sender([delivery], delay=pause)


def _post(delivery: db.Row) -> str | None:
    """Why the try failed, or None."""
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(crypto.unseal(delivery.secret)).sign(delivery.event_id, now, delivery.body),
    }
    try:
        status = outbound.post(delivery.url, delivery.body.encode(), headers, _TRY_SECONDS)
    except Failure as failure:
        return failure.detail
    return None if 200 <= status < 300 else f"HTTP {status}"


def sweep() -> int:
    """Wake the sender for what is due, and forget what ended long ago."""
    db.run("DELETE FROM deliveries WHERE status <> 'pending' AND created_at < now() - interval '30 days'")
    due = db.rows(
        "SELECT position, correlation_id FROM deliveries WHERE next_try_at <= now() ORDER BY next_try_at LIMIT 2000"
    )
    outbox.wake_sender(due)
    return len(due)
