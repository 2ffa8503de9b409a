"""AWS clients, made on first use, and the secrets that the template names."""

import functools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from aws_lambda_powertools.utilities.parameters import SecretsProvider
from aws_lambda_powertools.utilities.parameters.exceptions import GetParameterError
from botocore.config import Config
from botocore.exceptions import ClientError, HTTPClientError, IncompleteReadError, ReadTimeoutError
from botocore.exceptions import ConnectionError as AwsConnectionError
from botocore.handlers import add_recursion_detection_header

from backroom.backbone.errors import Outage, Problem
from backroom.backbone.monitoring.logs import logger

PAYLOAD_BYTES = 6 * 1024 * 1024  # the most that Lambda takes or answers
_READ_SECONDS = 25

# Refusals that pass by themselves, though their status is not a 5xx: throttles, and a function that is being woken.
_PASSING = {
    "CodeArtifactUserPendingException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestTimeout",
    "ResourceConflictException",
    "ThrottlingException",
    "TooManyRequestsException",
}


@functools.cache
def client(service: str, endpoint: str | None = None) -> Any:
    config = Config(
        connect_timeout=3,
        read_timeout=_READ_SECONDS,
        # A second invocation would do the work again, and end after the HTTP call that waits for it.
        retries={"mode": "standard", "total_max_attempts": 1 if service == "lambda" else 3},
        signature_version="s3v4" if service == "s3" else None,
        # By default a signed URL names S3's global host, which for a day redirects a new bucket's requests.
        s3={"addressing_style": "path" if endpoint else "virtual"},
    )
    made = boto3.client(service, endpoint_url=endpoint, config=config)
    if service == "stepfunctions":
        # Each job's end starts the next. With the trace handed on, a backlog would be one trace, and look like a loop.
        made.meta.events.unregister("before-call", add_recursion_detection_header)
    return made


@functools.cache
def _secrets() -> SecretsProvider:
    return SecretsProvider(boto3_client=client("secretsmanager"))


def secret(variable: str, max_age: int = 300) -> str:
    """The secret whose ARN is in this environment variable."""
    try:
        return str(_secrets().get(os.environ[variable], max_age=max_age))
    except GetParameterError as error:
        raise Outage("Secrets Manager cannot be read") from error


def ask_worker(kind: str, question: dict[str, Any]) -> Any:
    """Have a pipeline's worker do something at once, for a function that lacks its programs."""
    question = question | {"correlation_id": logger.get_correlation_id()}
    payload = json.dumps(question, ensure_ascii=False, separators=(",", ":")).encode()
    if len(payload) > PAYLOAD_BYTES:
        raise Problem(413, "too_large", "this request and its template pass 6 MB; upload the pictures as files")
    try:
        reply = client("lambda").invoke(FunctionName=os.environ["WORKER_PREFIX"] + kind, Payload=payload)
    except ReadTimeoutError as error:
        raise Problem(504, "timeout", f"the {kind} worker did not finish within {_READ_SECONDS} s") from error
    except ClientError as error:
        if error.response["Error"].get("Code") != "TooManyRequestsException":
            raise
        raise Problem(429, "rate_limited", f"every {kind} worker is busy; try again", {"Retry-After": "2"}) from error
    answer = json.load(reply["Payload"])
    if "FunctionError" not in reply:
        return answer
    if answer.get("errorType") == Outage.__name__:
        raise Outage(f"the {kind} worker cannot reach a store")
    if answer.get("errorType") == "Sandbox.Timedout":
        raise Problem(504, "timeout", f"the {kind} worker ran out of time")
    raise RuntimeError(f"the {kind} worker failed: {answer}")


@contextmanager
def answering() -> Iterator[None]:
    """Around a worker's answer to `ask_worker`, so that the caller can tell a store that is out from a bug."""
    try:
        yield
    except Exception as error:
        logger.exception("a worker could not answer")
        if is_outage(error):
            raise Outage from None
        raise


def is_out_of_space(error: BaseException) -> bool:
    """S3 itself never says so, but a store on a disk of its own does."""
    return isinstance(error, ClientError) and error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") == 507


def is_outage(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        status: int = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        return status >= 500 or error.response["Error"].get("Code") in _PASSING
    return isinstance(error, Outage | AwsConnectionError | HTTPClientError | IncompleteReadError)
