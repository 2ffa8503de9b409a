"""The engine `pdfium`, for a source that is already a PDF. It only decrypts it and flattens its form."""

import shutil
from pathlib import Path

import pikepdf
import pypdfium2

from backroom.backbone.errors import Permanent
from backroom.conversion.documents import input_errors
from backroom.conversion.rules.task import Task


def convert(task: Task) -> None:
    try:
        with _open(Path(task.source), task.password) as pdf:
            pdf.save(task.target) if pdf.is_encrypted else shutil.copyfile(task.source, task.target)
            if pdf.acroform.exists:
                _flatten(Path(task.target))
    except pikepdf.PasswordError:
        if task.password:
            raise input_errors.password_wrong("it") from None
        raise input_errors.password_required("it") from None
    except pikepdf.PdfError as error:
        raise Permanent("unreadable", "it is damaged or cut off; save or upload it again") from error


def _flatten(path: Path) -> None:
    """Make a form's values part of their pages, so that they survive when pages are selected or drawn."""
    with pypdfium2.PdfDocument(path.read_bytes()) as pdf:
        pdf.init_forms()
        for page in pdf:
            page.flatten()
        pdf.save(path)


def _open(source: Path, password: str | None) -> pikepdf.Pdf:
    # Repair the PDF's cross-reference table only if the file is complete. Many good files need that repair, but on a
    # cut-off file it would silently lose pages.
    _, end, after = source.read_bytes().rpartition(b"%%EOF")
    is_complete = bool(end) and b" obj" not in after
    try:
        return pikepdf.open(source, attempt_recovery=is_complete)
    except pikepdf.PasswordError:
        return pikepdf.open(source, password=password or "", attempt_recovery=is_complete)
