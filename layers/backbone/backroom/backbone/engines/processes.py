"""Starts and stops child processes. A child never outlives its parent, and its own children end with it."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

# The child's standard input is a pipe that only the parent holds open. A background shell waits for it to close,
# which happens even after kill -9, and then kills the child's group. `exec` keeps the pid that the parent knows.
_WRAPPER = """
folder=$1; shift
exec 3<&0 </dev/null
( (
    read -r _ <&3; kill -{signal} $$; sleep {grace}
    [ -z "$folder" ] || rm -rf -- "$folder"
    kill -KILL 0
) >/dev/null 2>&1 & )
exec "$@" 3<&-
"""


def start(
    command: Sequence[str],
    stop_signal: signal.Signals = signal.SIGKILL,
    temporary_folder: Path | None = None,
    **options: Any,
) -> subprocess.Popen[bytes]:
    """Start a child.

    If the parent dies, the child gets `stop_signal`, `temporary_folder` is deleted, and the child's group is killed.
    """
    wrapper = _WRAPPER.format(
        signal=stop_signal.name.removeprefix("SIG"), grace=0 if stop_signal == signal.SIGKILL else 2
    )
    wrapped = ["/bin/sh", "-c", wrapper, "wrapper", str(temporary_folder or ""), *command]
    return subprocess.Popen(wrapped, stdin=subprocess.PIPE, start_new_session=True, **options)


def stop(child: subprocess.Popen[bytes], stop_signal: signal.Signals = signal.SIGKILL, grace: float = 10) -> None:
    # List the descendants before the child exits. Some (Chromium, PostgreSQL's backends) leave its process group, so
    # killing the group would miss them.
    family = descendants(child.pid) if child.poll() is None else []
    child.send_signal(stop_signal)
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(grace)
    kill_group(child.pid)
    kill(family)
    await_end(family, grace)
    child.wait()
    if child.stdin:
        child.stdin.close()


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def await_end(processes: Sequence[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not all(map(has_ended, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS raises EPERM if only zombies are left
        os.killpg(leader, signal.SIGKILL)
