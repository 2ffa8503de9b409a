"""The data folder: its lock, its secrets, and running.json, which lists the processes of the stack that holds it."""

import contextlib
import fcntl
import json
import os
import secrets
import shutil
import signal
from pathlib import Path

import psutil

from backroom.backbone.engines import processes
from backroom.backbone.models import JsonObject
from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.data.disk import Disk, Reserve
from backroom.local.terminal import Failed

# The names that a stack writes. A folder that has one of them but no `lock` file is not ours, and is refused.
_OWN_FILES = (
    "client.json",
    "engine.json",
    "running.json",
    "sam-env.json",
    "secrets.json",
    "stack.log",
    "postgres",
    "s3",
)


class FolderInUse(Failed):
    """Another stack holds the folder."""


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        # The API's URL and the admin key, for other commands.
        self.client = self.path / "client.json"
        # How to reach ministack, the AWS emulator: the fields of `Cloud`. "Engine" here does not mean a job's engine.
        self.ministack = self.path / "engine.json"
        # Each function's environment variables, for `sam local invoke --env-vars`.
        self.variables = self.path / "sam-env.json"
        self.log = self.path / "stack.log"
        self.bucket = Bucket(self.path / "s3")
        self.disk, self.reserve = Disk(self.path), Reserve(self.path)
        self._secrets = self.path / "secrets.json"
        self._running = self.path / "running.json"
        self._lock: int | None = None

    def acquire(self) -> None:
        """Lock the folder for this process, and clean up after a stack that was killed."""
        foreign = [name for name in _OWN_FILES if (self.path / name).exists()]
        if foreign and not (self.path / "lock").exists():
            raise Failed(f"{self.path} is not a stack's folder, and has a {foreign[0]} of its own; give another --data")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = os.open(self.path / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise Failed(f"{self.path} cannot be a data folder: {error.strerror}") from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise FolderInUse(f"a stack is already running on {self.path}; stop it, or give another --data") from None
        self._lock = lock
        self._clean_up()
        self.reserve.release()
        write_json(self._running, {"owner": _identity(os.getpid()), "children": {}})

    def is_held(self) -> bool:
        """Whether the stack that last took this folder is still alive."""
        return _find_process(*read_json(self._running).get("owner", (0, 0))) is not None

    def release(self) -> None:
        if self._lock is not None:
            self._clean_up()
            os.close(self._lock)
            self._lock = None

    def secrets(self) -> dict[str, str]:
        if not self._secrets.exists():
            if (self.path / "postgres").exists():
                raise Failed(f"{self._secrets} is gone, and the database cannot be opened without it; restore it")
            write_json(self._secrets, {"database": secrets.token_hex(), "stack": secrets.token_hex()})
            self.renew_admin_key()
        return dict(read_json(self._secrets))

    def has_data(self) -> bool:
        return self._secrets.exists() or (self.path / "postgres").exists()

    def restore_secrets(self, saved: dict[str, str]) -> None:
        write_json(self._secrets, saved)

    def renew_admin_key(self) -> None:
        write_json(self._secrets, read_json(self._secrets) | {"admin_key": f"bk_{secrets.token_hex()}"})

    def record_scratch(self, scratch: Path) -> None:
        write_json(self._running, read_json(self._running) | {"scratch": str(scratch)})

    def record_child(self, name: str, pid: int) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            running = read_json(self._running)
            running["children"][name] = _identity(pid)
            write_json(self._running, running)

    def _clean_up(self) -> None:
        """Stop the processes that running.json lists, and delete the files that exist only while a stack runs."""
        running = read_json(self._running)
        for pid, started in running.get("children", {}).values():
            with contextlib.suppress(psutil.Error):
                if child := _find_process(pid, started):
                    descendants = processes.descendants(pid)
                    child.send_signal(signal.SIGINT)
                    processes.await_end([child], 3)
                    processes.kill([child, *descendants])
                    processes.await_end([child, *descendants], 3)
        if "scratch" in running:
            shutil.rmtree(running["scratch"], ignore_errors=True)
        for file in (self.client, self.ministack, self.variables, self._running):
            file.unlink(missing_ok=True)


def _identity(pid: int) -> tuple[int, float]:
    """Identifies a process by its pid and start time, since pids are reused.

    The time counts from boot, so that changing the clock does not affect it.
    """
    return pid, round(psutil.Process(pid).create_time() - psutil.boot_time(), 2)


def _find_process(pid: int, started: float) -> psutil.Process | None:
    with contextlib.suppress(psutil.Error):
        if pid and _identity(pid) == (pid, started) and not processes.has_ended(process := psutil.Process(pid)):
            return process
    return None


def read_json(path: Path) -> JsonObject:
    """The file's JSON object, or an empty dict if the file does not exist."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}


def write_json(path: Path, content: JsonObject) -> None:
    """Write atomically, to a file that only its owner can read."""
    draft = path.with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(content, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
