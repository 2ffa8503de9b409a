"""Each minute: wake the calculator for unfinished work and coming boundaries, start a recalibration, and tidy up."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import locks
from backroom.pricing import announcements, changes, recalibration, rule_sets, store
from backroom.pricing.settings import PricingSettings


@logged
@locks.once_per_tick
def handler(_event: Event, _context: LambdaContext) -> dict[str, int]:
    days = PricingSettings.current().retention_days
    return {
        "recalibrations": recalibration.start_if_due(),
        "woken": changes.wake_calculator(int(store.has_work())) + announcements.wake_for_boundaries(),
        "changes_removed": store.remove_ended(days) if days else 0,
        "rule_sets_removed": rule_sets.remove_unused(),
    }
