"""PricingTick: each minute, wakes the calculator, starts due recalibrations and feeds, and deletes old data."""

from datetime import UTC, datetime

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.idle import activity
from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import locks
from backroom.pricing.changes import lifecycle
from backroom.pricing.feeds.output import live_feeds
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import redemptions
from backroom.pricing.store.prices import past_prices, rule_sets
from backroom.pricing.store.queue import changes
from backroom.pricing.timelines import price_events, recalibration


def _has_work() -> bool:
    return changes.has_work() or bool(redemptions.pending())


def _work_due_at() -> datetime | None:
    if _has_work():
        return datetime.now(UTC)
    hours = PricingSettings.current().recalibrate_hours
    recalibration_at = changes.next_recalibration(hours) if hours else None
    return min(filter(None, [price_events.next_wake_up(), recalibration_at, *live_feeds.refresh_times()]), default=None)


@logged
@locks.once_per_tick
@activity.only_when_due(_work_due_at)
def handler(_event: Event, _context: LambdaContext) -> dict[str, int]:
    settings = PricingSettings.current()
    days, history_days = settings.retention_days, settings.history_days
    has_work = _has_work()
    return {
        "recalibrations": recalibration.start_if_due(),
        "woken": lifecycle.wake_calculator(int(has_work)) + price_events.wake_for_timed_changes(),
        "feeds_queued": live_feeds.refresh_due(),
        "changes_removed": changes.remove_ended(days) if days else 0,
        "past_prices_removed": past_prices.remove_ended(history_days) if history_days else 0,
        "rule_sets_removed": rule_sets.remove_unused(),
    }
