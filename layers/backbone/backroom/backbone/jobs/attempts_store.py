"""The SQL of attempts: the record of each try at a job, and of why it ended."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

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


def begin(job_id: str, fence: int, generation: int, engine: str, seconds: float) -> None:
    db.run(
        db.Prepared(
            """INSERT INTO attempts (job_id, fence, generation, engine, deadline)
               VALUES (:job, :fence, :generation, :engine, now() + make_interval(secs => :seconds))"""
        ),
        job=job_id,
        fence=fence,
        generation=generation,
        engine=engine,
        seconds=seconds,
    )


def end(job_id: str, fence: int, outcome: str, error: Error | None = None) -> None:
    db.run(
        db.Prepared(
            """UPDATE attempts SET outcome = :outcome, error = :error, ended_at = clock_timestamp()
               WHERE job_id = :job AND fence = :fence AND outcome = 'running'"""
        ),
        job=job_id,
        fence=fence,
        outcome=outcome,
        error=error.model_dump() if error else None,
    )


def running(job_id: str) -> dict[int, bool]:
    """Maps the fence of each running attempt to whether that attempt is past its deadline."""
    return db.pairs(
        "SELECT fence, deadline < now() FROM attempts WHERE job_id = :job AND outcome = 'running'", job=job_id
    )


def of_jobs(job_ids: Sequence[str]) -> dict[str, list[AttemptRecord]]:
    found = db.rows(
        db.Prepared(
            """SELECT job_id, engine, outcome, error, generation, started_at,
                      round(1000 * extract(epoch FROM coalesce(ended_at, clock_timestamp()) - started_at)) AS ms
               FROM attempts WHERE job_id = ANY(:ids) ORDER BY fence"""
        ),
        ids=list(job_ids),
    )
    records = defaultdict(list)
    for attempt in found:
        records[attempt.job_id].append(AttemptRecord.from_fields(attempt))
    return records
