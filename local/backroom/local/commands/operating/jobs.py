"""`backroom jobs`."""

from itertools import islice
from typing import Annotated, Literal

import typer
from pydantic import BaseModel

from backroom.backbone.models import Error
from backroom.local.commands.options import Json, group, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table

JobId = Annotated[str, typer.Argument(metavar="JOB")]


class _Attempt(BaseModel):
    engine: str
    outcome: str
    ms: int
    error: Error | None


class _Job(BaseModel):
    """The fields of the API's job that are printed."""

    id: str
    kind: str
    name: str | None = None
    status: str
    created_at: str
    error: Error | None
    attempts: list[_Attempt]


@with_target
def list_jobs(
    target: Target,
    status: Literal["pending", "processing", "completed", "failed"] | None = None,
    kind: Literal["composition", "conversion", "pricing"] | None = None,
    name: Annotated[str | None, typer.Option(help="Any part of a file's name or an order number")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    json: Json = False,
) -> None:
    """The newest jobs."""
    with target.connect() as client:
        jobs = list(islice(client.items("/v1/jobs", status=status, kind=kind, q=name), limit))
    rows = (
        (job.id, job.kind, job.status, job.created_at[:19], job.error and job.error.code, job.name)
        for job in map(_Job.model_validate, jobs)
    )
    print_json(jobs) if json else print_table(("job", "kind", "status", "created (UTC)", "error", "name"), rows)


app = group("List, inspect, retry and erase jobs.", list_jobs)


@app.command()
@with_target
def show(target: Target, job_id: JobId, json: Json = False) -> None:
    """A job's attempts, and why each ended."""
    with target.connect() as client:
        _show(client.get(f"/v1/jobs/{job_id}"), json)


@app.command()
@with_target
def retry(
    target: Target,
    job_id: JobId,
    password: Annotated[str | None, typer.Option(help="Opens a conversion's protected files")] = None,
    result_password: Annotated[str | None, typer.Option(help="The PDF opens only with this password")] = None,
    owner_password: Annotated[str | None, typer.Option(help="A second password that opens the PDF")] = None,
    json: Json = False,
) -> None:
    """Run a failed job again, and wait for its end. A conversion forgets its passwords, so give them again."""
    passwords = {"password": password, "result_password": result_password, "owner_password": owner_password}
    with target.connect() as client:
        client.post(f"/v1/jobs/{job_id}/retry", passwords)
        job = client.wait(f"/v1/jobs/{job_id}")
    _show(job, json)
    if job["status"] == "failed":
        raise typer.Exit(1)


@app.command()
@with_target
def delete(target: Target, job_id: JobId) -> None:
    """Cancel a job and erase it, with its results and the uploads that nothing else uses."""
    with target.connect() as client:
        client.call("DELETE", f"/v1/jobs/{job_id}")


def _show(reply: object, json: bool) -> None:
    if json:
        print_json(reply)
        return
    job = _Job.model_validate(reply)
    print(f"{job.id} {job.kind} {job.status}" + (f" ({job.error.code})" if job.error else ""))
    rows = ((each.engine, each.outcome, each.ms, each.error and each.error.detail) for each in job.attempts)
    print_table(("engine", "outcome", "ms", "cause"), rows)
