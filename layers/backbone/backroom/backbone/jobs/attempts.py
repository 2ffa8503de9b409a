"""The record of each attempt, and of why it ended."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from backroom.backbone.files import trash
from backroom.backbone.models import Error, Model
from backroom.backbone.stores import database as db

Outcome = Literal[
    "running", "completed", "more", "retryable", "engine_failed", "permanent", "crashed", "timeout", "interrupted"
]


class AttemptRecord(Model):
    engine: str
    outcome: Outcome
    ms: int
    error: Error | None
    generation: int
    started_at: datetime


def folder(job_id: str, fence: int | None = None) -> str:
    """Where a job, or one attempt at it, writes. The fence keeps a late worker off its successor's files."""
    return f"jobs/{job_id}/" if fence is None else f"jobs/{job_id}/{fence}/"


def begin(job_id: str, fence: int, generation: int, engine: str, seconds: float) -> None:
    db.run(
        """INSERT INTO attempts (job_id, fence, generation, engine, deadline)
           VALUES (:job, :fence, :generation, :engine, now() + make_interval(secs => :seconds))""",
        job=job_id,
        fence=fence,
        generation=generation,
        engine=engine,
        seconds=seconds,
    )


def end(job_id: str, fence: int, outcome: str, error: Error | None = None) -> None:
    db.run(
        """UPDATE attempts SET outcome = :outcome, error = :error, ended_at = clock_timestamp()
           WHERE job_id = :job AND fence = :fence AND outcome = 'running'""",
        job=job_id,
        fence=fence,
        outcome=outcome,
        error=error.model_dump() if error else None,
    )


def end_silent(job_id: str, *, interrupted: bool = False) -> None:
    """A worker that died recorded nothing, so whoever takes the job next does it."""
    silent = db.rows(
        "SELECT fence, deadline < now() AS late FROM attempts WHERE job_id = :job AND outcome = 'running'", job=job_id
    )
    for fence, late in silent:
        if interrupted:
            end(job_id, fence, "interrupted", Error(code="interrupted", detail="the stack lost this attempt"))
        elif late:
            end(job_id, fence, "timeout", Error(code="timeout", detail="the worker ran out of time"))
        else:
            end(job_id, fence, "crashed", Error(code="worker_crashed", detail="the worker crashed on this input"))
        trash.add([folder(job_id, fence)])


def of(job_ids: Sequence[str]) -> dict[str, list[AttemptRecord]]:
    found = db.rows(
        """SELECT job_id, engine, outcome, error, generation, started_at,
                  round(1000 * extract(epoch FROM coalesce(ended_at, clock_timestamp()) - started_at)) AS ms
           FROM attempts WHERE job_id = ANY(:ids) ORDER BY fence""",
        ids=list(job_ids),
    )
    records = defaultdict(list)
    for attempt in found:
        records[attempt.job_id].append(AttemptRecord.model_validate(attempt._asdict(), extra="ignore"))
    return records
