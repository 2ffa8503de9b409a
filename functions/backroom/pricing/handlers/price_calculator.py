"""PriceCalculator: woken through SQS, it works on whatever waits in PostgreSQL."""

import gc

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.pricing.changes.lifecycle import CALCULATOR_QUEUE
from backroom.pricing.timelines import calculator

# Collect garbage less often. A batch makes millions of tuples and no cycles, and at the default threshold the collector
# would take a tenth of the time.
gc.set_threshold(100_000)


@logged
def handler(event: Event, context: LambdaContext) -> object:
    return CALCULATOR_QUEUE.consume(
        event, context, lambda message: calculator.work_until_idle(message.hop, context.get_remaining_time_in_millis)
    )
