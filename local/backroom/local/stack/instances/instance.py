"""A function instance as ministack's process sees it: a socket to a child of the fork server."""

import contextlib
import json
import os
import shutil
import socket
import time
from typing import Any

from backroom.backbone.engines import processes

_START_SECONDS = 120


class Instance:
    """Its process starts at the first invocation, and again after a crash or a timeout."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._process: _Process | None = None

    def invoke(self, event: object, request_id: str, arn: str, seconds: int) -> dict[str, Any]:
        """Returns the handler's `result`, or else an `error` as Lambda would report it."""
        try:
            if self._process and self._process.has_ended():
                # Its process id may have been reused since, so nothing is killed.
                self._process.close()
                self._process = None
            process = self._process = self._process or _Process(self._environment)
            return dict(process.exchange([request_id, arn, time.time() + seconds, event], seconds))
        except TimeoutError:
            error = {"errorType": "Sandbox.Timedout", "errorMessage": f"Task timed out after {seconds}.00 seconds"}
        except OSError:
            error = {"errorType": "Runtime.ExitError", "errorMessage": "Runtime exited before returning a response"}
        if self._process:
            processes.kill_group(self._process.pid)  # also after a crash, for the programs that it had started
        self.stop()
        return {"error": error}

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            if not process.has_ended():
                processes.kill_group(process.pid)
            process.close()


class _Process:
    def __init__(self, environment: dict[str, str]) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._answers = self._socket.makefile("rb", 64 * 1024)
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(self._socket)
            on_failure.enter_context(self._answers)
            self._socket.connect(os.environ["FORK_SERVER"])
            self.pid, self._temporary_folder = self.exchange(environment, _START_SECONDS)
            on_failure.pop_all()

    def exchange(self, message: object, seconds: float) -> Any:
        self._socket.settimeout(seconds)
        self._socket.sendall(json.dumps(message).encode() + b"\n")
        if not (line := self._answers.readline()).endswith(b"\n"):
            raise ConnectionResetError
        return json.loads(line)

    def has_ended(self) -> bool:
        try:
            self._socket.send(b"")  # fails on a Unix socket whose other end is closed
        except OSError:
            return True
        return False

    def close(self) -> None:
        self._answers.close()
        self._socket.close()
        shutil.rmtree(self._temporary_folder, ignore_errors=True)
