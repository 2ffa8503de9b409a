"""Pure functions that decide which jobs start, how a stuck job is recovered, and which error a failed job shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from backroom.backbone.models import Error

RESTARTS = 5
STALL_SECONDS = 10 * 60
NO_ENGINE = "none"  # the engine of an attempt that ended before one was chosen


def admit(
    limit: int,
    admitted: int,
    normal: Sequence[str],
    low: Sequence[str],
    slow: Sequence[str] = (),
    slow_admitted: int = 0,
) -> list[str]:
    """Choose the waiting jobs that may start, if `limit` may run at once and `admitted` are running already.

    `normal` and `low` hold the waiting job ids of each priority, and `slow` those in the slow queue. Low and slow jobs
    never take the last free slot, unless `limit` is 1. There is one exception: if no slow job is running, one goes
    ahead of all others, so that a steady load cannot starve the slow queue.
    """
    first = slow[:1] if limit > 1 and not slow_admitted else []
    chosen = [*first, *normal][: max(0, limit - admitted)]
    return chosen + [*slow[len(first) :], *low][: max(0, max(1, limit - 1) - admitted - len(chosen))]


@dataclass(frozen=True)
class Execution:
    running: bool
    error: str | None = None


class Recovery(Enum):
    LEAVE = auto()
    START = auto()  # its execution never started
    RESTART_FREE = auto()  # restart without counting against RESTARTS, as the job is not at fault
    RESTART = auto()
    GIVE_UP = auto()


def recovery_for(
    execution: Execution | None, *, attempted: bool, idle_seconds: float, restarts: int, outage: bool = False
) -> Recovery:
    """What the sweep should do with a started job that has not ended. `outage` means the whole stack was down."""
    if execution is None and not attempted:
        return Recovery.START
    if execution and execution.running and idle_seconds < STALL_SECONDS:
        return Recovery.LEAVE
    if (execution and execution.error == "Outage") or (outage and execution is None):
        return Recovery.RESTART_FREE
    return Recovery.RESTART if restarts < RESTARTS else Recovery.GIVE_UP


def final_error(failures: Sequence[tuple[str, str, Error]]) -> Error:
    """A failed job's error, from the (engine, outcome, error) of its failed attempts in order."""
    if not failures:
        return Error(code="worker_unavailable", detail="no worker could be started; its log has the cause")
    _, outcome, last = failures[-1]
    reasons = {engine: error for engine, _, error in failures if engine != NO_ENGINE}
    if outcome == "permanent" or len(reasons) <= 1:
        return last
    detail = "; ".join(f"{engine}: {error.detail}" for engine, error in reasons.items())
    # The first engine is the most capable, so its code says most about the input.
    first = next(iter(reasons.values()))
    return Error(code=first.code, detail=f"every engine failed. {detail}", errors=first.errors)
