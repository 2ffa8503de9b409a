"""AWS calls to this stack's ministack: deploying the template, and invoking its functions."""

import contextlib
import functools
import hashlib
import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.loaders import Loader

from backroom.local.stack.names import CODE_BUCKET, FILES_BUCKET, REGION, STACK
from backroom.local.terminal import Failed

_LOADER = Loader()  # shared, or each session would hold its own copy of botocore's large data files


@dataclass
class Cloud:
    """A client of ministack, the AWS emulator: its address, its AWS keys and the deployed resources.

    `backroom up` saves these fields as engine.json in the data folder, so that other commands can reach the emulator.
    """

    endpoint: str
    access_key: str
    secret_key: str
    resources: dict[str, str] = field(default_factory=dict)  # physical ids, by their names in template.yaml

    def environment(self) -> dict[str, str]:
        """The environment in which an AWS client reaches this ministack and nothing else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "*",
        }

    def client(self, service: str) -> Any:
        return _client(service, self.endpoint, self.access_key, self.secret_key)

    def make_buckets(self) -> None:
        s3 = self.client("s3")
        for bucket in (CODE_BUCKET, FILES_BUCKET):
            with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou):
                s3.create_bucket(Bucket=bucket)

    def upload(self, code: bytes) -> str:
        key = hashlib.sha256(code).hexdigest()
        self.client("s3").put_object(Bucket=CODE_BUCKET, Key=key, Body=code)
        return f"s3://{CODE_BUCKET}/{key}"

    def add_secret(self, name: str, value: str) -> str:
        return str(self.client("secretsmanager").create_secret(Name=name, SecretString=value)["ARN"])

    def deploy(self, template: dict[str, Any], parameters: dict[str, str]) -> None:
        cloudformation = self.client("cloudformation")
        stored = self.upload(json.dumps(template).encode())  # CloudFormation takes at most 51 kB inline
        cloudformation.create_stack(
            StackName=STACK,
            TemplateURL=stored.replace("s3:/", self.endpoint),
            Parameters=[{"ParameterKey": name, "ParameterValue": value} for name, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM"],
        )
        while (stack := cloudformation.describe_stacks(StackName=STACK)["Stacks"][0])["StackStatus"].endswith(
            "PROGRESS"
        ):
            time.sleep(0.05)
        if stack["StackStatus"] != "CREATE_COMPLETE":
            events = cloudformation.describe_stack_events(StackName=STACK)["StackEvents"]
            faults = [
                f"{e['LogicalResourceId']}: {e.get('ResourceStatusReason')}"
                for e in events
                if "FAILED" in e["ResourceStatus"]
            ]
            raise Failed(f"the template did not deploy: {'; '.join(faults)}")
        created = cloudformation.describe_stack_resources(StackName=STACK)["StackResources"]
        self.resources = {each["LogicalResourceId"]: each["PhysicalResourceId"] for each in created}

    def variables(self, functions: Iterable[str]) -> dict[str, dict[str, str]]:
        """The environment variables of each deployed function, in the format of `sam local invoke --env-vars`."""
        describe = self.client("lambda").get_function_configuration
        return {
            name: describe(FunctionName=self.resources[name])["Environment"]["Variables"]
            | {"AWS_ENDPOINT_URL": self.endpoint}
            for name in functions
            if name in self.resources
        }

    def invoke(self, function: str, event: object) -> Any:
        reply = self.client("lambda").invoke(FunctionName=self.resources[function], Payload=json.dumps(event))
        answer = json.loads(reply["Payload"].read() or "null")
        if "FunctionError" in reply:
            raise Failed(f"{function} raised {answer.get('errorType')}: {answer.get('errorMessage')}")
        return answer


def isolated_session() -> Any:
    """A botocore session that does not read the user's AWS profile or configuration."""
    session = botocore.session.Session({"profile": (None,) * 4, "config_file": (None, None, os.devnull, None)})
    session.register_component("data_loader", _LOADER)
    return session


@functools.cache
def _client(service: str, endpoint: str, access_key: str, secret_key: str) -> Any:
    session = isolated_session()
    session.set_credentials(access_key, secret_key)
    config = Config(read_timeout=900, retries={"total_max_attempts": 1}, proxies={})
    return session.create_client(service, REGION, endpoint_url=endpoint, config=config)
