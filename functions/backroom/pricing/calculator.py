"""The calculator function. A message only wakes it: it does whatever the stores say is owed."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import outbox, queues
from backroom.backbone.logs import Event, logged
from backroom.pricing import calculation, changes, intake

_RESERVE_MILLISECONDS = 25_000


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    def catch_up(_: queues.Message) -> None:
        busy = True
        while busy and context.get_remaining_time_in_millis() > _RESERVE_MILLISECONDS:
            busy = intake.apply_next() | calculation.calculate_next()
            changes.complete_settled()
            outbox.relay()

    return queues.consume(event, context, catch_up)
