"""Runs an engine in a child process, which is started on first use and then reused.

The process is checked before each reuse, and killed if a request passes its deadline.

An engine is a module that calls `channel.serve`. It gets its own HOME, and inherits no variable except PATH.
"""

import contextlib
import json
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

import backroom
from backroom.backbone import limits
from backroom.backbone.engines import processes
from backroom.backbone.errors import EngineFailed, FieldError, Permanent, Retryable
from backroom.backbone.monitoring.logs import logger

_START_SECONDS = 60
_CHECK_SECONDS = 3


class Supervisor:
    def __init__(
        self,
        name: str,
        module: str,
        python: Callable[[], str] = lambda: sys.executable,
        uses: int = 200,
        megabytes: float = math.inf,
    ) -> None:
        """To limit leaks, the process is replaced after `uses` requests, or once its memory passes `megabytes`."""
        self.name = name
        self._module = module
        self._python = python
        self._uses = uses
        self._megabytes = megabytes
        self._running: _Engine | None = None

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        engine = self._ready()
        engine.used += 1
        try:
            reply = engine.exchange(request, seconds)
        except TimeoutError:
            self.stop()
            raise EngineFailed("timeout", f"{self.name} did not finish within {seconds:g} s") from None
        except OSError:
            self.stop()
            raise Retryable("engine_crashed", f"{self.name} crashed on this input") from None
        if engine.megabytes() > self._megabytes:
            self.stop()
        if refusal := reply.get("refusal"):
            failure = Permanent if refusal["permanent"] else EngineFailed
            raise failure(refusal["code"], refusal["detail"], errors=[FieldError(**each) for each in refusal["errors"]])
        return reply

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def stop(self) -> None:
        if self._running:
            self._running.stop()
            self._running = None

    def _ready(self) -> "_Engine":
        if self._running and self._running.used < self._uses and self._running.is_alive(_CHECK_SECONDS):
            return self._running
        self.stop()
        started = time.monotonic()
        self._running = engine = _Engine([self._python(), "-m", self._module])
        if not engine.is_alive(_START_SECONDS):
            logger.error("an engine did not start", output=engine.output())
            self.stop()
            raise Retryable("engine_unavailable", f"{self.name} did not start; the worker's log has its output")
        logger.info("engine started", ms=round((time.monotonic() - started) * 1000))
        return engine


class _Engine:
    def __init__(self, command: list[str]) -> None:
        self.used = 0
        self._processes: list[psutil.Process] = []
        self._home = Path(tempfile.mkdtemp(prefix="engine-"))
        environment = {
            "HOME": str(self._home),
            "TMPDIR": str(self._home),
            "LANG": "C.UTF-8",
            "PATH": os.environ.get("PATH", os.defpath),
            "PYTHONPATH": os.pathsep.join(str(Path(root).parent) for root in backroom.__path__),
        }
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb")
        with theirs, (self._home / "output").open("wb") as output:
            self._process: subprocess.Popen[bytes] = processes.start(
                command, temporary_folder=self._home, env=environment, cwd=self._home, stdout=theirs, stderr=output
            )

    def exchange(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        self._channel.settimeout(seconds)
        self._channel.sendall(json.dumps(request).encode() + b"\n")
        if not (line := self._replies.readline()):
            raise ConnectionResetError
        return dict(json.loads(line))

    def is_alive(self, seconds: float) -> bool:
        """Whether the engine passes a health check in time. An empty request asks for that check."""
        try:
            self.exchange({}, seconds)
        except OSError:
            return False
        return True

    def megabytes(self) -> float:
        """The memory that the engine's processes use. They are listed only once, because listing them is slow."""
        self._processes = self._processes or [
            psutil.Process(self._process.pid),
            *processes.descendants(self._process.pid),
        ]
        held = 0
        for process in self._processes:
            with contextlib.suppress(psutil.Error):
                held += process.memory_info().rss
        return held / limits.MB

    def output(self) -> str:
        return (self._home / "output").read_text(errors="replace")[-2000:]

    def stop(self) -> None:
        processes.stop(self._process)
        self._replies.close()
        self._channel.close()
        shutil.rmtree(self._home, ignore_errors=True)
