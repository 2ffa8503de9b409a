"""`backroom up` in a process of its own, as a user runs it."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from backroom.backbone.engines import processes
from backroom.local.stack.cloud import Cloud
from backroom.local.stack.data.folder import read_json
from backroom.local.stack.services import postgres
from support.api import Api

BACKROOM = str(Path(sys.executable).with_name("backroom"))


@dataclass
class Launched:
    data: Path
    process: subprocess.Popen
    api: Api

    def family(self):
        return processes.descendants(self.process.pid)

    def child(self, name):
        return psutil.Process(read_json(self.data / "running.json")["children"][name][0])

    @property
    def cloud(self):
        return Cloud(**read_json(self.data / "engine.json"))

    def database(self):
        secret = self.cloud.client("secretsmanager").get_secret_value(SecretId="database")
        return postgres.connect(json.loads(secret["SecretString"]))


@contextmanager
def up(data, *options, port=0, environment=None):
    data.mkdir(exist_ok=True)
    command = [BACKROOM, "up", "--data", data, "--port", str(port), *options]
    with (
        (data / "stderr").open("w") as stderr,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=os.environ | (environment or {})
        ) as process,
    ):
        try:
            said = process.stdout.readline()
            assert said.startswith("ready: http://127.0.0.1:"), (data / "stderr").read_text()
            with closing(Api(**read_json(data / "client.json"))) as api:
                assert said.split()[1] == api.url
                yield Launched(data, process, api)
        finally:
            process.terminate()


def run(*arguments, environment=None):
    command, environment = [BACKROOM, *map(str, arguments)], os.environ | (environment or {})
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
