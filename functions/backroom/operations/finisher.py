"""The state machine's last step: fail a job that has no result, start the next, and relay the events."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import outbox
from backroom.backbone.jobs import lifecycle
from backroom.backbone.logs import Event, logged
from backroom.operations import pipelines


@logged
def handler(event: Event, _: LambdaContext) -> dict[str, int]:
    kind = pipelines.JOB_KINDS[event["kind"]]
    lifecycle.finish(kind, event["job"], event["generation"])
    return {"dispatched": lifecycle.dispatch(kind), "relayed": outbox.relay()}
