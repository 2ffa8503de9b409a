"""AWS clients, made on first use, and reading secrets from Secrets Manager."""

import functools
import os
from typing import Any

import boto3
from aws_lambda_powertools.utilities.parameters import SecretsProvider
from aws_lambda_powertools.utilities.parameters.exceptions import GetParameterError
from botocore.config import Config
from botocore.exceptions import ClientError, HTTPClientError, IncompleteReadError
from botocore.exceptions import ConnectionError as AwsConnectionError
from botocore.handlers import add_recursion_detection_header

from backroom.backbone.errors import Outage

PAYLOAD_BYTES = 6 * 1024 * 1024  # the most that Lambda takes or answers
READ_SECONDS = 25

# Errors that go away by themselves, though their status is not a 5xx: throttles, and a function being activated.
_TEMPORARY_ERRORS = {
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
        read_timeout=READ_SECONDS,
        # Never retry a Lambda call: it would repeat the work, and end after the waiting HTTP request has timed out.
        retries={"mode": "standard", "total_max_attempts": 1 if service == "lambda" else 3},
        signature_version="s3v4" if service == "s3" else None,
        # Sign URLs for the regional host. The default global host redirects a new bucket's requests for a day.
        s3={"addressing_style": "path" if endpoint else "virtual"},
    )
    created = boto3.client(service, endpoint_url=endpoint, config=config)
    if service == "stepfunctions":
        # Do not pass the trace id on. Each job's end starts the next job, so Lambda's loop detection would take a long
        # backlog for an endless loop.
        created.meta.events.unregister("before-call", add_recursion_detection_header)
    return created


def credentials() -> Any:
    """The current keys of the clients that `client` has made."""
    return boto3.DEFAULT_SESSION.get_credentials().get_frozen_credentials()


@functools.cache
def _secrets() -> SecretsProvider:
    return SecretsProvider(boto3_client=client("secretsmanager"))


def secret(variable: str, max_age: int = 300) -> str:
    """The secret whose ARN is in this environment variable."""
    try:
        return str(_secrets().get(os.environ[variable], max_age=max_age))
    except GetParameterError as error:
        raise Outage("Secrets Manager cannot be read") from error


def is_out_of_space(error: BaseException) -> bool:
    """Whether the error is an HTTP 507, for a full disk. Real S3 never sends it, but the local stack's bucket does."""
    return isinstance(error, ClientError) and error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") == 507


def is_outage(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        status: int = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        return status >= 500 or error.response["Error"].get("Code") in _TEMPORARY_ERRORS
    return isinstance(error, Outage | AwsConnectionError | HTTPClientError | IncompleteReadError)
