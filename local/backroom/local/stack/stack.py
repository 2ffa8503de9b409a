"""The launcher: starts, supervises and stops all the processes of one stack."""

import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn, Self

from botocore.exceptions import BotoCoreError

from backroom.local.client import Client, Refused
from backroom.local.project import PIPELINES, Profile
from backroom.local.stack import logs, template
from backroom.local.stack.data.disk import Disk
from backroom.local.stack.data.folder import DataFolder, FolderInUse, write_json
from backroom.local.stack.names import FILES_BUCKET
from backroom.local.stack.services.emulator import ForkServer, Ministack
from backroom.local.stack.services.postgres import Postgres
from backroom.local.stack.services.redis_server import Redis
from backroom.local.stack.services.service import Service, listen
from backroom.local.terminal import Failed, progress


class Stack:
    """One local stack, run by `with Stack(...) as stack:`.

    Its processes end with the block, or if this process dies.
    """

    def __init__(
        self,
        data: Path,
        port: int = 0,
        pipelines: Collection[str] = PIPELINES,
        source: template.Template | None = None,
        public_url: str | None = None,
        profile: Profile = "standard",
    ) -> None:
        self.folder = DataFolder(data)
        self._port = port
        self._pipelines = pipelines
        self._public_url = public_url
        self._profile = profile
        self._source = source or template.load()
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as started, self._reporting_a_full_disk():
            self._start(started)
            self._exit = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def catch_up(self) -> None:
        """Run every scheduled function now, to resume the work whose queue messages a restart has lost.

        ministack would wait a minute before its first run.
        """
        tick = {"time": datetime.now(UTC).isoformat(), "after_outage": True}
        deployed = [name for name in template.scheduled(self._source) if name in self.cloud.resources]
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda name: self.cloud.invoke(name, tick), deployed))
        except Failed:
            if not self._full_disk():  # a stack must start even on a full disk, so that files can be deleted
                raise

    def publish(self) -> None:
        """Write the files by which other commands find this stack."""
        with self._reporting_a_full_disk():
            write_json(self.folder.variables, self.cloud.variables(template.functions(self._source)))
            write_json(self.folder.ministack, asdict(self.cloud))
            write_json(self.folder.client, {"url": self.client.url, "key": self.client.key})

    def watch(self) -> NoReturn:
        """Restart any child that dies, and resume the work that its death interrupted."""
        stopped: set[Service] = set()
        while True:
            time.sleep(0.5)
            logs.rotate(self.folder.log)
            self.folder.reserve.adjust()
            for service in (self.postgres, self.redis, self.ministack, self.fork_server):
                if service.has_died and service not in stopped:
                    stopped.add(service)
                    _warn(f"{service.name} stopped; starting it again")
            if not stopped:
                continue
            try:
                self._restart(stopped)
            except (OSError, Failed):
                if not (full := self._full_disk()):
                    raise
                # The children that still run keep answering meanwhile, and report the full disk.
                _warn(f"waiting, because {full.describe()}")
                self.folder.reserve.release()
                while self._full_disk():
                    time.sleep(0.5)
            else:
                stopped.clear()
                threading.Thread(target=self._try_to_catch_up, daemon=True).start()

    def _restart(self, stopped: Collection[Service]) -> None:
        for store in (self.postgres, self.redis):
            if store in stopped:
                store.stop()
                store.start()
                store.await_ready()
        if self.ministack in stopped or self.fork_server in stopped:
            self.fork_server.stop()
            self.ministack.stop()
            self._start_functions()
            self._deploy()
            self.publish()

    @contextmanager
    def _reporting_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except (OSError, Failed) as error:
            if not isinstance(error, FolderInUse) and (full := self._full_disk()):
                raise Failed(f"the stack cannot start: {full.describe()}") from error
            raise

    def _full_disk(self) -> Disk | None:
        disks = [Disk(folder) for folder in (self.folder.path, _temporary_folder()) if folder.is_dir()]
        return next((disk for disk in disks if disk.is_full()), None)

    def _try_to_catch_up(self) -> None:
        with suppress(Failed, BotoCoreError):  # another child has died; its restart will catch up
            self.catch_up()

    def _start(self, started: ExitStack) -> None:
        folder = self.folder
        folder.acquire()
        started.callback(folder.release)
        logs.rotate(folder.log)
        folder.log.touch(mode=0o600)
        self.log_start = folder.log.stat().st_size
        # The scratch folder holds Unix sockets, whose paths must be short. So it is not in the data folder or TMPDIR.
        self._scratch = Path(tempfile.mkdtemp(prefix="backroom-", dir=_temporary_folder()))
        folder.record_scratch(self._scratch)
        # The launcher owns the listening socket, so connections queue up while ministack restarts.
        self._public_socket = started.enter_context(listen(self._port))
        self._url = f"http://127.0.0.1:{self._public_socket.getsockname()[1]}"

        self.postgres, self.redis = Postgres(folder, folder.secrets()["database"]), Redis(folder, self._scratch)
        self.ministack, self.fork_server = Ministack(folder), ForkServer(folder)
        # Services stop in reverse order. The fork server stops first, while the engines are still its descendants and
        # so are stopped with it.
        for service in (self.postgres, self.redis, self.ministack, self.fork_server):
            started.callback(service.stop)
        self._start_functions()
        if self._profile == "standard" and set(self._pipelines) != {"composition"} and shutil.which("redis-server"):
            self.redis.start()
        self.postgres.start()
        self._deploy()
        self.postgres.await_ready()
        if self.redis.process:
            self.redis.await_ready()
        self.client = self._migrate_and_connect(self._url)
        started.callback(self.client.close)
        folder.reserve.adjust()

    def _start_functions(self) -> None:
        self.folder.bucket.prepare()
        for leftover in self._scratch.glob("fn*"):  # the temporary folders of instances that were killed
            shutil.rmtree(leftover, ignore_errors=True)
        self.cloud = self.ministack.start(self._scratch, self._public_socket, self._public_url)
        self.fork_server.start(self._scratch)

    def _deploy(self) -> None:
        self.ministack.await_ready()
        try:
            self._create_stack(self._public_url or self._url)
        except BotoCoreError as error:
            raise self.ministack.failure("did not start") from error

    def _create_stack(self, url: str) -> None:
        cloud, secrets = self.cloud, self.folder.secrets()
        cloud.make_buckets()
        parameters = {
            **{name.capitalize(): str(name in self._pipelines).lower() for name in PIPELINES},
            "Profile": self._profile,
            "DatabaseSecretArn": cloud.add_secret("database", json.dumps(self.postgres.login)),
            "CacheSecretArn": cloud.add_secret("cache", self.redis.url) if self._profile == "standard" else "",
            "StackSecretArn": cloud.add_secret("stack", secrets["stack"]),
            "AdminKeySecretArn": cloud.add_secret("admin_key", secrets["admin_key"]),
            "FilesBucketName": FILES_BUCKET,
            "FilesEndpoint": url,
            "PublicUrl": url,
        }
        cloud.deploy(template.localise(self._source, cloud.upload), parameters)

    def _migrate_and_connect(self, url: str) -> Client:
        """Run the migrations, and return a client with the admin key. If that key was revoked, make a new one."""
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


def _temporary_folder() -> Path:
    return Path("/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir())


def _warn(text: str) -> None:
    with suppress(OSError):  # stderr may be a file on a full disk
        progress.print(text, style="yellow")
