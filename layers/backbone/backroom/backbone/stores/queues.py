"""SQS. A message only wakes a worker, which reads its work from PostgreSQL. A tick makes up for a lost message."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel, ConfigDict

from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws

_BATCH = 10
# When each message is sent by the handler of the one before, Lambda's loop detection stops the chain at 16. So a worker
# sends no message with a higher `hop` than this, and the next tick starts a new chain.
MAX_HOPS = 8


class Message(BaseModel):
    model_config = ConfigDict(defer_build=True)

    hop: int = 0  # how many messages came before this one in its chain


M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Queue(Generic[M]):
    variable: str  # the environment variable that holds its URL
    message_type: type[M]

    def send(self, messages: Sequence[M], delay: int = 0) -> int:
        """Send the messages, and return how many SQS accepted. Errors are logged, not raised."""
        origin = {"correlation_id": logger.get_correlation_id()}
        entries = [
            {"Id": str(number), "MessageBody": json.dumps(origin | message.model_dump()), "DelaySeconds": delay}
            for number, message in enumerate(messages)
        ]
        sent = 0
        try:
            for start in range(0, len(entries), _BATCH):
                batch = entries[start : start + _BATCH]
                reply = aws.client("sqs").send_message_batch(QueueUrl=os.environ[self.variable], Entries=batch)
                sent += len(reply.get("Successful", []))
        except (BotoCoreError, ClientError):
            logger.exception("SQS refused a batch", queue=self.variable)
        if sent < len(entries):
            logger.warning("messages are left to the next tick", queue=self.variable, unsent=len(entries) - sent)
        return sent

    def consume(self, event: Event, context: LambdaContext, work: Callable[[M], object]) -> PartialItemFailureResponse:
        """Do `work` for each message of a batch. Only those that fail are delivered again."""

        def handle(record: SQSRecord) -> None:
            try:
                logger.set_correlation_id(record.json_body.get("correlation_id") or record.message_id)
                work(self.message_type.model_validate(record.json_body))
            except Exception:
                logger.exception("a message failed", message_id=record.message_id)
                raise

        processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
        return process_partial_response(event, handle, processor, context)
