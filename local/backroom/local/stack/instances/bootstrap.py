"""What ministack starts as a function's instance. It has the fork server make one, and lives and dies with it."""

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
    line = socket.socket(socket.AF_UNIX)
    line.connect(os.environ["FORK_SERVER"])
    line.sendall(json.dumps(dict(os.environ)).encode() + b"\n")
    pid, scratch = json.loads(line.makefile().readline())
    try:
        # The instance says nothing more, so the line becomes readable only when it has died.
        while os.getppid() == parent and not select.select([line], [], [], 1)[0]:
            pass
    finally:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
