"""Forks each function instance from a process that has imported its code.

An instance then starts much faster than a new Python would, and all instances share the memory that the code takes.
Importing a function's code must not create a client or a thread, since neither survives a fork.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import boto3

from backroom.local.stack.cloud import isolated_session
from backroom.local.stack.instances import runtime
from backroom.local.stack.names import REGION

_PRELOADED = ("backroom.operations.api.routes", "backroom.operations.deliveries")
_SERVICES = ("dynamodb", "events", "lambda", "s3", "secretsmanager", "sqs", "stepfunctions")
_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
# A handler's module may tune the garbage collector, which must not affect other functions.
_DEFAULT_GC_THRESHOLD = gc.get_threshold()
_gc_thresholds: dict[str, tuple[int, int, int]] = {}


def main(listener: socket.socket) -> None:
    for module in _PRELOADED:
        importlib.import_module(module)
    # These clients are never used. Making them loads botocore's code and data, which the instances then share.
    for service in _SERVICES:
        isolated_session().create_client(service, REGION, aws_access_key_id="none", aws_secret_access_key="none")
    boto3.setup_default_session(botocore_session=isolated_session())
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the children
    while True:
        connection, _ = listener.accept()
        with connection:
            if line := connection.makefile("rb").readline():
                _fork(listener, connection, json.loads(line))


def _fork(listener: socket.socket, connection: socket.socket, environment: dict[str, str]) -> None:
    _import_shared(environment)
    gc.freeze()  # otherwise garbage collection in a child would write to every shared page, and so copy it
    if os.fork() == 0:
        listener.close()
        try:
            _run_instance(connection, environment)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)


def _import_shared(environment: dict[str, str]) -> None:
    """Import a function's code before its first fork. It sees the function's variables, but not its keys."""
    module = environment["_HANDLER"].rpartition(".")[0]
    # The migrator runs only once, and its libraries are large.
    is_worth_sharing = module.startswith("backroom.") and not module.endswith(".migrator")
    # On macOS, a process that has loaded the graphics libraries cannot fork safely.
    if module in sys.modules or not is_worth_sharing or sys.platform != "linux":
        return
    os.environ.update({name: value for name, value in environment.items() if name not in _CREDENTIALS})
    with contextlib.suppress(Exception):  # the instance imports it again, and reports the error
        importlib.import_module(module)
    _gc_thresholds[module] = gc.get_threshold()
    gc.set_threshold(*_DEFAULT_GC_THRESHOLD)


def _run_instance(connection: socket.socket, environment: dict[str, str]) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    threading.Thread(target=_exit_when_closed, args=[connection], daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    sys.path += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    module, _, name = os.environ["_HANDLER"].rpartition(".")
    with contextlib.suppress(OSError):  # the name that `top` shows, on Linux
        Path("/proc/self/comm").write_text(module.rpartition(".")[2])
    gc.set_threshold(*_gc_thresholds.get(module, _DEFAULT_GC_THRESHOLD))
    handler = getattr(importlib.import_module(module), name)
    # As on Lambda, each instance has a temporary folder of its own, and no other place to write.
    os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(prefix="fn")
    connection.sendall(json.dumps([os.getpid(), tempfile.tempdir]).encode() + b"\n")
    runtime.serve(connection, handler)


def _exit_when_closed(connection: socket.socket) -> None:
    """End this instance as soon as ministack is gone, even in the middle of an invocation."""
    closed = select.poll()
    closed.register(connection, select.POLLHUP)
    closed.poll()
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
