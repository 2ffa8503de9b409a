"""A submission's pictures as one ZIP file."""

import re
import secrets
import zipfile

from backroom.backbone import files, limits, objects, trash
from backroom.backbone.errors import Problem
from backroom.backbone.jobs import lifecycle
from backroom.composition import submissions


def url(submission_id: str) -> str:
    submission = submissions.get(submission_id)
    if submission.status != "completed":
        raise Problem(
            409, "not_completed", f"a ZIP file is of a completed submission, and this one is {submission.status}"
        )
    shown = [
        file
        for item in submission.items
        for file in ([item.document] if item.document else [image.file for image in item.images])
    ]
    kept = files.find([file.id for file in shown if file])
    if len(kept) < len(shown):
        raise Problem(409, "picture_deleted", "one of its pictures has been deleted; recompose the submission")
    if sum(file.size for file in kept.values()) > limits.BUNDLE_BYTES:
        raise Problem(
            413, "too_large", f"a ZIP file is at most {limits.BUNDLE_BYTES // limits.MB} MB; fetch the pictures singly"
        )
    key = lifecycle.group_folder(submission_id) + secrets.token_hex(12)
    trash.add_for_later(key)
    with objects.writing(key) as target, zipfile.ZipFile(target, "w") as archive:
        for file in (kept[each.id] for each in shown if each):
            with archive.open(_plain(file.name), "w") as member:
                objects.pour(file.object_key, member)
    return objects.download_url(key, "application/zip", f"{_plain(submission.order_no or submission_id)}.zip")


def _plain(name: str) -> str:
    """An order's number is the shop's text, and must not become a path."""
    return re.sub(r"[^\w.-]+|^\.", "_", name)[-200:]
