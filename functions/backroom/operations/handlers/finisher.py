"""The state machine's last step: fall back, or else fail a job without a result, start the next and relay events."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.jobs import lifecycle, store
from backroom.backbone.monitoring.logs import Event, logged
from backroom.operations import pipelines


@logged
def handler(event: Event, _: LambdaContext) -> dict[str, int]:
    kind = pipelines.JOB_KINDS[event["kind"]]
    if "turn" in event and store.has_another_engine(event["job"], event["generation"], event["turn"]):
        return {"more": True}
    lifecycle.finish(kind, event["job"], event["generation"])
    return {"more": False, "dispatched": lifecycle.dispatch(kind), "relayed": outbox.relay()}
