"""Starts and inspects executions of the Step Functions state machine, which retries jobs and switches engines.

An execution's state holds only ids, never users' data.
"""

import json
import os

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel, ConfigDict

from backroom.backbone.jobs.queue_store import Ticket
from backroom.backbone.jobs.rules import Execution
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws


class Step(BaseModel):
    """What an execution passes to a worker, or to the finisher."""

    model_config = ConfigDict(defer_build=True)

    job: str
    generation: int
    turn: int | None = None  # the index in `Job.engines` of the engine to try; None in the machine's last step


def start(ticket: Ticket) -> None:
    """Start the job's execution.

    An AWS error is only logged, because the sweep starts any execution that is missing.
    """
    state = {"job": ticket.job, "kind": ticket.kind, "generation": ticket.generation}
    machines = aws.client("stepfunctions")
    try:
        machines.start_execution(
            stateMachineArn=os.environ["JOB_MACHINE"],
            name=f"{ticket.job}-{ticket.generation}",
            input=json.dumps(state | {"correlation_id": ticket.correlation_id or ticket.job}),
        )
    except machines.exceptions.ExecutionAlreadyExists:
        pass
    except (BotoCoreError, ClientError):
        logger.exception("an execution did not start", job=ticket.job)


def execution(job_id: str, generation: int) -> Execution | None:
    machines = aws.client("stepfunctions")
    prefix = os.environ["JOB_MACHINE"].replace(":stateMachine:", ":execution:")
    try:
        found = machines.describe_execution(executionArn=f"{prefix}:{job_id}-{generation}")
    except machines.exceptions.ExecutionDoesNotExist:
        return None
    return Execution(running=found["status"] == "RUNNING", error=found.get("error"))
