"""AWS clients, made on first use, and the secrets that the template names."""

import functools
import json
import os
from typing import Any

import boto3
from aws_lambda_powertools.utilities.parameters import SecretsProvider
from aws_lambda_powertools.utilities.parameters.exceptions import GetParameterError
from botocore.config import Config
from botocore.exceptions import ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as AwsConnectionError

from backroom.backbone.errors import Outage

_THROTTLES = {
    "ProvisionedThroughputExceededException",
    "RequestThrottled",
    "ThrottlingException",
    "TooManyRequestsException",
}


@functools.cache
def client(service: str, endpoint: str | None = None) -> Any:
    config = Config(
        connect_timeout=3,
        read_timeout=25,
        retries={"mode": "standard", "total_max_attempts": 3},
        signature_version="s3v4" if service == "s3" else None,
    )
    return boto3.client(service, endpoint_url=endpoint, config=config)


@functools.cache
def _secrets() -> SecretsProvider:
    return SecretsProvider(boto3_client=client("secretsmanager"))


def secret(variable: str, max_age: int = 300) -> str:
    """The secret whose ARN is in this environment variable."""
    try:
        return str(_secrets().get(os.environ[variable], max_age=max_age))
    except GetParameterError as error:
        raise Outage("Secrets Manager cannot be read") from error


def ask_worker(kind: str, question: object) -> Any:
    """Have a pipeline's worker do something at once, for a function that lacks its programs."""
    reply = client("lambda").invoke(FunctionName=os.environ["WORKER_PREFIX"] + kind, Payload=json.dumps(question))
    if "FunctionError" in reply:
        raise Outage(f"the {kind} worker failed")
    return json.load(reply["Payload"])


def is_outage(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        status: int = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        return status >= 500 or error.response["Error"].get("Code") in _THROTTLES
    return isinstance(error, Outage | AwsConnectionError | HTTPClientError)
