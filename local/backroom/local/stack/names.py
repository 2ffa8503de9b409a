"""The names that the launcher and the engine process agree on."""

import os

STACK = "backroom"
REGION = "us-east-1"
API_ID = "local"
FILES_BUCKET = "backroom-files"
CODE_BUCKET = "backroom-code"
# ministack calls every peer 127.0.0.1, so the front port passes the real one to the runtime client in this.
PEER_HEADER = "x-backroom-peer"
# The User-Agent of our runtime client, which makes one connection in its life.
RUNTIME_AGENT = "backroom-runtime"
# The most instances of a function that keeps a core busy, where no setting bounds them.
CPU_BOUND_INSTANCES = max(4, os.cpu_count() or 1)


def object_key(path: str) -> str | None:
    return path.removeprefix(f"/{FILES_BUCKET}/") if path.startswith(f"/{FILES_BUCKET}/") else None
