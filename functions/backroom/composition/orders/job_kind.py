"""Composition's job kind. A job either draws one item of a submission, or packs a submission into a ZIP file."""

from typing import cast

from backroom.backbone.files import stored_files
from backroom.backbone.jobs.kinds import Job, JobKind
from backroom.composition.models import ItemResult, JobRequest, JobResult, Order, ZipResult
from backroom.composition.orders import review
from backroom.composition.orders.models import Image, ItemFiles, ZipFiles
from backroom.composition.settings import CompositionSettings


def show_item(job: Job) -> ItemFiles:
    return _show_item(ItemResult.of(job.result))


def _show(result: JobResult) -> ItemFiles | ZipFiles:
    if isinstance(result, ZipResult):
        return ZipFiles(files=stored_files.show_existing(result.files))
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


# pydantic parses a union by its fields. The casts are there because mypy does not accept a union as a `type`.
JOBS: JobKind[JobRequest, JobResult] = JobKind(
    CompositionSettings,
    cast(type[JobRequest], JobRequest),
    cast(type[JobResult], JobResult),
    _show,
    review.SUBMISSIONS,
    sources_of=lambda request: request.sources if isinstance(request, Order) else (),
)
