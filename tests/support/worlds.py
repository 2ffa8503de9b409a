"""Pointing the product's cached clients, in the test process, at one set of stores or another."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import boto3

from backroom.backbone.stores import aws, cache, connections

NO_AWS = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
}


@contextmanager
def of(environment):
    with patch.dict(os.environ, environment):
        _forget()
        try:
            yield
        finally:
            _forget()


def of_stack(stack):
    function = stack.cloud.client("lambda").get_function_configuration(FunctionName=stack.cloud.resources["Api"])
    return of(function["Environment"]["Variables"] | stack.cloud.environment())


def _forget():
    connections.close_unused()
    if cache._client.cache_info().currsize:
        cache._client().close()
    boto3.DEFAULT_SESSION = None
    for cached in (aws.client, aws._secrets, cache._client):
        cached.cache_clear()
