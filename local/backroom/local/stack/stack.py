"""Starting, watching and stopping a whole stack."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn, Self

from botocore.exceptions import BotoCoreError

from backroom.local.client import Client, Refused
from backroom.local.project import PIPELINES
from backroom.local.stack import logs, template
from backroom.local.stack.cache import Redis
from backroom.local.stack.engine import Engine, ForkServer
from backroom.local.stack.folder import Folder, write
from backroom.local.stack.names import FILES_BUCKET
from backroom.local.stack.postgres import Postgres
from backroom.local.stack.service import listen
from backroom.local.terminal import progress


class Stack:
    """`with Stack(...) as stack:` runs one. Leaving the block, or dying, ends all its processes."""

    def __init__(
        self, data: Path, port: int = 0, pipelines: Collection[str] = PIPELINES, source: template.Template | None = None
    ) -> None:
        self.folder = Folder(data)
        self._port = port
        self._pipelines = pipelines
        self._source = source or template.load()
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as started:
            self._start(started)
            self._exit = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def catch_up(self) -> None:
        """Fire every schedule now. ministack would first wait a minute, and a restart has lost its queues."""
        tick = {"time": datetime.now(UTC).isoformat(), "after_outage": True}
        deployed = [name for name in template.scheduled(self._source) if name in self.cloud.resources]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: self.cloud.invoke(name, tick), deployed))

    def publish(self) -> None:
        """Let client commands find this stack."""
        write(self.folder.variables, self.cloud.variables(template.functions(self._source)))
        write(self.folder.engine, asdict(self.cloud))
        write(self.folder.client, {"url": self.client.url, "key": self.client.key})

    def watch(self) -> NoReturn:
        """Start a store again if it dies. The engine's death ends the stack."""
        while True:
            time.sleep(0.5)
            logs.trim(self.folder.log)
            for service in (self.engine, self.forks):
                if service.has_died:
                    raise service.failure("stopped")
            for store in (self.postgres, self.redis):
                if store.has_died:
                    progress.print(f"{store.name} stopped; starting it again", style="yellow")
                    store.stop()
                    store.start()
                    store.await_ready()

    def _start(self, started: ExitStack) -> None:
        folder = self.folder
        folder.acquire()
        started.callback(folder.release)
        logs.trim(folder.log)
        folder.log.touch(mode=0o600)
        self.log_start = folder.log.stat().st_size
        (folder.path / "s3").mkdir(mode=0o700, exist_ok=True)
        # Not in the data folder or TMPDIR: Unix sockets go below it, and their paths must be short.
        scratch = Path(tempfile.mkdtemp(prefix="backroom-", dir="/tmp" if os.access("/tmp", os.W_OK) else None))
        folder.note_scratch(scratch)

        self.postgres, self.redis = Postgres(folder), Redis(folder, scratch)
        self.engine, self.forks = Engine(folder), ForkServer(folder)
        # Stopped last to first. The functions go before ministack, while their engines can still be found as theirs.
        for service in (self.postgres, self.redis, self.engine, self.forks):
            started.callback(service.stop)
        with listen(self._port) as front:
            url = f"http://127.0.0.1:{front.getsockname()[1]}"
            self.cloud = self.engine.start(scratch, front)
        self.forks.start(scratch)
        if set(self._pipelines) != {"composition"} and shutil.which("redis-server"):
            self.redis.start()
        self.postgres.start()
        try:
            self._deploy(url)
        except BotoCoreError as error:
            raise self.engine.failure("did not start") from error
        self.postgres.await_ready()
        if self.redis.process:
            self.redis.await_ready()
        self.client = self._sign_in(url)
        started.callback(self.client.close)

    def _deploy(self, url: str) -> None:
        cloud, secrets = self.cloud, self.folder.secrets()
        cloud.make_buckets()
        parameters = {
            **{name.capitalize(): str(name in self._pipelines).lower() for name in PIPELINES},
            "DatabaseSecretArn": cloud.add_secret("database", json.dumps(self.postgres.login)),
            "CacheSecretArn": cloud.add_secret("cache", self.redis.url),
            "StackSecretArn": cloud.add_secret("stack", secrets["stack"]),
            "AdminKeySecretArn": cloud.add_secret("admin_key", secrets["admin_key"]),
            "FilesBucketName": FILES_BUCKET,
            "FilesEndpoint": url,
            "PublicUrl": url,
        }
        cloud.deploy(template.localise(self._source, cloud.upload), parameters)

    def _sign_in(self, url: str) -> Client:
        """Migrate, and return a client with the admin key. One that has been revoked is replaced."""
        self.cloud.invoke("Migrator", {})
        client = Client(url, self.folder.secrets()["admin_key"])
        try:
            client.get("/v1/keys")
        except Refused as refusal:
            client.close()
            if refusal.status != 401:
                raise
            self.folder.renew_admin_key()
            key = self.folder.secrets()["admin_key"]
            self.cloud.client("secretsmanager").put_secret_value(SecretId="admin_key", SecretString=key)
            self.cloud.invoke("Migrator", {})
            return Client(url, key)
        return client
