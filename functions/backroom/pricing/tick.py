"""Each minute: wake the calculator if a lost message, a crash or a timeout left a change unfinished."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import marks
from backroom.backbone.logs import Event, logged
from backroom.pricing import changes, store


@logged
@marks.once_per_tick
def handler(_event: Event, _context: LambdaContext) -> dict[str, int]:
    return {"woken": changes.wake_calculator() if store.has_work() else 0}
