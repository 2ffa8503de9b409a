"""Composition's job kind. A job draws one item of a submission, or bundles a submission as a PDF or ZIP file."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from backroom.backbone.files import stored_files
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Groups, Job, JobKind
from backroom.composition.models.jobs import BundleResult, JobRequest, JobResult
from backroom.composition.models.order import Order
from backroom.composition.models.results import ItemResult
from backroom.composition.orders import documents, review
from backroom.composition.orders.models import BundleFiles, Image, ItemFiles
from backroom.composition.settings import CompositionSettings
from backroom.composition.store import submissions as store


def stored_order(item_id: str) -> Order:
    return Order.model_validate(jobs.request_of(item_id))


def show_item(job: Job) -> ItemFiles:
    return _show_item(ItemResult.of(job.result))


def _show(result: JobResult) -> ItemFiles | BundleFiles:
    if isinstance(result, BundleResult):
        return BundleFiles(files=stored_files.show_existing(result.files))
    return _show_item(result)


def _show_item(result: ItemResult) -> ItemFiles:
    document = result.document or ""
    file_ids = {document, *(file_id for image in result.images for file_id in (image.file, image.thumbnail))}
    files = {file.id: file.show() for file in stored_files.find(file_ids).values()}
    images = [
        Image.from_fields(image, file=files.get(image.file), thumbnail=files.get(image.thumbnail))
        for image in result.images
    ]
    return ItemFiles(images=images, document=files.get(document))


def _on_change(submission_id: str, erased: Sequence[str]) -> None:
    documents.start_if_due(JOBS, submission_id)
    review.on_change(submission_id, erased)


def _on_file_deleted(submission_id: str, file_id: str) -> None:
    documents.start_if_due(JOBS, submission_id)
    review.on_file_deleted(submission_id, file_id)


# The hooks that the backbone calls for a submission, which is a group of jobs. When two items end at once, the lock
# makes the second one see that the first has ended.
_SUBMISSIONS = Groups(
    lock=partial(store.find, lock=True),
    on_change=_on_change,
    on_result_deleted=_on_file_deleted,
    is_silent=review.is_trial,
)

# pydantic parses a union by its fields. The casts are there because mypy does not accept a union as a `type`.
JOBS: JobKind[JobRequest, JobResult] = JobKind(
    CompositionSettings,
    cast(type[JobRequest], JobRequest),
    cast(type[JobResult], JobResult),
    _show,
    _SUBMISSIONS,
    sources_of=lambda request: request.sources if isinstance(request, Order) else (),
)
