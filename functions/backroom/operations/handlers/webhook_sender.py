"""Sends the deliveries that are due, for each webhook that a message on its queue names."""

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.monitoring.logs import Event, logged
from backroom.operations import deliveries


@logged
def handler(event: Event, context: LambdaContext) -> PartialItemFailureResponse:
    return outbox.WEBHOOK_QUEUE.consume(
        event, context, lambda message: deliveries.drain(message.webhook, message.hop, context)
    )
