"""The same document, sent twice within minutes, is converted once. Each caller keeps a job and a copy."""

import hashlib
import time
from pathlib import Path

from backroom.backbone import crypto, files, marks
from backroom.backbone.files import StoredFile
from backroom.backbone.jobs import store
from backroom.backbone.jobs.kinds import Job
from backroom.backbone.jobs.worker import Attempt


def mark_for(attempt: Attempt, source: Path) -> str:
    """The password is part of the mark, so a result is never shared with a request that lacks it."""
    with source.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return f"dedup#{crypto.digest(content, attempt.request['to'], attempt.engine, attempt.secret)}"


def twin(mark: str, job_id: str, window: int, patience: float) -> tuple[Job, StoredFile] | None:
    """The job that converted this document, and its PDF. None when it is this job's turn."""
    earlier = marks.claim(mark, job_id, window)
    if earlier is None or earlier.holder == job_id:
        return None
    deadline = time.monotonic() + patience
    while store.is_running(earlier.holder) and time.monotonic() < deadline:
        time.sleep(0.05)
    job = store.get(earlier.holder)
    if job and job.status == "completed" and job.result and (kept := files.find(job.result["files"])):
        return job, next(iter(kept.values()))
    marks.release(mark, earlier.holder)
    marks.claim(mark, job_id, window)
    return None
