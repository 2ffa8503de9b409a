"""The calculator function. A message only wakes it: it does whatever the stores say is owed, small work first."""

import gc
import math
import time
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import database as db
from backroom.backbone.stores import queues
from backroom.pricing.changes import applying, lifecycle
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import batches, changes
from backroom.pricing.timelines import calculation, price_events

_RESERVE_MILLISECONDS = 60_000
# A batch makes millions of tuples and no cycles. At its default pace the collector would take a tenth of the time.
gc.set_threshold(100_000)


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    return queues.consume(event, context, lambda message: catch_up(message.get("hop", 0), context))


def catch_up(hop: int, context: LambdaContext) -> None:
    worked, helpers_called_at = False, -math.inf
    while not (settings := PricingSettings.current()).paused:
        if context.get_remaining_time_in_millis() < _RESERVE_MILLISECONDS:
            lifecycle.wake_calculator(int(hop < queues.MAX_HOPS), hop=hop + 1)
            break
        applied = applying.apply_next(settings)
        # Large batches wait while there is more to apply, which may well touch the same SKUs.
        small_only = changes.is_catching_up()
        if (
            not small_only
            and hop < queues.MAX_HOPS
            and time.monotonic() > helpers_called_at + 1
            and batches.backlog(2) > 1
        ):
            lifecycle.wake_calculator(settings.concurrency - 1 - batches.workers(), hop=hop + 1)
            helpers_called_at = time.monotonic()
        calculated = calculation.calculate_next(settings, small_only=small_only)
        announced = not applied and price_events.announce_boundaries(settings.batch_size)
        lifecycle.complete_calculated()
        outbox.relay()
        worked |= calculated or announced
        if not (applied or calculated or announced or _await_cache()):
            break
    if worked and hop < queues.MAX_HOPS:
        price_events.wake_for_boundaries(hop + 1)


def _await_cache() -> bool:
    """One worker stays for the batches that could not be evicted."""
    with db.transaction():
        if stays := batches.any_awaits_cache() and db.try_lock("pricing cache"):
            time.sleep(1)
    return stays
