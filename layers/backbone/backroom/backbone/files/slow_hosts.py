"""Keeps a host that answers slowly, or never, from holding the workers that everybody shares.

Work first runs inside `impatient()`, where an outbound call that stalls for a few seconds raises `TooSlow`. A job then
moves to a separate slow queue, and is tried again with the full time limits. A preview just fails.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from backroom.backbone import limits
from backroom.backbone.files import store

# A host that has stalled this many unfinished jobs gets a shorter limit, because many more may be waiting to call it.
_MANY_JOBS, _SECONDS_AFTER_MANY_JOBS = 8, 1
_impatient = ContextVar("impatient", default=False)


@contextmanager
def impatient(on: bool = True) -> Iterator[None]:
    token = _impatient.set(on)
    try:
        yield
    finally:
        _impatient.reset(token)


def patience(address: str) -> float | None:
    """The seconds for which a call to this host may stall. None outside `impatient()`."""
    if not _impatient.get():
        return None
    has_stalled_many = store.jobs_waiting_for(address, _MANY_JOBS) == _MANY_JOBS
    return _SECONDS_AFTER_MANY_JOBS if has_stalled_many else limits.STALL_SECONDS
