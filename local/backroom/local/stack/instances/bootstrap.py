"""The program that ministack runs as a function instance.

It is only a stand-in: it asks the fork server for the real instance, and each of the two exits when the other does.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import sys


def main() -> None:
    parent = os.getppid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["FORK_SERVER"])
    connection.sendall(json.dumps(dict(os.environ)).encode() + b"\n")
    pid, scratch = json.loads(connection.makefile().readline())
    try:
        # The instance sends nothing more, so the socket becomes readable only when the instance has died.
        while os.getppid() == parent and not select.select([connection], [], [], 1)[0]:
            pass
    finally:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
