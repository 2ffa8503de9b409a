"""The stack's private PostgreSQL."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import pg8000.native

from backroom.backbone.limits import MB
from backroom.local.stack.data.folder import DataFolder
from backroom.local.stack.services.service import Service, free_port
from backroom.local.terminal import Failed

_BIN_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
_FULL_DISK_SECONDS = 20  # how long to wait for a start when the disk is full
_MAX_RESTARTS = 50
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": 200,
    "authentication_timeout": "20s",
    "jit": "off",
    "timezone": "UTC",
    "log_min_messages": "panic",  # error details hold users' data, and the calling function gets them anyway
}


class Login(TypedDict):
    """The JSON of the database's secret, which the functions read."""

    host: str
    port: int
    username: str
    password: str
    dbname: str
    sslmode: str


def find_bin_folder(major: str | None = None) -> Path | None:
    """The folder of PostgreSQL's programs, for this major version or else the newest. Debian keeps it off the PATH."""
    on_path = shutil.which("initdb")
    folders = sorted((found for pattern in _BIN_FOLDERS for found in Path("/").glob(pattern)), reverse=True)
    for folder in [*folders, *([Path(on_path).resolve().parent] if on_path else [])]:
        if (folder / "initdb").exists() and (major is None or _major(folder) == major):
            return folder
    return None


def bin_folder_for(folder: DataFolder) -> Path:
    """The folder of the programs of the PostgreSQL version that wrote this data folder's database."""
    major = (folder.path / "postgres/PG_VERSION").read_text().strip()
    if found := find_bin_folder(major):
        return found
    raise Failed(f"the database in {folder.path} was written by PostgreSQL {major}, which is not installed; install it")


def connect(login: Login) -> pg8000.native.Connection:
    return pg8000.native.Connection(login["username"], login["host"], login["dbname"], login["port"], login["password"])


def _major(folder: Path) -> str:
    output = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
    return output.split()[2].partition(".")[0]


class Postgres(Service):
    name = "PostgreSQL"
    stop_signal = signal.SIGINT

    def __init__(self, folder: DataFolder, password: str) -> None:
        super().__init__(folder)
        self._data = folder.path / "postgres"
        self.login: Login = {
            "host": "127.0.0.1",
            "port": free_port(),
            "username": "backroom",
            "password": password,
            "dbname": "postgres",
            "sslmode": "disable",
        }

    def start(self) -> None:
        if not self._data.exists():
            self._create()
        found = bin_folder_for(self.folder)
        # We hold the folder's lock, so this file is left from a kill -9. Its pid may now belong to another process.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        self.folder.reserve.release()
        wal_megabytes = self.folder.disk.margin() // MB  # the default of 1 GB would fill a small disk
        computed = {"port": self.login["port"], "max_wal_size": wal_megabytes, "min_wal_size": min(80, wal_megabytes)}
        settings = [f"--{name}={value}" for name, value in (_SETTINGS | computed).items()]
        with _as_postgres_user(self._data) as (path, options):
            self.launch([str(found / "postgres"), "-D", path, *settings], **options)

    def await_ready(self) -> None:
        restarts, started = 0, time.monotonic()

        def answers() -> bool:
            nonlocal restarts
            # Start it again if it died: PostgreSQL refuses to start while a killed server's backends are still exiting.
            if self.has_died and restarts < _MAX_RESTARTS:
                restarts += 1
                self.stop()
                self.start()
            try:
                connect(self.login).close()
            except (pg8000.native.Error, OSError):
                if time.monotonic() > started + _FULL_DISK_SECONDS and self.folder.disk.is_full():
                    raise self.failure("did not start") from None
                return False
            return True

        self.wait_until(answers)

    def _create(self) -> None:
        """Run initdb in a draft folder and rename that, so an interrupted first start leaves no broken database."""
        draft = self._data.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "data").mkdir(mode=0o700, parents=True)
        draft.chmod(0o700)
        (draft / "password").write_text(self.login["password"])
        with _as_postgres_user(draft) as (path, options):
            initdb = subprocess.run(
                [
                    f"{find_bin_folder()}/initdb",
                    *(f"--pgdata={path}/data", "--username=backroom", f"--pwfile={path}/password"),
                    *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
                ],
                capture_output=True,
                text=True,
                **options,
            )
        if initdb.returncode:
            raise Failed(f"PostgreSQL could not make its database: {initdb.stderr}")
        (draft / "data").rename(self._data)
        shutil.rmtree(draft)


@contextmanager
def _as_postgres_user(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The path by which PostgreSQL reaches the folder, and the options to start it with.

    PostgreSQL refuses to run as root, and another user cannot enter /root. So it gets a file descriptor of the folder
    and opens that through /proc. No parent folder's permissions need to be loosened.
    """
    options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}}
    if os.geteuid() != 0:
        yield str(folder), options
        return
    if sys.platform != "linux":
        raise Failed("PostgreSQL does not run as root; run backroom without sudo")
    user = pwd.getpwnam("postgres" if any(each.pw_name == "postgres" for each in pwd.getpwall()) else "nobody")
    if folder.stat().st_uid != user.pw_uid:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield (
            f"/proc/self/fd/{handle}",
            options | {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "pass_fds": [handle]},
        )
    finally:
        os.close(handle)
