"""The function Converter. It has the engines, so it runs both the jobs' attempts and the health probes."""

from functools import partial

from backroom.backbone import workers
from backroom.backbone.jobs import worker
from backroom.conversion.health import probes, schedule, states
from backroom.conversion.jobs import attempt
from backroom.conversion.jobs.conversions import CONVERSIONS

handler = workers.handler(
    worker.attempts_handled_by(CONVERSIONS, attempt.convert),
    states.PROBE.handled_by(probes.run_on_request),
    on_messages=partial(schedule.PROBE_QUEUE.consume, work=probes.run_scheduled),
)
