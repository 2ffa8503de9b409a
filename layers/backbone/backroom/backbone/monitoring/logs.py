"""JSON logs. `correlation_id` starts at a request and travels with its job, message and event."""

import logging
from collections.abc import Callable
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext

Event = dict[str, Any]  # as Lambda passes it to a handler
Handler = Callable[[Event, LambdaContext], Any]

logger = Logger(service="backroom", utc=True, use_rfc3339=True)
logging.getLogger("backroom").propagate = False  # a library that sets up the root logger would double each line


def logged(handler: Handler) -> Handler:
    """Start each invocation with fresh log keys. Its correlation id is its event's, or else Lambda's request id."""

    def invoke(event: Event, context: LambdaContext) -> Any:
        logger.clear_state()
        logger.append_keys(function=context.function_name)
        logger.set_correlation_id(event.get("correlation_id") or context.aws_request_id)
        return handler(event, context)

    return invoke
