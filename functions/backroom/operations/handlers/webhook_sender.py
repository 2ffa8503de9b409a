"""Consumes the webhook queue. Each message names a webhook, whose due deliveries are then sent."""

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.monitoring.logs import Event, logged
from backroom.operations import deliveries


@logged
def handler(event: Event, context: LambdaContext) -> PartialItemFailureResponse:
    remaining_ms = context.get_remaining_time_in_millis
    return outbox.WEBHOOK_QUEUE.consume(event, context, lambda message: deliveries.send_due(message, remaining_ms))
