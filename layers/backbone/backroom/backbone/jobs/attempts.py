"""Where an attempt writes its files, and closing the attempts of workers that died."""

from backroom.backbone.files import trash
from backroom.backbone.jobs import attempts_store
from backroom.backbone.models import Error


def folder(job_id: str, fence: int | None = None) -> str:
    """The key prefix of a job, or of one attempt. With the fence in it, a late worker cannot overwrite newer files."""
    return f"jobs/{job_id}/" if fence is None else f"jobs/{job_id}/{fence}/"


def close_abandoned(job_id: str, *, interrupted: bool = False) -> None:
    """End the attempts that are still marked as running, and put their files in the trash.

    A worker that died could not record the end of its attempt, so whoever handles the job next calls this.
    """
    for fence, is_late in attempts_store.running(job_id).items():
        if interrupted:
            outcome, error = "interrupted", Error(code="interrupted", detail="the stack lost this attempt")
        elif is_late:
            outcome, error = "timeout", Error(code="timeout", detail="the worker ran out of time")
        else:
            outcome, error = "crashed", Error(code="worker_crashed", detail="the worker crashed on this input")
        attempts_store.end(job_id, fence, outcome, error)
        trash.add([folder(job_id, fence)])
