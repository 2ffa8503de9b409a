"""Imports the libraries once and forks each function instance, which then starts in a fraction of the time."""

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

# No client and no thread may be made by importing these.
_PRELOADED = (
    "backroom.operations.api.routes",
    "backroom.operations.deliveries",
    "sqlalchemy.dialects.postgresql",
    "pg8000",
)
_SERVICES = ("dynamodb", "events", "s3", "secretsmanager", "sqs", "stepfunctions")


def main(requests: socket.socket) -> None:
    for module in _PRELOADED:
        importlib.import_module(module)
    session = botocore.session.Session()
    loader = session.get_component("data_loader")
    for service in _SERVICES:
        session.get_service_model(service)
        loader.load_service_model(service, "endpoint-rule-set-1", api_version=None)
    loader.load_data_with_path("endpoints")
    boto3.setup_default_session(botocore_session=session)
    gc.freeze()  # or the collector would touch, and so copy, every shared page
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        line, _ = requests.accept()
        if os.fork() == 0:
            requests.close()
            try:
                _become_instance(line)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        line.close()


def _become_instance(line: socket.socket) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    environment = json.loads(line.makefile().readline())
    # As on Lambda, each instance has a temporary folder of its own, and no other place to write.
    tempfile.tempdir = tempfile.mkdtemp(prefix="fn")
    os.environ.clear()
    os.environ.update(environment, TMPDIR=tempfile.tempdir)
    sys.path += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    line.sendall(json.dumps([os.getpid(), tempfile.tempdir]).encode() + b"\n")
    threading.Thread(target=_die_with, args=[line], daemon=True).start()
    runtime_client.serve()


def _die_with(line: socket.socket) -> None:
    try:
        line.recv(1)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
