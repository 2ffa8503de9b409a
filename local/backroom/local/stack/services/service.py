"""The base class of the stack's child processes, and the ports that they listen on."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any

from backroom.backbone.engines import processes
from backroom.local.stack.data.folder import DataFolder
from backroom.local.terminal import Failed

_START_SECONDS = 120


class Service:
    name: str
    stop_signal = signal.SIGKILL

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self.process: subprocess.Popen[bytes] | None = None

    def launch(self, command: Sequence[str], **options: Any) -> None:
        # Output goes to a file, because a pipe that nobody reads would block the child.
        with self.folder.log.open("ab") as log:
            self.process = processes.start(command, self.stop_signal, stdout=log, stderr=log, **options)
        self.folder.record_child(self.name, self.process.pid)

    @property
    def has_died(self) -> bool:
        return self.process is not None and self.process.poll() is not None

    def wait_until(self, is_ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if self.has_died or time.monotonic() > deadline:
                raise self.failure("did not start")
            time.sleep(0.03)

    def failure(self, what: str) -> Failed:
        last_lines = "\n".join(self.folder.log.read_text(errors="replace").splitlines()[-15:])
        return Failed(f"{self.name} {what}. The end of {self.folder.log}:\n{last_lines}")

    def stop(self) -> None:
        if self.process:
            processes.stop(self.process, self.stop_signal)
            self.process = None


def listen(port: int = 0) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError as error:
        raise Failed(f"port {port} is taken or not allowed; give another --port") from error


def free_port() -> int:
    with listen() as unused:
        return int(unused.getsockname()[1])
