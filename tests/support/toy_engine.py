"""An engine process that misbehaves on request."""

import os
import subprocess
import sys
import time
from pathlib import Path

from backroom.backbone.engines.channel import serve
from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent


class Toy:
    def __init__(self):
        self.program = subprocess.Popen(["sleep", "600"])

    def check(self):
        assert self.program.poll() is None

    def run(self, request):
        if request["do"] == "crash":
            os._exit(1)
        if request["do"] == "hang":
            time.sleep(600)
        if request["do"] == "refuse":
            raise (Permanent if request["permanent"] else EngineFailed)("not_this", "the toy will not")
        print("stray output does not reach the channel", flush=True)
        return {"pid": os.getpid(), "program": self.program.pid, "environment": dict(os.environ)}


def supervisor(folder, **options):
    python = Path(folder) / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{Path(__file__).parents[1]}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return Supervisor("toy", "support.toy_engine", lambda: str(python), **options)


if __name__ == "__main__":
    serve(Toy)
