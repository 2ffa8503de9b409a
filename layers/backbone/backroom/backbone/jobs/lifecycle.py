"""What happens to a job outside its worker: submit, dispatch, finish, sweep, retry and erase."""

from collections.abc import Iterable, Sequence
from typing import Any

from backroom.backbone import crypto, files, outbox, sources, trash
from backroom.backbone import database as db
from backroom.backbone.errors import Outage
from backroom.backbone.jobs import attempts, machine, rules, store
from backroom.backbone.jobs.kinds import Job, JobKind
from backroom.backbone.jobs.rules import Remedy
from backroom.backbone.logs import logger
from backroom.backbone.models import Error, Priority


def submit(
    kind: JobKind,
    job_id: str,
    request: dict[str, Any],
    *,
    engines: Sequence[str],
    inputs: Iterable[str] = (),
    metadata: dict[str, Any] | None = None,
    priority: Priority = "normal",
    secret: str | None = None,
    group_id: str | None = None,
    derived_from: str | None = None,
) -> None:
    """Store a pending job; `dispatch` once that has committed.

    `secret` is kept, encrypted, until the job ends. If the source `derived_from` is another job's result, this job is
    erased together with that one.
    """
    with db.transaction():
        store.add(
            id=job_id,
            kind=kind.name,
            group_id=group_id,
            derived_from=derived_from,
            priority=priority,
            metadata=metadata or {},
            engines=list(engines),
            request=request,
            secret=crypto.seal(secret) if secret else None,
            correlation_id=logger.get_correlation_id(),
        )
        files.hold(job_id, sources.file_ids(inputs))


def dispatch(kind: JobKind) -> int:
    """Start the waiting jobs that have a slot. It may fail unseen: the work is stored, and the sweep dispatches."""
    try:
        with db.transaction():
            db.lock(f"dispatch {kind.name}")
            settings = kind.settings.current()
            if settings.paused:
                return 0
            chosen = rules.admit(settings.concurrency, *store.queue(kind.name, settings.concurrency))
            tickets = store.admit(chosen) if chosen else []
    except Outage:
        logger.exception("dispatch is left to the sweep")
        return 0
    for ticket in tickets:
        machine.start(ticket)
    return len(tickets)


def finish(kind: JobKind, job_id: str, generation: int, error: Error | None = None) -> None:
    """Fail the job, unless it has its result or has moved on to another generation."""
    with db.transaction():
        if not store.lock_unfinished(job_id, generation):
            return
        attempts.end_silent(job_id, interrupted=error is not None)
        made = attempts.of([job_id])[job_id]
        failures = [(a.engine, a.outcome, a.error) for a in made if a.error and a.generation == generation]
        error = error or rules.verdict(failures)
        kind.announce(store.fail(job_id, error))
    logger.warning("job failed", job=job_id, code=error.code)


def sweep(kind: JobKind, *, outage: bool) -> int:
    """Get each admitted job that lost its execution going again. Returns how many there were."""
    recovered = 0
    for job in store.admitted(kind.name):
        execution = machine.execution(job.job, job.generation)
        remedy = rules.remedy(
            execution, attempted=job.attempted, idle_seconds=job.idle_seconds, restarts=job.restarts, outage=outage
        )
        if remedy is Remedy.LEAVE:
            continue
        recovered += 1
        logger.warning("recovering a job", job=job.job, remedy=remedy.name.lower())
        if remedy is Remedy.START:
            machine.start(job)
        elif remedy is Remedy.GIVE_UP:
            detail = f"the job was restarted {rules.RESTARTS} times and never came to an end"
            finish(kind, job.job, job.generation, Error(code="stalled", detail=detail))
        else:
            _restart(job.job, job.generation, counted=remedy is Remedy.RESTART)
    return recovered


def _restart(job_id: str, generation: int, *, counted: bool) -> None:
    with db.transaction():
        ticket = store.restart(job_id, generation, counted=counted)
        if ticket is None:
            return
        attempts.end_silent(job_id, interrupted=True)
    machine.start(ticket)


def redo(job_id: str, request: dict[str, Any], inputs: Iterable[str]) -> None:
    """Have a job that has ended start from nothing, with this request; `dispatch` once that has committed."""
    with db.transaction():
        trash.add(store.reset(job_id, request, logger.get_correlation_id()))
        _delete(store.children([job_id]))  # they show the old results. The sweep purges their files
        files.hold(job_id, sources.file_ids(inputs))


def group_folder(group_id: str) -> str:
    """For what is made of several jobs' results. It goes when any of them is erased."""
    return f"groups/{group_id}/"


def erase(kind: JobKind, job_ids: Sequence[str]) -> None:
    """Cancel the jobs and delete their requests, results, events and the uploads that nothing else uses."""
    with db.transaction():
        erased, prefixes = _delete(job_ids)
        if kind.settle_group:
            for group_id in sorted({job.group_id for job in erased if job.group_id}):
                kind.settle_group(group_id)
    trash.purge(prefixes)


def _delete(job_ids: Sequence[str]) -> tuple[list[Job], list[str]]:
    """Delete these jobs and all that derive from them. Returns them, and the prefixes that are now in the trash."""
    erased: list[Job] = []
    while job_ids:
        erased += store.delete(job_ids)
        # Read afterwards, as the deletion has waited for any child that was being submitted.
        job_ids = store.children(job_ids)
    if not erased:
        return [], []
    folders = [attempts.folder(job.id) for job in erased]
    folders += {group_folder(job.group_id) for job in erased if job.group_id}
    trash.add(folders)
    uploads = files.release([job.id for job in erased])
    outbox.erase([job.id for job in erased])
    return erased, folders + uploads


def expire(kind: JobKind) -> int:
    days = kind.settings.current().retention_days
    if expired := store.expired(kind.name, days) if days else []:
        erase(kind, expired)
    return len(expired)
