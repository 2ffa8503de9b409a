"""The function that reads and writes pricing files."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.jobs import worker
from backroom.backbone.monitoring.logs import Event, logged
from backroom.pricing.changes import lifecycle
from backroom.pricing.feeds import exporting, importing
from backroom.pricing.feeds.jobs import FEEDS

ENGINES: dict[str, worker.Work] = {"import": importing.read, "export": exporting.write}


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, bool]:
    try:
        return worker.run(FEEDS, lambda attempt: ENGINES[attempt.engine](attempt), event, context)
    finally:
        # The delay lets the job's failure be recorded, after which the changes behind it may go.
        lifecycle.wake_calculator()
        lifecycle.wake_calculator(delay=2)
