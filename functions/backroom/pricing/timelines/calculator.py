"""The calculator's loop. It applies changes, calculates batches and sends events until nothing is left."""

import math
import time
from collections.abc import Callable

from backroom.backbone.events import outbox
from backroom.backbone.stores import database as db
from backroom.backbone.stores.queues import MAX_HOPS
from backroom.pricing.changes import applying, lifecycle, redeemed
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.timelines import calculation, price_events

_RESERVE_MILLISECONDS = 60_000  # with less time left, a new invocation takes over


def work_until_idle(hop: int, milliseconds_left: Callable[[], int]) -> None:
    may_wake = hop < MAX_HOPS
    worked, others_woken_at = False, -math.inf
    while not (settings := PricingSettings.current()).paused:
        if milliseconds_left() < _RESERVE_MILLISECONDS:
            lifecycle.wake_calculator(int(may_wake), hop=hop + 1)
            break
        applied = applying.apply_next(settings)
        queued = redeemed.queue_skus()
        # Large batches wait while records keep arriving, because those may well touch the same SKUs.
        small_only = changes.is_receiving_records()
        if may_wake and not small_only and time.monotonic() > others_woken_at + 1 and batches.backlog(2) > 1:
            lifecycle.wake_calculator(settings.concurrency - 1 - batches.workers(), hop=hop + 1)
            others_woken_at = time.monotonic()
        calculated = calculation.calculate_next(settings, small_only=small_only)
        published = not applied and price_events.publish_timed_changes(settings.batch_size)
        lifecycle.complete_calculated()
        outbox.relay()
        worked |= calculated or published
        if not (applied or queued or calculated or published or _wait_for_redis()):
            break
    if worked and may_wake:
        price_events.wake_for_timed_changes(hop + 1)


def _wait_for_redis() -> bool:
    """If a batch could not be evicted from Redis, one worker waits a second and tries again."""
    with db.transaction():
        if waits := batches.any_awaits_eviction() and db.try_lock("pricing cache"):
            time.sleep(1)
    return waits
