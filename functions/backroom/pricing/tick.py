"""Each minute: wake the calculator for unfinished work and coming boundaries, and start a recalibration when due."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import marks
from backroom.backbone.logs import Event, logged
from backroom.pricing import announcements, changes, recalibration, store


@logged
@marks.once_per_tick
def handler(_event: Event, _context: LambdaContext) -> dict[str, int]:
    return {
        "recalibrations": recalibration.start_if_due(),
        "woken": changes.wake_calculator(int(store.has_work())) + announcements.wake_for_boundaries(),
    }
