"""Long polling: with `?wait=`, a GET answers only when the job or other work has ended, or the time is up."""

import time
from collections.abc import Callable

from backroom.backbone import limits
from backroom.backbone.idle import waking
from backroom.backbone.stores import database as db


def until(has_ended: Callable[[], bool], seconds: float) -> None:
    """Block until `has_ended()` is true, for at most `seconds`.

    Each waiting request holds a function instance and a database connection. So at most `limits.WAITERS` wait at a
    time, and any further one returns at once.
    """
    if not seconds or has_ended():
        return
    started = time.monotonic()
    deadline = min(started + min(seconds, limits.WAIT_SECONDS), waking.long_poll_deadline())
    with db.transaction():
        has_slot = db.acquire_slot("waiting", limits.WAITERS)
        while has_slot and (now := time.monotonic()) < deadline:
            # The pause grows, so that a quick job is noticed soon and a slow one costs few queries.
            time.sleep(min(0.002 + (now - started) / 50, deadline - now))
            if has_ended():
                return
