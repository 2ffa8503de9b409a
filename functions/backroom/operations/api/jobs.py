"""Reading, retrying and erasing jobs."""

from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from pydantic import AwareDatetime, Field

from backroom.backbone.errors import Problem, invalid_field, not_found
from backroom.backbone.files import sources, stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.routes import After, Limit, Routes, Search, Wait, accepted, no_content
from backroom.backbone.jobs import attempts_store, lifecycle, store
from backroom.backbone.jobs.attempts_store import AttemptRecord
from backroom.backbone.jobs.kinds import AnyJobKind, Job
from backroom.backbone.models import Accepted, Error, File, JsonObject, Model, Page, Priority, Status, page
from backroom.backbone.stores import database as db
from backroom.conversion.jobs import conversions
from backroom.conversion.jobs.models import GivenPasswords
from backroom.operations import pipelines

# "jobs" is the OpenAPI tag. The other names are scopes, and a key needs any one of them.
routes = Routes("jobs", "composition", "conversion", "pricing")


class JobView(Model):
    id: str
    kind: str
    name: str | None = Field(description="Its source file's name, or its order number. An export has none")
    submission: str | None = Field(description="The id of the submission that a composition job is part of")
    change: str | None = Field(description="The id of the price change that an import's job reads")
    status: Status
    priority: Priority
    attempts: list[AttemptRecord]
    result: pipelines.JobResult | None
    error: Error | None
    metadata: JsonObject
    created_at: datetime
    ended_at: datetime | None


class JobCount(Model):
    count: int


@routes.get("/v1/jobs")
def list_jobs(
    kind: str | None = None, status: Status | None = None, q: Search = "", limit: Limit = 50, after: After = 0
) -> Page[JobView]:
    """Lists the jobs of the pipelines that the key may use. Newest first."""
    if kind is not None:
        _require_kind(kind)
    kinds = [kind] if kind else [name for name in pipelines.JOB_KINDS if routes.call.key.may(name)]
    found = store.newest(kinds, status, q, after, limit + 1)
    attempts = attempts_store.of_jobs([job.id for job in found])
    return page(found, limit, lambda job: _show(job, attempts[job.id]))


@routes.get("/v1/jobs/count")
def count_ended_jobs(kind: str, ended_before: AwareDatetime) -> JobCount:
    """How many of a pipeline's jobs ended before this time. A `retention_days` that reaches so far erases them."""
    _require_kind(kind)
    return JobCount(count=store.count_ended(kind, ended_before))


@routes.get("/v1/jobs/<job_id>")
def read_job(job_id: str, wait: Wait = 0) -> JobView:
    job = _get(job_id)
    if wait and job.ended_at is None:
        long_polling.until(lambda: not store.is_running(job_id), wait)
        job = _get(job_id)
    return _show(job, attempts_store.of_jobs([job_id])[job_id])


@routes.get("/v1/jobs/<job_id>/sources")
def list_job_sources(job_id: str) -> Page[File]:
    """The stored files that the job reads, as far as they still exist and the key may read them."""
    kind = pipelines.JOB_KINDS[_get(job_id).kind]
    file_ids = sources.file_ids(kind.sources_of(kind.parse_request(store.request_of(job_id))))
    found = stored_files.find(file_ids).values()
    return Page(items=[file.show() for file in found if stored_files.may_read(file, routes.call.key)])


@routes.post("/v1/jobs/<job_id>/retry", status_code=202)
def retry_job(job_id: str, passwords: GivenPasswords) -> Response[Accepted]:
    """Run a failed job again. It starts a new generation, and its count of tries starts from zero.

    A conversion forgets its passwords when it ends, so give them again here.
    """
    job = _get(job_id)
    kind = _deployed_kind(job)
    has_passwords = any(passwords.model_dump().values())
    if has_passwords and kind is not conversions.CONVERSIONS:
        raise invalid_field("password", "is only for a conversion")
    with db.transaction():
        if routes.call.is_first(job_id):
            if not lifecycle.retry(kind, job):
                detail = f"only a failed job can be retried, and this one is {_get(job_id).status}"
                raise Problem(409, "not_failed", detail)
            if has_passwords:
                conversions.give_passwords(job_id, passwords)
    lifecycle.dispatch(kind)
    return accepted("/v1/jobs", job_id)


@routes.delete("/v1/jobs/<job_id>", status_code=204)
def delete_job(job_id: str) -> Response[None]:
    """Cancel the job and erase it, with its results, its events and the uploads that nothing else uses."""
    kind = pipelines.JOB_KINDS[_get(job_id).kind]
    lifecycle.erase(kind, [job_id])
    if kind in pipelines.deployed_job_kinds():
        lifecycle.dispatch(kind)
    return no_content()


def _require_kind(kind: str) -> None:
    if kind not in pipelines.JOB_KINDS:
        raise invalid_field("kind", f"must be one of {', '.join(pipelines.JOB_KINDS)}")
    routes.call.key.require(kind)


def _get(job_id: str) -> Job:
    """Returns the job. Raises a 404 if there is none, and a 403 if the key lacks the scope of its pipeline."""
    job = store.get(job_id)
    if job is None:
        raise not_found("job", job_id)
    routes.call.key.require(job.kind)
    return job


def _deployed_kind(job: Job) -> AnyJobKind:
    kind = pipelines.JOB_KINDS[job.kind]
    if kind not in pipelines.deployed_job_kinds():
        raise Problem(409, "pipeline_off", f"this stack runs without {job.kind}; switch it on first")
    return kind


def _show(job: Job, attempts: list[AttemptRecord]) -> JobView:
    kind = pipelines.JOB_KINDS[job.kind]
    result = kind.result_of(job)
    return JobView.from_fields(
        job,
        submission=(job.group_id or job.parent_id) if job.kind == "composition" else None,
        change=job.group_id if job.kind == "pricing" else None,
        attempts=attempts,
        result=None if result is None else kind.show(result),
    )
