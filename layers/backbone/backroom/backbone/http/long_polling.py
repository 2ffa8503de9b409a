"""`?wait=`: keep a read open until its work has ended."""

import time
from collections.abc import Callable

from backroom.backbone import limits
from backroom.backbone.stores import database as db


def until(has_ended: Callable[[], bool], seconds: float) -> None:
    """Each waiter holds a function instance and a connection, so beyond a few they are answered at once."""
    if not seconds or has_ended():
        return
    started = time.monotonic()
    deadline = started + min(seconds, limits.WAIT_SECONDS)
    with db.transaction():
        has_slot = db.acquire_slot("waiting", limits.WAITERS)
        while has_slot and (now := time.monotonic()) < deadline:
            # The pause grows, so that a quick job is noticed soon and a slow one costs few queries.
            time.sleep(min(0.008 + (now - started) / 100, deadline - now))
            if has_ended():
                return
