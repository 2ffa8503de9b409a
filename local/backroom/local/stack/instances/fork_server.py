"""Imports the libraries once and forks each function instance, which then starts much faster than a new Python."""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import threading
import traceback

import boto3
import botocore.session

from backroom.local.stack.instances import runtime_client

# Importing these must not create a client or a thread, since neither survives a fork.
_PRELOADED = (
    "backroom.operations.api.routes",
    "backroom.operations.deliveries",
    "sqlalchemy.dialects.postgresql",
    "pg8000",
)
_SERVICES = ("dynamodb", "events", "s3", "secretsmanager", "sqs", "stepfunctions")


def main(listener: socket.socket) -> None:
    for module in _PRELOADED:
        importlib.import_module(module)
    session = botocore.session.Session()
    loader = session.get_component("data_loader")
    for service in _SERVICES:
        session.get_service_model(service)
        loader.load_service_model(service, "endpoint-rule-set-1", api_version=None)
    loader.load_data_with_path("endpoints")
    boto3.setup_default_session(botocore_session=session)
    gc.freeze()  # otherwise garbage collection in a child would write to every shared page, and so copy it
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the children
    while True:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            try:
                _run_instance(connection)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        connection.close()


def _run_instance(connection: socket.socket) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    environment = json.loads(connection.makefile().readline())
    # As on Lambda, each instance has a temporary folder of its own, and no other place to write.
    tempfile.tempdir = tempfile.mkdtemp(prefix="fn")
    os.environ.clear()
    os.environ.update(environment, TMPDIR=tempfile.tempdir)
    sys.path += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    connection.sendall(json.dumps([os.getpid(), tempfile.tempdir]).encode() + b"\n")
    threading.Thread(target=_exit_when_closed, args=[connection], daemon=True).start()
    runtime_client.serve()


def _exit_when_closed(connection: socket.socket) -> None:
    try:
        connection.recv(1)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
