"""The webhook sender. A delivery's row holds its next try; a message only wakes the sender for a webhook."""

from datetime import UTC, datetime
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from standardwebhooks import Webhook

from backroom.backbone import crypto
from backroom.backbone.errors import Failure
from backroom.backbone.events import outbox
from backroom.backbone.files import outbound
from backroom.backbone.monitoring.logs import Event, logged, logger
from backroom.backbone.stores import database as db
from backroom.backbone.stores import queues

_HOUR = 3600
# The seconds from each failed try to the next: about three days in all.
BACKOFF = (2, 10, 45, 300, 1800, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR, 14 * _HOUR, 20 * _HOUR, 24 * _HOUR)
_TRY_SECONDS = 15
_SWEEP_SECONDS = 60
_SENDERS = 2  # for each webhook, so that one which hangs does not hold up the others
_DUE = "FROM deliveries WHERE webhook_id = :webhook AND next_try_at <= now() + interval '1 second'"


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    return queues.consume(event, context, lambda message: drain(message["webhook"], message.get("hop", 0), context))


def drain(webhook_id: str, hop: int, context: LambdaContext) -> None:
    """Whoever finds no seat may leave, because each holder looks for more once it has given its seat up."""
    while context.get_remaining_time_in_millis() > (_TRY_SECONDS + 5) * 1000:
        with db.transaction():
            if not (
                db.value(f"SELECT true {_DUE} LIMIT 1", webhook=webhook_id) and db.acquire_slot(webhook_id, _SENDERS)
            ):
                return
            with db.separate_connection():
                pause = _send_next(webhook_id)
        if pause and pause < _SWEEP_SECONDS and hop < queues.MAX_HOPS:
            outbox.wake_sender([webhook_id], hop=hop + 1, delay=pause)


def _send_next(webhook_id: str) -> int | None:
    """The seconds until its next try, if it failed."""
    # Moving the next try on is a lease: the other sender passes it by, and a crash is tried again.
    delivery = db.row(
        f"""UPDATE deliveries SET tries = tries + 1, next_try_at = now() + interval '1 minute' FROM webhooks
            WHERE deliveries.position = (SELECT position {_DUE} ORDER BY next_try_at LIMIT 1 FOR UPDATE SKIP LOCKED)
            AND webhooks.id = webhook_id RETURNING deliveries.*, url, secret""",
        webhook=webhook_id,
    )
    if delivery is None:
        return None
    logger.set_correlation_id(delivery.correlation_id)
    error = _post(delivery)
    pause = BACKOFF[delivery.tries - 1] if error and delivery.tries <= len(BACKOFF) else None
    status = "delivered" if error is None else "pending" if pause else "failed"
    # A body that has arrived is not kept: a catalogue's worth of prices would fill the database.
    db.run(
        """UPDATE deliveries SET status = :status, last_error = :error, body = CASE WHEN :failed THEN body ELSE '' END,
           next_try_at = now() + make_interval(secs => :pause) WHERE position = :position""",
        position=delivery.position,
        status=status,
        error=error,
        failed=error is not None,
        pause=pause,
    )
    logger.info("webhook", event=delivery.event_id, webhook=webhook_id, status=status, error=error)
    return pause


def _post(delivery: db.Row) -> str | None:
    """Why the try failed, or None."""
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(crypto.decrypt(delivery.secret)).sign(delivery.event_id, now, delivery.body),
    }
    try:
        status = outbound.send("POST", delivery.url, delivery.body.encode(), headers, _TRY_SECONDS)
    except Failure as failure:
        return failure.detail
    return None if 200 <= status < 300 else f"HTTP {status}"


def sweep() -> int:
    """Wake the sender for what is due, and forget what ended long ago."""
    db.run("DELETE FROM deliveries WHERE status <> 'pending' AND created_at < now() - interval '30 days'")
    due = db.column("SELECT DISTINCT webhook_id FROM deliveries WHERE next_try_at <= now()")
    outbox.wake_sender(due * _SENDERS)
    return len(due)
