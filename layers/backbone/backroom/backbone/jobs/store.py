"""The SQL of jobs. Each change of state is one conditional statement, so a stale caller changes nothing."""

from collections.abc import Sequence
from datetime import datetime

from backroom.backbone.jobs.kinds import Job
from backroom.backbone.models import Error, JsonObject
from backroom.backbone.monitoring import store as monitoring
from backroom.backbone.monitoring.health import Health
from backroom.backbone.monitoring.metrics import Gauges
from backroom.backbone.stores import database as db
from backroom.backbone.stores import search

_JOB = ", ".join(Job.model_fields)


class ClaimedJob(Job):
    request: JsonObject
    secret: str | None  # encrypted
    slow_host: str | None  # the host that put it in the slow queue


def add(name: str | None, **job: object) -> None:
    sql = """INSERT INTO jobs (id, kind, group_id, priority, metadata, engines, request, secret, correlation_id,
                               name, search_key, parent_id, source_jobs)
             VALUES (:id, :kind, :group_id, :priority, :metadata, :engines, :request, :secret, :correlation_id,
                     :name, :search_key, :bundle_of, (SELECT array_agg(DISTINCT job_id) FROM files
                                                      WHERE id = ANY(:derived_from) AND job_id IS NOT NULL))"""
    db.run(db.Prepared(sql), name=name, search_key=search.key(name), **job)


def get(job_id: str) -> Job | None:
    return db.record(Job, db.Prepared(f"SELECT {_JOB} FROM jobs WHERE id = :id"), id=job_id)


def is_running(job_id: str) -> bool:
    return bool(db.value(db.Prepared("SELECT ended_at IS NULL FROM jobs WHERE id = :id"), id=job_id))


def in_group(group_id: str) -> list[Job]:
    return db.records(Job, db.Prepared(f"SELECT {_JOB} FROM jobs WHERE group_id = :id ORDER BY position"), id=group_id)


def group_is_running(group_id: str) -> bool:
    return bool(
        db.value(db.Prepared("SELECT true FROM jobs WHERE group_id = :id AND ended_at IS NULL LIMIT 1"), id=group_id)
    )


def newest(kinds: Sequence[str], status: str | None, name_part: str, before: int, limit: int) -> list[Job]:
    return db.records(
        Job,
        f"""SELECT {_JOB} FROM jobs WHERE kind = ANY(:kinds) {"AND status = :status" if status else ""}
            {"AND search_key LIKE :pattern" if name_part.strip() else ""}
            AND position < :before ORDER BY position DESC LIMIT :limit""",
        kinds=list(kinds),
        status=status,
        pattern=search.pattern(name_part),
        before=before or db.MAX_POSITION,
        limit=limit,
    )


def count_ended(kind: str, before: datetime) -> int:
    found: int = db.value("SELECT count(*) FROM jobs WHERE kind = :kind AND ended_at < :end", kind=kind, end=before)
    return found


def move_to_slow_queue(job_id: str, fence: int, host: str) -> None:
    db.run(
        """UPDATE jobs SET slow_host = :host, admitted = false, generation = generation + 1, fence = fence + 1
           WHERE id = :id AND fence = :fence AND ended_at IS NULL""",
        id=job_id,
        fence=fence,
        host=host,
    )


def requeue(job_id: str, correlation_id: str | None) -> bool:
    return bool(
        db.value(
            """UPDATE jobs SET status = 'pending', error = NULL, ended_at = NULL, admitted = false, restarts = 0,
                   slow_host = NULL, generation = generation + 1, queued_at = now(), correlation_id = :correlation_id
               WHERE id = :id AND status = 'failed' RETURNING true""",
            id=job_id,
            correlation_id=correlation_id,
        )
    )


def set_secret(job_id: str, encrypted_secret: str | None) -> None:
    db.run("UPDATE jobs SET secret = :secret WHERE id = :id", id=job_id, secret=encrypted_secret)


def reset(job_id: str, request: JsonObject, correlation_id: str | None) -> list[str]:
    """Reset the job to pending, with a new request. Returns the object keys of its old results."""
    db.run(
        """UPDATE jobs SET status = 'pending', request = :request, result = NULL, error = NULL, ended_at = NULL,
               admitted = false, restarts = 0, generation = generation + 1, fence = fence + 1, queued_at = now(),
               slow_host = NULL, correlation_id = :correlation_id WHERE id = :id""",
        id=job_id,
        request=request,
        correlation_id=correlation_id,
    )
    return db.column("DELETE FROM files WHERE job_id = :id RETURNING object_key", id=job_id)


def request_of(job_id: str) -> JsonObject:
    return dict(db.value("SELECT request FROM jobs WHERE id = :id", id=job_id))


def claim(job_id: str, generation: int) -> ClaimedJob | None:
    """Raise the fence for a new attempt. None if the job has ended, is gone, or is in another generation."""
    return db.record(
        ClaimedJob,
        db.Prepared(
            """UPDATE jobs SET fence = fence + 1, status = 'processing', progressed_at = now()
               WHERE id = :id AND generation = :generation AND ended_at IS NULL RETURNING *"""
        ),
        id=job_id,
        generation=generation,
    )


def plan(job_id: str, fence: int, engines: Sequence[str], profile: str) -> bool:
    sql = db.Prepared(
        """WITH job AS (UPDATE jobs SET engines = :engines, profile = :profile
                        WHERE id = :id AND fence = :fence AND ended_at IS NULL RETURNING engines)
           UPDATE attempts SET engine = job.engines[1] FROM job
           WHERE job_id = :id AND fence = :fence RETURNING true"""
    )
    return bool(db.value(sql, id=job_id, fence=fence, engines=list(engines), profile=profile))


def has_another_engine(job_id: str, generation: int, turn: int) -> bool:
    """Whether the job has an engine at index `turn` of its list, and that engine is worth trying.

    False if the last attempt could not fetch a source, because another engine would fail in the same way.
    """
    sql = """SELECT cardinality(engines) > :turn FROM jobs
             WHERE id = :id AND generation = :generation AND ended_at IS NULL AND NOT EXISTS (
                 SELECT FROM attempts WHERE job_id = id AND fence = jobs.fence AND error->>'code' = 'source_unavailable'
             )"""
    return bool(db.value(sql, id=job_id, generation=generation, turn=turn))


def save(job_id: str, fence: int, result: JsonObject) -> bool:
    sql = """UPDATE jobs SET result = :result, progressed_at = now()
             WHERE id = :id AND fence = :fence AND ended_at IS NULL RETURNING true"""
    return bool(db.value(sql, id=job_id, fence=fence, result=result))


def complete(job_id: str, fence: int, result: JsonObject) -> Job | None:
    # A timeout of the state machine does not stop the worker. The fence keeps that late worker from committing.
    sql = f"""UPDATE jobs SET status = 'completed', result = :result, secret = NULL, ended_at = clock_timestamp()
              WHERE id = :id AND fence = :fence AND ended_at IS NULL RETURNING {_JOB}"""
    return db.record(Job, db.Prepared(sql), id=job_id, fence=fence, result=result)


def lock_unfinished(job_id: str, generation: int) -> bool:
    sql = "SELECT true FROM jobs WHERE id = :id AND generation = :generation AND ended_at IS NULL FOR UPDATE"
    return bool(db.value(sql, id=job_id, generation=generation))


def fail(job_id: str, error: Error) -> Job:
    """Mark the job as failed. The caller must have locked it with `lock_unfinished`."""
    (failed,) = db.records(
        Job,
        f"""UPDATE jobs SET status = 'failed', error = :error, secret = NULL, ended_at = clock_timestamp()
            WHERE id = :id RETURNING {_JOB}""",
        id=job_id,
        error=error.model_dump(),
    )
    return failed


def delete(job_ids: Sequence[str]) -> list[Job]:
    return db.records(Job, f"DELETE FROM jobs WHERE id = ANY(:ids) RETURNING {_JOB}", ids=list(job_ids))


def groups_of(job_ids: Sequence[str]) -> list[str]:
    sql = "SELECT DISTINCT group_id FROM jobs WHERE id = ANY(:ids) AND group_id IS NOT NULL ORDER BY group_id"
    return db.column(sql, ids=list(job_ids))


def bundles_of(group_ids: Sequence[str]) -> list[str]:
    """The ids of the jobs that bundle these groups' results. Such a job has the group's id as its `parent_id`."""
    return db.column("SELECT id FROM jobs WHERE parent_id = ANY(:ids) ORDER BY position", ids=list(group_ids))


def lock_with_derived(job_ids: Sequence[str]) -> list[str]:
    """Lock these jobs and all that derive from them, oldest first. Returns their ids."""
    return db.column(
        """WITH RECURSIVE family AS (SELECT id FROM jobs WHERE id = ANY(:ids)
                                     UNION SELECT jobs.id FROM jobs JOIN family ON source_jobs @> ARRAY[family.id])
           SELECT id FROM jobs WHERE id = ANY(ARRAY(SELECT id FROM family)) ORDER BY position FOR UPDATE""",
        ids=list(job_ids),
    )


def expired(kind: str, days: int) -> list[str]:
    """The ids of jobs that ended over `days` ago and whose results nothing needs. A group expires only as a whole."""
    return db.column(
        """WITH RECURSIVE kept AS (
               SELECT jobs.id, jobs.group_id, jobs.source_jobs FROM file_uses JOIN files ON files.id = file_id
               JOIN jobs ON jobs.id = files.job_id LEFT JOIN jobs user_job ON user_job.id = holder
               WHERE needed AND user_job.ended_at IS NULL
               UNION SELECT jobs.id, jobs.group_id, jobs.source_jobs FROM jobs
               JOIN kept ON jobs.id = ANY(kept.source_jobs)
           ), oldest AS (
               SELECT id, group_id FROM jobs WHERE kind = :kind AND ended_at < now() - make_interval(days => :days)
               AND NOT EXISTS (SELECT FROM kept WHERE kept.id = jobs.id)
               AND NOT EXISTS (SELECT FROM kept WHERE kept.group_id = jobs.group_id)
               AND NOT EXISTS (SELECT FROM jobs other WHERE other.group_id = jobs.group_id
                               AND coalesce(other.ended_at, now()) >= now() - make_interval(days => :days))
               ORDER BY position LIMIT 500
           )
           SELECT id FROM oldest UNION SELECT id FROM jobs WHERE group_id IN (SELECT group_id FROM oldest)""",
        kind=kind,
        days=days,
    )


def health(kind: str) -> Health:
    recent = "FROM jobs WHERE kind = :kind AND ended_at > now() - interval '1 day'"
    ((backlog, workers, p95),) = db.rows(
        f"""SELECT (SELECT count(*) FROM jobs WHERE kind = :kind AND NOT admitted),
                   (SELECT count(*) FROM jobs WHERE kind = :kind AND admitted AND ended_at IS NULL),
                   (SELECT round(1000 * extract(epoch FROM
                        percentile_disc(0.95) WITHIN GROUP (ORDER BY ended_at - queued_at)))
                    {recent} AND status = 'completed')""",
        kind=kind,
    )
    failures = db.pairs(f"SELECT error->>'code', count(*) {recent} AND status = 'failed' GROUP BY 1", kind=kind)
    ended = monitoring.hours(f"SELECT ended_at, status = 'completed' AS completed {recent}", kind=kind)
    return Health(backlog=backlog, workers=workers, p95_ms=p95, failures=failures, hours=ended)


def gauges(kind: str) -> Gauges:
    # A UNION of two queries, so that each can use a partial index. One query would read every job that ever ended.
    part = "SELECT queued_at AS since, ended_at, status FROM jobs WHERE kind = :kind AND"
    return monitoring.gauges(f"{part} NOT admitted UNION ALL {part} admitted", kind=kind)
