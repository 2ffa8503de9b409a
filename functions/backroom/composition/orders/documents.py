"""A submission's document: one PDF with the pages of all its items.

With one item, it is that item's document. With more, a job joins their pages once they are all drawn. That job is a
member of the submission's group, so the submission is not completed without it. It is also a bundle, so it is deleted
in the transaction that deletes or redraws any page, and `start_if_due` then starts another.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from backroom.backbone.files import stored_files
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import JOIN_ENGINE, AnyJobKind, Job
from backroom.backbone.models import File
from backroom.composition.models.jobs import BundleResult, DocumentRequest
from backroom.composition.models.order import Order
from backroom.composition.models.results import ItemResult, StoredImage
from backroom.composition.store import submissions as store
from backroom.composition.store.submissions import SubmissionRow


class Members(NamedTuple):
    """The jobs of a submission."""

    items: list[Job]
    document: Job | None

    @property
    def all(self) -> list[Job]:
        return [*self.items, self.document] if self.document else self.items

    @property
    def is_joining(self) -> bool:
        return self.document is not None and self.document.ended_at is None


def members_of(submission_id: str) -> Members:
    group = jobs.in_group(submission_id)
    return Members([job for job in group if not job.is_bundle], next((job for job in group if job.is_bundle), None))


def show(submission: SubmissionRow, members: Members) -> File | None:
    if members.document:
        result = members.document.result
        file_ids = BundleResult.model_validate(result).files if result else []
    elif submission.items == 1 and _has_every_page(members.items):
        file_ids = [ItemResult.of(members.items[0].result).document or ""]
    else:
        return None
    return next(iter(stored_files.show_existing(file_ids)), None)


def _has_every_page(items: Sequence[Job]) -> bool:
    """Whether all the items are drawn as PDF, and none of their pages has been deleted."""
    if not items or any(item.status != "completed" for item in items):
        return False
    results = [ItemResult.of(item.result) for item in items]
    pages = {image.file for result in results for image in result.images}
    return all(result.document for result in results) and len(stored_files.find(pages)) == len(pages)


def start_if_due(kind: AnyJobKind, submission_id: str) -> None:
    """Submit the job that joins the pages, if they are ready and there is none. The submission must be locked."""
    submission = store.find(submission_id)
    if submission is None or submission.items == 1 or jobs.group_is_running(submission_id):
        return
    members = members_of(submission_id)
    if not members.document and _has_every_page(members.items):
        impose = Order.model_validate(jobs.request_of(members.items[0].id)).output.impose  # the same for all items
        lifecycle.submit(
            kind,
            f"job_{secrets.token_hex(12)}",
            DocumentRequest(name=submission.order_no or submission_id, submission=submission_id, impose=impose),
            engines=[JOIN_ENGINE],
            name=submission.order_no,
            priority=members.items[0].priority,
            group_id=submission_id,
            bundle_of=submission_id,
        )


def pages_of(submission_id: str) -> list[StoredImage]:
    return [image for item in members_of(submission_id).items for image in ItemResult.of(item.result).images]
