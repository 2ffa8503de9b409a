"""What happens to a job outside its worker: submit, dispatch, finish, sweep, retry and erase."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from backroom.backbone.errors import Outage, Problem
from backroom.backbone.events import outbox
from backroom.backbone.files import sources, stored_files, trash
from backroom.backbone.files.store import StoredFile
from backroom.backbone.jobs import attempts, attempts_store, queue_store, rules, state_machine, store
from backroom.backbone.jobs.kinds import AnyJobKind, Job, JobKind, Request, to_stored
from backroom.backbone.jobs.rules import Recovery
from backroom.backbone.models import Error, JsonObject, Priority
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db


def submit(
    kind: JobKind[Request, Any],
    job_id: str,
    request: Request,
    *,
    engines: Sequence[str],
    name: str | None = None,
    metadata: JsonObject | None = None,
    priority: Priority = "normal",
    encrypted_secret: str | None = None,
    group_id: str | None = None,
    derived_from: Sequence[str] = (),
    bundle_of: str | None = None,
) -> None:
    """Store a pending job. Call `dispatch` after the transaction has committed.

    `encrypted_secret` is kept until the job ends. `derived_from` are sources: if one is another job's result, this job
    is erased together with that job. `bundle_of` is the id of a group whose results this job packs: the job is erased
    when any of those results is.
    """
    with db.transaction():
        store.add(
            id=job_id,
            kind=kind.name,
            name=name,
            group_id=group_id,
            derived_from=list(derived_from),
            bundle_of=bundle_of,
            priority=priority,
            metadata=metadata or {},
            engines=list(engines),
            request=to_stored(request),
            secret=encrypted_secret,
            correlation_id=logger.get_correlation_id(),
        )
        if file_ids := sources.file_ids(kind.sources_of(request)):
            stored_files.hold(job_id, file_ids)


def dispatch(kind: AnyJobKind) -> int:
    """Start as many waiting jobs as `concurrency` allows, and return how many. After an outage, the sweep does it."""
    try:
        with db.transaction():
            db.lock(f"dispatch {kind.name}")
            settings = kind.settings.current()
            if settings.paused:
                return 0
            chosen = rules.admit(settings.concurrency, *queue_store.queue_of(kind.name, settings.concurrency))
            tickets = queue_store.admit(chosen) if chosen else []
    except Outage:
        logger.exception("dispatch is left to the sweep")
        return 0
    for ticket in tickets:
        state_machine.start(ticket)
    return len(tickets)


def finish(kind: AnyJobKind, job_id: str, generation: int, error: Error | None = None) -> None:
    """Mark the job as failed, unless it has already ended or has moved on to another generation."""
    if not store.is_running(job_id):  # the usual case, which needs no lock
        return
    with db.transaction():
        _lock_groups(kind, [job_id])
        if not store.lock_unfinished(job_id, generation):
            return
        attempts.close_abandoned(job_id, interrupted=error is not None)
        records = attempts_store.of_jobs([job_id])[job_id]
        failures = [
            (each.engine, each.outcome, each.error) for each in records if each.error and each.generation == generation
        ]
        error = error or rules.final_error(failures)
        kind.publish_end(store.fail(job_id, error))
    logger.warning("job failed", job=job_id, code=error.code)


def sweep(kind: AnyJobKind, *, outage: bool) -> int:
    """Recover each started job whose state machine execution is lost or stuck. Returns how many there were."""
    recovered = 0
    for job in queue_store.admitted(kind.name):
        execution = state_machine.execution(job.job, job.generation)
        recovery = rules.recovery_for(
            execution, attempted=job.attempted, idle_seconds=job.idle_seconds, restarts=job.restarts, outage=outage
        )
        if recovery is Recovery.LEAVE:
            continue
        recovered += 1
        logger.warning("recovering a job", job=job.job, recovery=recovery.name.lower())
        if recovery is Recovery.START:
            state_machine.start(job)
        elif recovery is Recovery.GIVE_UP:
            detail = f"the job was restarted {rules.RESTARTS} times and never came to an end"
            finish(kind, job.job, job.generation, Error(code="stalled", detail=detail))
        else:
            _restart(job.job, job.generation, counted=recovery is Recovery.RESTART)
    return recovered


def _restart(job_id: str, generation: int, *, counted: bool) -> None:
    with db.transaction():
        ticket = queue_store.restart(job_id, generation, counted=counted)
        if ticket is None:
            return
        attempts.close_abandoned(job_id, interrupted=True)
    state_machine.start(ticket)


def retry(kind: AnyJobKind, job: Job) -> bool:
    """Queue a failed job again. Returns False if it is not failed. Call `dispatch` after the commit."""
    with db.transaction():
        kind.lock_group(job.group_id)
        if not store.requeue(job.id, logger.get_correlation_id()):
            return False
        stored_files.lock(sources.file_ids(kind.sources_of(kind.parse_request(store.request_of(job.id)))))
        kind.notify_group(job.group_id)
    return True


def redo(kind: JobKind[Request, Any], requests: Mapping[str, Request]) -> list[str]:
    """Queue ended jobs again. `requests` maps each job's id to its new request.

    Returns the S3 prefixes of what was made from the old results. After the commit, pass them to `trash.purge` and call
    `dispatch`.
    """
    with db.transaction():
        new_files = sources.file_ids(source for request in requests.values() for source in kind.sources_of(request))
        family = _lock_to_remove_results(kind, list(requests), new_files)
        if own := [file.name for file in stored_files.find(new_files).values() if file.job_id in family]:
            detail = f'"{own[0]}" is made from what is being redone, and would be deleted; upload a copy of it'
            raise Problem(422, "unknown_source", detail)
        for job_id, request in requests.items():
            trash.add(store.reset(job_id, to_stored(request), logger.get_correlation_id()))
        for job_id, request in requests.items():
            stored_files.hold(job_id, sources.file_ids(kind.sources_of(request)))
        _, outdated = _delete([job_id for job_id in family if job_id not in requests])
        outdated += stored_files.release(store.groups_of(list(requests)))
    return outdated


def group_folder(group_id: str) -> str:
    """The S3 prefix for files made from several of a group's results. It is purged when any of its jobs is erased."""
    return f"groups/{group_id}/"


def erase_group_result(kind: AnyJobKind, group_id: str, file: StoredFile) -> None:
    """Delete one result file of a group's job. The group's bundles are deleted too, because they hold a copy."""
    with db.transaction():
        kind.lock_group(group_id)
        _, prefixes = _delete(_lock_to_remove_results(kind, store.bundles_of([group_id])))
        prefixes += stored_files.release([group_id])
        stored_files.erase(file)
        if kind.groups:
            kind.groups.on_result_deleted(group_id, file.id)
    dispatch(kind)  # the group may have replaced a bundle
    outbox.relay()
    trash.purge([*prefixes, file.object_key])


def erase(kind: AnyJobKind, job_ids: Sequence[str]) -> None:
    """Cancel the jobs and delete their requests, results, events and the uploads that nothing else uses."""
    with db.transaction():
        erased, prefixes = _delete(_lock_to_remove_results(kind, job_ids))
        by_group: dict[str | None, list[str]] = defaultdict(list)
        for job in erased:
            by_group[job.group_id] += [] if job.is_bundle else [job.id]
        for group_id, its_jobs in by_group.items():
            kind.notify_group(group_id, its_jobs)
    if any(by_group):  # a group may have added an event
        outbox.relay()
    trash.purge(prefixes)


def _lock_groups(kind: AnyJobKind, job_ids: Sequence[str]) -> None:
    for group_id in store.groups_of(job_ids) if kind.groups else ():
        kind.lock_group(group_id)


def _lock_to_remove_results(kind: AnyJobKind, job_ids: Sequence[str], more_files: Collection[str] = ()) -> list[str]:
    """Lock the groups, then the jobs, then their files. Raises if something else still needs one of the results.

    Returns the ids of these jobs, of their groups' bundles, and of all jobs derived from them.
    """
    _lock_groups(kind, job_ids)
    job_ids = [*job_ids, *store.bundles_of(store.groups_of(job_ids))]
    family: list[str] = []
    # A derived job may be submitted while we wait for the file locks, so repeat until no new job turns up.
    while (found := store.lock_with_derived(job_ids)) != family:
        family = found
        stored_files.lock_of_jobs(family, more_files)
    stored_files.require_results_unused(family)
    return family


def _delete(job_ids: Sequence[str]) -> tuple[list[Job], list[str]]:
    """Delete the jobs and their events. Returns the deleted jobs, and the S3 prefixes that are now in the trash."""
    erased = store.delete(job_ids) if job_ids else []
    if not erased:
        return [], []
    folders = [attempts.folder(job.id) for job in erased]
    folders += {group_folder(job.group_id) for job in erased if job.group_id}
    trash.add(folders)
    uploads = stored_files.release([job.id for job in erased] + [job.group_id for job in erased if job.group_id])
    outbox.erase([job.id for job in erased])
    return erased, folders + uploads


def expire(kind: AnyJobKind) -> int:
    days = kind.settings.current().retention_days
    if expired := store.expired(kind.name, days) if days else []:
        try:
            erase(kind, expired)
        except Problem:  # a result has just come into use; the next sweep will skip its job
            return 0
    return len(expired)
