"""The engine process's end of the socket to its supervisor. Each request and each reply is one line of JSON.

Only the standard library is used, because LibreOffice's engine runs on the system's Python.
"""

from __future__ import annotations

import json
import os
import socket
import traceback
from collections.abc import Callable
from typing import Any, Protocol

from backroom.backbone.errors import EngineFailed, Permanent


class Engine(Protocol):
    def check(self) -> None:
        """Raise unless the program behind the engine works."""

    def run(self, request: dict[str, Any]) -> dict[str, Any]: ...


def serve(start: Callable[[], Engine]) -> None:
    """Start the engine, and answer the supervisor's requests until the socket closes.

    `EngineFailed` and `Permanent` are sent back as replies. Any other error ends the process, because the engine's
    state is then unknown.
    """
    # The supervisor passes the socket as stdout. Point stdout at stderr, so that a stray print cannot corrupt a reply.
    channel = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    try:
        engine = start()
        for line in channel.makefile("rb"):
            channel.sendall(json.dumps(_answer(engine, json.loads(line))).encode() + b"\n")
    except Exception:
        traceback.print_exc()
    os._exit(1)


def _answer(engine: Engine, request: dict[str, Any]) -> dict[str, Any]:
    if not request:
        engine.check()
        return {}
    try:
        return engine.run(request)
    except (EngineFailed, Permanent) as fault:
        refusal = {"code": fault.code, "detail": fault.detail, "errors": [vars(error) for error in fault.errors]}
        return {"refusal": refusal | {"permanent": isinstance(fault, Permanent)}}
