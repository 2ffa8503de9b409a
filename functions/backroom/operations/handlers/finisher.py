"""The state machine calls this when an engine has failed, and as a job's last step.

If another engine is left, `more` sends the machine on to it. Otherwise this ends the job (as failed, if it has no
result), starts waiting jobs and relays events.
"""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.jobs import lifecycle, store
from backroom.backbone.jobs.state_machine import Step
from backroom.backbone.monitoring.logs import Event, logged
from backroom.operations import pipelines


@logged
def handler(event: Event, _: LambdaContext) -> dict[str, int]:
    kind, step = pipelines.JOB_KINDS[event["kind"]], Step.model_validate(event)
    if step.turn is not None and store.has_another_engine(step.job, step.generation, step.turn):
        return {"more": True}
    lifecycle.finish(kind, step.job, step.generation)
    return {"more": False, "dispatched": lifecycle.dispatch(kind), "relayed": outbox.relay()}
