"""The converter function."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

import pypdfium2
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import ClientError

from backroom.backbone import limits, marks, objects, sources
from backroom.backbone.errors import EngineFailed, Permanent
from backroom.backbone.jobs import worker
from backroom.backbone.jobs.worker import Attempt, Result
from backroom.backbone.logs import Event, logged
from backroom.conversion import dedup, documents, libreoffice
from backroom.conversion.conversions import CONVERSIONS, ConversionSettings
from backroom.conversion.documents import Document

# An engine writes a document's PDF to the path within the seconds given.
ENGINES: dict[str, Callable[[Document, Path, float], None]] = {"libreoffice": libreoffice.convert}

_PATIENCE_SECONDS = 30


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, bool]:
    return worker.run(CONVERSIONS, convert, event, context)


def convert(attempt: Attempt) -> Result:
    settings = ConversionSettings.current()
    source = attempt.scratch / "source"
    name = sources.fetch(attempt.request["source"], source)
    if not (attempt.request["cache"] and settings.dedup_seconds):
        return _convert(attempt, source, name, settings.deadline_seconds)
    mark = dedup.mark_for(attempt, source)
    try:
        shared = _share(attempt, mark, name, settings.dedup_seconds)
        return shared or _convert(attempt, source, name, settings.deadline_seconds)
    except Exception:
        marks.release(mark, attempt.job.id)
        raise


def _share(attempt: Attempt, mark: str, name: str, window: int) -> Result | None:
    found = dedup.twin(mark, attempt.job.id, window, _PATIENCE_SECONDS)
    if found is None:
        return None
    job, pdf = found
    try:
        return (job.result or {}) | {"files": [attempt.copy(pdf, _pdf_name(name))], "cached": True}
    except ClientError as error:
        if objects.is_missing(error):  # its owner erased it this very moment
            return None
        raise


def _convert(attempt: Attempt, source: Path, name: str, seconds: float) -> Result:
    document = documents.examine(source, name, attempt.secret)
    pdf = attempt.scratch / "result.pdf"
    ENGINES[attempt.engine](document, pdf, seconds)
    pages = _count_pages(pdf, attempt.engine)
    if pages > limits.DOCUMENT_PAGES:
        raise Permanent("too_large", f'"{name}" prints on more than {limits.DOCUMENT_PAGES:,} pages')
    return {
        "files": [attempt.store(pdf, _pdf_name(name), "application/pdf")],
        "pages": pages,
        "engine": attempt.engine,
        "degraded": False,
        "cached": False,
        "warnings": [],
    }


def _count_pages(pdf: Path, engine: str) -> int:
    try:
        with pypdfium2.PdfDocument(pdf) as opened:
            return len(opened)
    except (pypdfium2.PdfiumError, FileNotFoundError) as error:
        raise EngineFailed("bad_output", f"{engine} wrote no readable PDF") from error


def _pdf_name(name: str) -> str:
    return f"{PurePosixPath(name).stem or 'document'}.pdf"
