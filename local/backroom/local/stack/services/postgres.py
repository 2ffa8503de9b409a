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
from typing import Any

import pg8000.native

from backroom.backbone.limits import MB
from backroom.local.stack.data.folder import DataFolder
from backroom.local.stack.services.service import Service, free_port
from backroom.local.terminal import Failed

_HOMES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
_FULL_DISK_SECONDS = 5  # to wait for a start on a full disk
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": 200,
    "authentication_timeout": "20s",
    "jit": "off",
    "timezone": "UTC",
    "log_min_messages": "panic",  # errors reach the function that caused them, and their details hold users' data
}


def find_bin_folder(major: str | None = None) -> Path | None:
    """The folder of the newest server, or of the one that wrote a database. Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    folders = sorted((found for home in _HOMES for found in Path("/").glob(home)), reverse=True)
    for folder in [*folders, *([Path(on_path).resolve().parent] if on_path else [])]:
        if (folder / "initdb").exists() and (major is None or _major(folder) == major):
            return folder
    return None


def bin_folder_for(folder: DataFolder) -> Path:
    major = (folder.path / "postgres/PG_VERSION").read_text().strip()
    if found := find_bin_folder(major):
        return found
    raise Failed(f"the database in {folder.path} was written by PostgreSQL {major}, which is not installed; install it")


def connect(login: dict[str, Any]) -> pg8000.native.Connection:
    return pg8000.native.Connection(login["username"], login["host"], login["dbname"], login["port"], login["password"])


def _major(folder: Path) -> str:
    said = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
    return said.split()[2].partition(".")[0]


class Postgres(Service):
    name = "PostgreSQL"
    farewell = signal.SIGINT

    def __init__(self, folder: DataFolder, password: str) -> None:
        super().__init__(folder)
        self._home = folder.path / "postgres"
        self.login = {
            "host": "127.0.0.1",
            "port": free_port(),
            "username": "backroom",
            "password": password,
            "dbname": "postgres",
            "sslmode": "disable",
        }

    def start(self) -> None:
        if not self._home.exists():
            self._create()
        found = bin_folder_for(self.folder)
        # The folder's lock is ours, so this is left from a kill -9, and its pid may be another process's by now.
        (self._home / "postmaster.pid").unlink(missing_ok=True)
        self.folder.reserve.release()
        log_megabytes = self.folder.disk.margin() // MB  # the default of 1 GB would fill a small disk
        own = {"port": self.login["port"], "max_wal_size": log_megabytes, "min_wal_size": min(80, log_megabytes)}
        settings = [f"--{name}={value}" for name, value in (_SETTINGS | own).items()]
        with _as_its_user(self._home) as (path, options):
            self.launch([str(found / "postgres"), "-D", path, *settings], **options)

    def await_ready(self) -> None:
        restarts, started = iter(range(50)), time.monotonic()

        def answers() -> bool:
            # It refuses to start while the backends of a killed server are still on their way out.
            if self.has_died and next(restarts, None) is not None:
                self.stop()
                self.start()
            try:
                connect(self.login).close()
            except (pg8000.native.Error, OSError):
                if time.monotonic() > started + _FULL_DISK_SECONDS and self.folder.disk.is_full():
                    raise self.failure("did not start") from None
                return False
            return True

        self.await_true(answers)

    def _create(self) -> None:
        """Made aside and then renamed, so that an interrupted first start leaves nothing half made."""
        draft = self._home.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "data").mkdir(mode=0o700, parents=True)
        draft.chmod(0o700)
        (draft / "password").write_text(str(self.login["password"]))
        with _as_its_user(draft) as (path, options):
            made = subprocess.run(
                [
                    f"{find_bin_folder()}/initdb",
                    *(f"--pgdata={path}/data", "--username=backroom", f"--pwfile={path}/password"),
                    *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
                ],
                capture_output=True,
                text=True,
                **options,
            )
        if made.returncode:
            raise Failed(f"PostgreSQL could not make its database: {made.stderr}")
        (draft / "data").rename(self._home)
        shutil.rmtree(draft)


@contextmanager
def _as_its_user(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The path by which PostgreSQL reaches the folder, and the options to start it with.

    It refuses to run as root, and another user cannot pass through /root. So it is handed the open folder,
    which it reaches through /proc without any parent's permissions being loosened.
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
