"""`make check-deploy`: a local stack whose every function runs from what would be deployed, and from nothing else.

It takes minutes and needs root, so the names of the files here keep them out of `make test`.
"""

import io
import json
import os
import platform
import shlex
import shutil
import subprocess
import zipfile
from contextlib import closing
from unittest.mock import patch

import pytest

from backroom.local import project
from backroom.local.stack import template
from backroom.local.stack.stack import Stack
from deployment.built import roots
from deployment.functions import FUNCTIONS, IMAGES, dockerfile_of, handler_of
from support.api import Api
from support.authority import Authority, offer_tls

CACHE = project.ROOT / ".aws-sam/roots"
# The packages of Lambda's Python, except boto3, which would hide a missing requirement.
ZIP_RUNTIME = """FROM python:3.13-slim-bookworm
RUN pip install --no-cache-dir awslambdaric==4.2.3 && pip uninstall --yes pip
WORKDIR /var/task
RUN mkdir /var/task
ENV PYTHONPATH=/opt/python
ENTRYPOINT ["python", "-m", "awslambdaric"]
"""


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A certificate authority that stands in for RDS's."""
    absent = [name for name in ("sam", "debootstrap", "bwrap", "micromamba") if not shutil.which(name)]
    assert not absent, f"install {', '.join(absent)}"
    assert os.geteuid() == 0, "debootstrap needs root"
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def built(authority, tmp_path_factory):
    """Built outside .aws-sam/build, so that nobody deploys the test's certificate authority by accident."""
    folder = tmp_path_factory.mktemp("build")
    settings = {"SAM_CLI_TELEMETRY": "0", "RDS_BUNDLE": authority.pem.as_uri(), "LAYER_MACHINE": platform.machine()}
    command = ["sam", "build", "--build-dir", folder / "build", *(f"--exclude={name}" for name in IMAGES)]
    subprocess.run(command, cwd=project.ROOT, env=os.environ | settings, check=True)
    return folder / "build"


@pytest.fixture(scope="session")
def commands(authority, built):
    """The command that starts each handler."""
    CACHE.mkdir(parents=True, exist_ok=True)
    runtime, found = roots.build(ZIP_RUNTIME, CACHE, {}), {}
    for name in FUNCTIONS:
        handler = handler_of(name)
        if name in IMAGES:
            image, mounts = roots.build(dockerfile_of(name), CACHE, {"RDS_BUNDLE": authority.pem}), ()
        else:
            image = runtime
            mounts = ("--ro-bind", str(built / name), "/var/task", "--ro-bind", str(built / "Backbone"), "/opt")
        found[handler] = [*roots.on_lambda(image, *mounts), *json.loads(image.settings["ENTRYPOINT"]), handler]
    return found


def as_bootstrap(script):
    """A function's code package, with this script as its executable `bootstrap`."""
    entry = zipfile.ZipInfo("bootstrap")
    entry.external_attr = 0o755 << 16
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as package:
        package.writestr(entry, script)
    return archive.getvalue()


@pytest.fixture(scope="session")
def stack(authority, commands, tmp_path_factory):
    cases = "".join(f"{handler}) exec {shlex.join(command)};;\n" for handler, command in commands.items())
    log = (data := tmp_path_factory.mktemp("stack")).with_name("functions.log")
    script = f'#!/bin/sh\nexec >>{shlex.quote(str(log))} 2>&1\ncase "$_HANDLER" in\n{cases}esac\n'
    with patch.object(template, "_code_package", lambda: as_bootstrap(script)), Stack(data) as running:
        # From here on, a function reaches PostgreSQL only by trusting the bundle that its build was given.
        offer_tls(running, *authority.certify("IP:127.0.0.1"))
        login = {name: value for name, value in running.postgres.login.items() if name != "sslmode"}
        running.cloud.client("secretsmanager").put_secret_value(SecretId="database", SecretString=json.dumps(login))
        yield running
    # A function goes on without Redis, a queue or the bus, so a permission that it lacks may show only here.
    said = log.read_text(errors="replace").splitlines()
    assert [line for line in said if '"level":"ERROR"' in line or "going on without" in line] == []


@pytest.fixture
def api(stack):
    with closing(Api(stack.client.url, stack.client.key)) as client:
        yield client
