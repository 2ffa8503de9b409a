"""Each minute: order the engine probes that fall due in it. A schedule cannot fire more often."""

from datetime import datetime

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import locks, queues
from backroom.conversion.settings import ConversionSettings


@logged
@locks.once_per_tick
def handler(event: Event, _: LambdaContext) -> dict[str, int]:
    check = ConversionSettings.current().health
    minute = int(datetime.fromisoformat(event["time"]).timestamp()) // 60 * 60
    # None at once: at a local start it would compete with the first job, which checks for itself.
    delays = [second for second in range(1, 61) if check.enabled and (minute + second) % check.period_seconds == 0]
    return {"ordered": sum(queues.wake("PROBE_QUEUE", [{}], delay) for delay in delays)}
