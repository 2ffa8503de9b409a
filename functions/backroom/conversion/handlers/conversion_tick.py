"""The function ConversionTick, which runs each minute."""

from datetime import datetime

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import locks
from backroom.conversion.health import schedule


@logged
@locks.once_per_tick
def handler(event: Event, _: LambdaContext) -> dict[str, int]:
    return {"ordered": schedule.queue_probes(datetime.fromisoformat(event["time"]))}
