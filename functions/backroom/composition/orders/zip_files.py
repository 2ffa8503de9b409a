"""Packs a submission's pictures into one ZIP file: a small one during the request, and a large one in a job.

The ZIP file is kept for later requests. It is deleted in the transaction that deletes or redraws any of its pictures
(`lifecycle.erase_group_result`).
"""

import hashlib
import re
import secrets
import zipfile
from collections.abc import Sequence
from typing import IO

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, Problem
from backroom.backbone.files import stored_files
from backroom.backbone.files.store import StoredFile
from backroom.backbone.http import long_polling
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import ZIP_ENGINE, Job
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.composition.models.jobs import BundleResult, JobRequest, JobResult, ZipRequest
from backroom.composition.orders import review, submissions
from backroom.composition.orders.job_kind import JOBS

INSTANT_BYTES, INSTANT_FILES = 32 * limits.MB, 100  # above either limit, a job builds the ZIP file
_MEDIA_TYPE = "application/zip"
_PICTURE_DELETED = "one of its pictures has been deleted; recompose the submission"


def find_or_build(submission_id: str, wait: float) -> StoredFile | Job:
    """The ZIP file, or the job that is still building it after `wait` seconds."""
    found = _find_or_start(submission_id)
    if isinstance(found, Job) and found.ended_at is None:
        job_id = found.id
        lifecycle.dispatch(JOBS)
        long_polling.until(lambda: not jobs.is_running(job_id), wait)
        found = _find_or_start(submission_id)  # the submission may have changed meanwhile
    if isinstance(found, Job) and found.error:
        lifecycle.erase(JOBS, [found.id])  # so that the next request starts anew
        raise Problem(503, "unavailable", f"the ZIP file could not be built ({found.error.detail}); try again")
    return found


def build(attempt: Attempt[JobRequest, JobResult], request: ZipRequest) -> BundleResult:
    """Build and store a large ZIP file. This runs in a job."""
    file_ids = request.files
    existing = stored_files.find(file_ids)
    if len(existing) < len(file_ids):
        raise Permanent("picture_deleted", _PICTURE_DELETED)
    with (path := attempt.scratch / "archive").open("wb") as target:
        _write([existing[file_id] for file_id in file_ids], target)
    return BundleResult(files=[attempt.store(path, request.name, _MEDIA_TYPE)])


def _find_or_start(submission_id: str) -> StoredFile | Job:
    with db.transaction():
        # With the lock, concurrent requests share one build, and a deletion waits until it can see the new file.
        review.find_submission(submission_id, lock=True)
        name, pictures = _contents(submission_id)
        if sum(file.size for file in pictures) <= INSTANT_BYTES and len(pictures) <= INSTANT_FILES:
            return _build_now(submission_id, name, pictures)
        return _build_by_job(submission_id, name, pictures)


def _contents(submission_id: str) -> tuple[str, list[StoredFile]]:
    submission = submissions.get(submission_id)
    if submission.status != "completed":
        raise Problem(
            409, "not_completed", f"a ZIP file is of a completed submission, and this one is {submission.status}"
        )
    listed = [
        file
        for item in submission.items
        for file in ([item.document] if item.document else [image.file for image in item.images])
    ]
    existing = stored_files.find([file.id for file in listed if file])
    if len(existing) < len(listed):
        raise Problem(409, "picture_deleted", _PICTURE_DELETED)
    if sum(file.size for file in existing.values()) > limits.BUNDLE_BYTES:
        raise Problem(
            413, "too_large", f"a ZIP file is at most {limits.BUNDLE_BYTES // limits.MB} MB; fetch the pictures singly"
        )
    return f"{_safe_name(submission.order_no or submission_id)}.zip", [existing[file.id] for file in listed if file]


def _build_now(submission_id: str, name: str, pictures: Sequence[StoredFile]) -> StoredFile:
    file_id = "file_" + hashlib.sha256(" ".join(file.id for file in pictures).encode()).hexdigest()[:24]
    if built := stored_files.find([file_id]).get(file_id):
        return built
    key = lifecycle.group_folder(submission_id) + file_id
    with objects.writing(key) as target:
        _write(pictures, target)
        built = StoredFile(file_id, name, target.tell(), key, _MEDIA_TYPE, scope=JOBS.name)
    stored_files.add(built)
    stored_files.hold(submission_id, [file_id])
    return built


def _build_by_job(submission_id: str, name: str, pictures: Sequence[StoredFile]) -> StoredFile | Job:
    for job in filter(None, map(jobs.get, jobs.bundles_of([submission_id]))):
        if job.engines != [ZIP_ENGINE]:
            continue
        if job.result is None:
            return job
        if built := stored_files.find(BundleResult.model_validate(job.result).files):  # it may have been deleted
            return next(iter(built.values()))
    job_id = f"job_{secrets.token_hex(12)}"
    request = ZipRequest(name=name, files=[file.id for file in pictures])
    order_no = review.find_submission(submission_id).order_no
    lifecycle.submit(JOBS, job_id, request, engines=[ZIP_ENGINE], name=order_no, bundle_of=submission_id)
    return _build_by_job(submission_id, name, pictures)


def _write(pictures: Sequence[StoredFile], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for file in pictures:
            with archive.open(_safe_name(file.name), "w") as member:
                objects.copy_to_file(file.object_key, member)


def _safe_name(name: str) -> str:
    """Make a name safe as a file name. It may hold an order number, which is free text and must not become a path."""
    return re.sub(r"[^\w.-]+|^\.", "_", name)[-200:]
