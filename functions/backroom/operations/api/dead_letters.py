"""Dead letters are SQS messages that failed five times. Each is a sign of a fault, but no work is lost with it."""

import os
import time

from backroom.backbone.http.routes import Routes
from backroom.backbone.stores import aws

# "status" is the OpenAPI tag, and "admin" is the scope that a key needs.
routes = Routes("status", "admin")

_QUEUES = ("webhook", "probe", "captcha", "pricing")
_SECONDS_PER_QUEUE = 4  # so that the request ends before API Gateway's timeout


@routes.get("/v1/dead-letters")
def count_dead_letters() -> dict[str, int]:
    """The number of dead letters of each queue."""
    return {queue: _count(queue) for queue in _QUEUES}


@routes.post("/v1/dead-letters/redrive")
def redrive_dead_letters() -> dict[str, int]:
    """Sends dead letters back to their queues, and returns the count for each queue. Repeat until all are 0."""
    return {queue: _drain(queue, redrive=True) for queue in _QUEUES}


@routes.delete("/v1/dead-letters")
def discard_dead_letters() -> dict[str, int]:
    """Deletes dead letters, and returns the count for each queue. Repeat until all are 0."""
    return {queue: _drain(queue, redrive=False) for queue in _QUEUES}


def _queue_url(queue: str) -> str:
    return os.environ[f"{queue.upper()}_QUEUE"]


def _dead_letters_url(queue: str) -> str:
    return os.environ[f"{queue.upper()}_DEAD_LETTERS"]


def _count(queue: str) -> int:
    name = "ApproximateNumberOfMessages"
    reply = aws.client("sqs").get_queue_attributes(QueueUrl=_dead_letters_url(queue), AttributeNames=[name])
    return int(reply["Attributes"][name])


def _drain(queue: str, *, redrive: bool) -> int:
    """Remove dead letters until there are none or the time is up. Returns how many."""
    sqs, url = aws.client("sqs"), _dead_letters_url(queue)
    deadline = time.monotonic() + _SECONDS_PER_QUEUE
    removed = 0
    while time.monotonic() < deadline and _count(queue):
        # Long polling, because a short poll asks only some of SQS's servers.
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=1).get("Messages", [])
        for message in messages:
            if redrive:
                sqs.send_message(QueueUrl=_queue_url(queue), MessageBody=message["Body"])
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        removed += len(messages)
    return removed
