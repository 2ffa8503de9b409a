"""Sending events to webhooks. A delivery's row says when it is due; an SQS message only wakes the sender."""

from collections.abc import Callable
from datetime import UTC, datetime

from standardwebhooks import Webhook

from backroom.backbone import crypto
from backroom.backbone.errors import Failure
from backroom.backbone.events import outbox
from backroom.backbone.files import outbound
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.backbone.stores import queues
from backroom.operations.store import deliveries as store
from backroom.operations.store.deliveries import DeliveryStatus, LeasedDelivery

_HOUR = 3600
# The seconds from each failed try to the next: about three days in all.
BACKOFF = (2, 10, 45, 300, 1800, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR, 14 * _HOUR, 20 * _HOUR, 24 * _HOUR)
_TIMEOUT_SECONDS = 15
_SPARE_SECONDS = 5  # reserved for storing a try's outcome before the function times out
_SWEEP_SECONDS = 60  # a retry that is due sooner gets a delayed SQS message; any other waits for the sweep
_SENDERS_PER_WEBHOOK = 2  # limited, so that a receiver which hangs does not hold up the other webhooks


def send_due(message: outbox.DeliveriesDue, remaining_ms: Callable[[], int]) -> None:
    """Send a webhook's due deliveries, until there are none or the function's time runs short.

    At most two senders run for each webhook. A third can exit: each running sender checks for due deliveries after it
    releases its lock.
    """
    webhook_id = message.webhook
    while remaining_ms() > (_TIMEOUT_SECONDS + _SPARE_SECONDS) * 1000:
        with db.transaction():
            if not store.any_due(webhook_id) or not db.acquire_slot(webhook_id, _SENDERS_PER_WEBHOOK):
                return
            with db.separate_connection():
                retry_seconds = _send_next(webhook_id)
        if retry_seconds and retry_seconds < _SWEEP_SECONDS and message.hop < queues.MAX_HOPS:
            outbox.wake_sender([webhook_id], hop=message.hop + 1, delay=retry_seconds)


def _send_next(webhook_id: str) -> int | None:
    """Send the webhook's next due delivery. Returns the seconds until its retry, or None if there is no retry."""
    delivery = store.lease_next(webhook_id)
    if delivery is None:
        return None
    logger.set_correlation_id(delivery.correlation_id)
    error = _post(delivery)
    status: DeliveryStatus
    if error is None:
        status, retry_seconds = "delivered", None
    elif delivery.tries <= len(BACKOFF):
        status, retry_seconds = "pending", BACKOFF[delivery.tries - 1]
    else:
        status, retry_seconds = "failed", None
    store.record_try(delivery.position, status, error, retry_seconds)
    logger.info("webhook", event=delivery.event_id, webhook=webhook_id, status=status, error=error)
    return retry_seconds


def _post(delivery: LeasedDelivery) -> str | None:
    """Sign and POST the delivery. Returns why that failed, or None if it succeeded."""
    now = datetime.now(UTC)
    signer = Webhook(crypto.decrypt(delivery.encrypted_secret))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.event_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.event_id, now, delivery.body),
    }
    try:
        status = outbound.send("POST", delivery.url, delivery.body.encode(), headers, _TIMEOUT_SECONDS)
    except Failure as failure:
        return failure.detail
    return None if 200 <= status < 300 else f"HTTP {status}"


def sweep() -> int:
    """Delete old deliveries, and wake senders for the due ones. Returns the number of webhooks with due deliveries."""
    store.delete_old()
    webhook_ids = store.webhooks_with_due()
    outbox.wake_sender(webhook_ids * _SENDERS_PER_WEBHOOK)
    return len(webhook_ids)
