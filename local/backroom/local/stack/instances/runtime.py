"""Runs inside a function instance: reads each invocation from the socket, calls the handler, and writes its answer.

Each invocation and each answer is one line of JSON. instance.py is the other end.
"""

import json
import os
import socket
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from backroom.backbone.errors import Failure, Outage
from backroom.local.stack.names import PEER_HEADER, SPOOL_HEADER


@dataclass(frozen=True)
class Context:
    """What Lambda gives a handler as its second argument."""

    aws_request_id: str
    invoked_function_arn: str
    deadline: float
    function_name: str
    memory_limit_in_mb: int
    function_version: str = "$LATEST"

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self.deadline - time.time()) * 1000))


def serve(connection: socket.socket, handler: Callable[[Any, Context], object]) -> None:
    name, megabytes = os.environ["AWS_LAMBDA_FUNCTION_NAME"], int(os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"])
    for line in connection.makefile("rb"):
        request_id, arn, deadline, event = json.loads(line)
        context = Context(request_id, arn, deadline, name, megabytes)
        try:
            answer = json.dumps({"result": handler(_with_context(event), context)})
        except Exception as error:
            if not isinstance(error, Failure | Outage):  # these two are expected, and logged already
                traceback.print_exc()
            answer = json.dumps({"error": {"errorType": type(error).__name__, "errorMessage": str(error)}})
        connection.sendall(answer.encode() + b"\n")


def _with_context(event: Any) -> Any:
    """Move what the public port says about a request into its context, where no client can write on AWS."""
    if isinstance(event, dict) and PEER_HEADER in (event.get("headers") or {}):
        event["requestContext"]["http"]["sourceIp"] = event["headers"].pop(PEER_HEADER)
        if SPOOL_HEADER in event["headers"]:
            event["requestContext"]["spool"] = json.loads(event["headers"].pop(SPOOL_HEADER))
    return event
