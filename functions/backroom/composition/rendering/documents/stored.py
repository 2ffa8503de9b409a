"""Makes a document from pages that are in the file store, and stores it as a result of the running job."""

from collections.abc import Iterator, Sequence

from backroom.backbone.files import stored_files
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.stores import objects
from backroom.composition.models.jobs import JobRequest, JobResult
from backroom.composition.models.order import Imposition
from backroom.composition.models.results import StoredImage
from backroom.composition.rendering.documents import joining
from backroom.composition.rendering.documents.joining import PageFile


def build(
    attempt: Attempt[JobRequest, JobResult], name: str, pages: Sequence[StoredImage], impose: Imposition | None
) -> str | None:
    """The id of one PDF with all these pages. None if one of them has been deleted, or it would be too large."""
    files = stored_files.find([page.file for page in pages])
    if not pages or len(files) < len(pages):
        return None

    def downloaded() -> Iterator[PageFile]:
        for page in pages:
            objects.download(files[page.file].object_key, path := attempt.scratch / page.file)
            yield PageFile(path, page.page)
            path.unlink()

    try:
        joining.join(downloaded(), name, impose, target := attempt.scratch / "document")
    except joining.TooLarge:
        return None
    return attempt.store(target, f"{name}.pdf", "application/pdf")
