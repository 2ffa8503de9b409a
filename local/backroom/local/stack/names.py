"""Constants that the launcher, ministack's process and the function instances share."""

import os

STACK = "backroom"
REGION = "us-east-1"
API_ID = "local"
FILES_BUCKET = "backroom-files"
CODE_BUCKET = "backroom-code"
# ministack reports every client as 127.0.0.1. The public port passes the real address on in this header.
PEER_HEADER = "x-backroom-peer"
# The public port offers a function its spool in this header: see server/spool.py.
SPOOL_HEADER = "x-backroom-spool"
# This variable marks a function that runs once a minute or less. Its idle instance is not worth its memory.
SELDOM_USED = "BACKROOM_SELDOM_USED"
# The most instances of a CPU-bound function, where no setting limits them.
CPU_BOUND_INSTANCES = max(4, os.cpu_count() or 1)


def object_key(path: str) -> str | None:
    """The key that a URL's path names in the files bucket, or None for any other path."""
    return path.removeprefix(f"/{FILES_BUCKET}/") if path.startswith(f"/{FILES_BUCKET}/") else None
