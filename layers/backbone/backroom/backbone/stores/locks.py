"""Expiring locks in DynamoDB. They guard against duplicate work, repeated ticks and repeated API requests.

These locks only save repeated work, and no result depends on one. So while DynamoDB is out, every `acquire` succeeds.
"""

import functools
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from backroom.backbone.monitoring.logs import Event, Handler, logger
from backroom.backbone.stores import aws


def acquire(name: str, holder: str, seconds: float, note: str = "") -> str | None:
    """Take the lock and return None, or return its present holder. `note` is kept with the lock."""
    now = time.time()
    item = {"name": {"S": name}, "holder": {"S": holder}, "expires_at": {"N": f"{now + seconds:.3f}"}}
    # DynamoDB deletes expired items up to two days late, so the condition looks at the time itself.
    return _write(
        "put_item",
        Item=item | {"note": {"S": note}},
        ConditionExpression="attribute_not_exists(holder) OR expires_at < :now",
        ExpressionAttributeValues={":now": {"N": f"{now:.3f}"}},
    )


def note_of(name: str) -> str | None:
    """The note of a lock that has not expired."""
    try:
        found = aws.client("dynamodb").get_item(
            TableName=os.environ["MARKS_TABLE"], Key={"name": {"S": name}}, ConsistentRead=True
        )
    except (BotoCoreError, ClientError) as error:
        logger.warning("going on without DynamoDB", cause=str(error))
        return None
    item = found.get("Item")
    return item.get("note", {}).get("S") if item and float(item["expires_at"]["N"]) > time.time() else None


def release(name: str, holder: str) -> None:
    """Release the lock, unless it has passed to another holder."""
    _write(
        "delete_item",
        Key={"name": {"S": name}},
        ConditionExpression="holder = :holder",
        ExpressionAttributeValues={":holder": {"S": holder}},
    )


@contextmanager
def holding(name: str, seconds: float) -> Iterator[bool]:
    """Try to hold the lock during the block, without waiting. Yields whether it was acquired.

    The lock expires after `seconds`, in case its holder dies.
    """
    holder = uuid.uuid4().hex
    taken = acquire(f"lock#{name}", holder, seconds) is None
    try:
        yield taken
    finally:
        if taken:
            release(f"lock#{name}", holder)


def once_per_tick(handler: Handler) -> Handler:
    """A schedule may fire twice. Run once for each scheduled time, and again only if that run failed."""

    @functools.wraps(handler)
    def tick(event: Event, context: LambdaContext) -> Any:
        name, holder = f"tick#{context.function_name}#{event['time']}", uuid.uuid4().hex
        if acquire(name, holder, 3600):
            return {"skipped": f"the tick of {event['time']} has already run"}
        try:
            return handler(event, context)
        except Exception:
            release(name, holder)
            raise

    return tick


def _write(operation: str, **request: Any) -> str | None:
    send = getattr(aws.client("dynamodb"), operation)
    try:
        send(TableName=os.environ["MARKS_TABLE"], ReturnValuesOnConditionCheckFailure="ALL_OLD", **request)
    except (BotoCoreError, ClientError) as error:
        response = getattr(error, "response", None) or {}
        if response.get("Error", {}).get("Code") != "ConditionalCheckFailedException":
            logger.warning("going on without DynamoDB", cause=str(error))
        elif item := response.get("Item"):
            return str(item["holder"]["S"])
    return None
