"""The SQL of the queue: which jobs wait, starting them, and restarting those that were lost.

A job is "admitted" once it has left the queue. Until it ends, it then takes one of its pipeline's `concurrency` slots.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backroom.backbone.stores import database as db

_TICKET = "id AS job, kind, generation, correlation_id"


@dataclass(frozen=True)
class Ticket:
    """The input of one execution of the state machine."""

    job: str
    kind: str
    generation: int
    correlation_id: str | None


@dataclass(frozen=True)
class AdmittedJob(Ticket):
    restarts: int
    idle_seconds: float
    attempted: bool  # whether an attempt has begun in this generation


class Queue(NamedTuple):
    """How many jobs of a kind are running, and the oldest of those that wait."""

    admitted: int
    normal: list[str]
    low: list[str]
    slow: list[str]
    slow_admitted: int


def queue_of(kind: str, limit: int) -> Queue:
    """Read the queue of one kind of job. Jobs that wait for the same slow host may take a third of `limit` at most."""
    waiting = """ARRAY(SELECT id FROM jobs WHERE kind = :kind AND NOT admitted AND slow_host IS NULL AND priority = '{}'
                       ORDER BY queued_at, position LIMIT :limit)"""
    slow = """ARRAY(SELECT id FROM (
                        SELECT id, admitted, position,
                               row_number() OVER (PARTITION BY slow_host ORDER BY admitted DESC, position) AS place
                        FROM jobs WHERE kind = :kind AND slow_host IS NOT NULL AND ended_at IS NULL
                    ) ranked WHERE NOT admitted AND place <= :per_host ORDER BY place, position LIMIT :limit)"""
    (found,) = db.rows(
        db.Prepared(
            f"""SELECT count(*), {waiting.format("normal")}, {waiting.format("low")}, {slow}, count(slow_host)
                FROM jobs WHERE kind = :kind AND admitted AND ended_at IS NULL"""
        ),
        kind=kind,
        limit=limit,
        per_host=max(1, limit // 3),
    )
    return Queue(*found)


def admit(job_ids: Sequence[str]) -> list[Ticket]:
    sql = db.Prepared(
        f"""UPDATE jobs SET admitted = true, progressed_at = now()
            WHERE id IN (SELECT id FROM jobs WHERE id = ANY(:ids) ORDER BY position FOR UPDATE) RETURNING {_TICKET}"""
    )
    return db.records(Ticket, sql, ids=list(job_ids))


def admitted(kind: str) -> list[AdmittedJob]:
    return db.records(
        AdmittedJob,
        f"""SELECT {_TICKET}, restarts, CAST(extract(epoch FROM now() - progressed_at) AS float) AS idle_seconds,
                   EXISTS (SELECT FROM attempts WHERE job_id = id AND generation = jobs.generation) AS attempted
            FROM jobs WHERE kind = :kind AND admitted AND ended_at IS NULL""",
        kind=kind,
    )


def restart(job_id: str, generation: int, *, counted: bool) -> Ticket | None:
    return db.record(
        Ticket,
        f"""UPDATE jobs SET generation = generation + 1, fence = fence + 1, restarts = restarts + :cost,
                progressed_at = now()
            WHERE id = :id AND generation = :generation AND ended_at IS NULL RETURNING {_TICKET}""",
        id=job_id,
        generation=generation,
        cost=int(counted),
    )
