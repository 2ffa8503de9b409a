"""SQS. A message only says that there is work: the stores say what is owed, and a tick catches up."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws

Message = dict[str, Any]
_BATCH = 10
# Lambda stops a chain of 16 messages as recursion. A message counts its `hop`, and after these a tick takes over.
MAX_HOPS = 8


def wake(queue: str, messages: Sequence[Message], delay: int = 0) -> int:
    """Send to the queue whose URL is in the environment variable `queue`. Returns how many it took."""
    origin = {"correlation_id": logger.get_correlation_id()}
    entries = [
        {"Id": str(number), "MessageBody": json.dumps(origin | message), "DelaySeconds": delay}
        for number, message in enumerate(messages)
    ]
    sent = 0
    try:
        for start in range(0, len(entries), _BATCH):
            batch = entries[start : start + _BATCH]
            reply = aws.client("sqs").send_message_batch(QueueUrl=os.environ[queue], Entries=batch)
            sent += len(reply.get("Successful", []))
    except (BotoCoreError, ClientError):
        logger.exception("SQS refused a batch", queue=queue)
    if sent < len(entries):
        logger.warning("messages are left to the next tick", queue=queue, unsent=len(entries) - sent)
    return sent


def consume(event: Event, context: LambdaContext, work: Callable[[Message], object]) -> Any:
    """Do `work` for each message, and report those that failed so that only they come back."""

    def handle(record: SQSRecord) -> None:
        try:
            logger.set_correlation_id(record.json_body.get("correlation_id") or record.message_id)
            work(record.json_body)
        except Exception:
            logger.exception("a message failed", message_id=record.message_id)
            raise

    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return process_partial_response(event, handle, processor, context)
