"""The messages that failed five times. They only wake workers, so none is lost work, but each is a sign of a fault."""

import os
import time

from backroom.backbone.http.routes import Routes
from backroom.backbone.stores import aws

routes = Routes("status", "admin")

_QUEUES = ("webhook", "probe", "captcha", "pricing")
_SECONDS = 4  # for each queue, so that a call ends in time


@routes.get("/v1/dead-letters")
def count_dead_letters() -> dict[str, int]:
    """By queue."""
    return {queue: _count(queue) for queue in _QUEUES}


@routes.post("/v1/dead-letters/redrive")
def redrive_dead_letters() -> dict[str, int]:
    """Sends them back to their queues, and says how many. Call it until all are 0."""
    return {queue: _take(queue, send_back=True) for queue in _QUEUES}


@routes.delete("/v1/dead-letters")
def discard_dead_letters() -> dict[str, int]:
    """Deletes them, and says how many. Call it until all are 0."""
    return {queue: _take(queue, send_back=False) for queue in _QUEUES}


def _url(queue: str, which: str = "DEAD_LETTERS") -> str:
    return os.environ[f"{queue.upper()}_{which}"]


def _count(queue: str) -> int:
    name = "ApproximateNumberOfMessages"
    return int(aws.client("sqs").get_queue_attributes(QueueUrl=_url(queue), AttributeNames=[name])["Attributes"][name])


def _take(queue: str, *, send_back: bool) -> int:
    sqs, deadline, taken = aws.client("sqs"), time.monotonic() + _SECONDS, 0
    while time.monotonic() < deadline and _count(queue):
        # Without a wait, SQS asks only some of its servers.
        found = sqs.receive_message(QueueUrl=_url(queue), MaxNumberOfMessages=10, WaitTimeSeconds=1).get("Messages", [])
        for letter in found:
            if send_back:
                sqs.send_message(QueueUrl=_url(queue, "QUEUE"), MessageBody=letter["Body"])
            sqs.delete_message(QueueUrl=_url(queue), ReceiptHandle=letter["ReceiptHandle"])
        taken += len(found)
    return taken
