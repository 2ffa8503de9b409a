"""`backroom jobs`."""

from itertools import islice
from typing import Annotated, Any, Literal

import typer

from backroom.local.commands.options import Json, group, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table

JobId = Annotated[str, typer.Argument(metavar="JOB")]


@with_target
def list_jobs(
    target: Target,
    status: Literal["pending", "processing", "completed", "failed"] | None = None,
    kind: Literal["composition", "conversion", "pricing"] | None = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    json: Json = False,
) -> None:
    """The newest jobs."""
    with target.connect() as client:
        jobs = list(islice(client.items("/v1/jobs", status=status, kind=kind), limit))
    rows = (
        (job["id"], job["kind"], job["status"], job["created_at"][:19], (job["error"] or {}).get("code"))
        for job in jobs
    )
    print_json(jobs) if json else print_table(("job", "kind", "status", "created (UTC)", "error"), rows)


app = group("List, inspect, retry and erase jobs.", list_jobs)


@app.command()
@with_target
def show(target: Target, job_id: JobId, json: Json = False) -> None:
    """A job's attempts, and why each ended."""
    with target.connect() as client:
        _show(client.get(f"/v1/jobs/{job_id}"), json)


@app.command()
@with_target
def retry(target: Target, job_id: JobId, json: Json = False) -> None:
    """Run a failed job again, and wait for its end."""
    with target.connect() as client:
        client.post(f"/v1/jobs/{job_id}/retry")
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


def _show(job: dict[str, Any], json: bool) -> None:
    if json:
        return print_json(job)
    print(job["id"], job["kind"], job["status"], *([f"({job['error']['code']})"] if job["error"] else []))
    rows = (
        (each["engine"], each["outcome"], each["ms"], (each["error"] or {}).get("detail")) for each in job["attempts"]
    )
    return print_table(("engine", "outcome", "ms", "cause"), rows)
