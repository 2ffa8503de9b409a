"""The engine `pdfium`, for a source that is already a PDF. It only decrypts it and flattens its form."""

import mmap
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
            if pdf.is_encrypted:
                pdf.save(task.target)
            else:
                shutil.copyfile(task.source, task.target)
            if pdf.acroform.exists and not task.keep_form:
                _flatten(Path(task.target))
    except pikepdf.PasswordError:
        if task.password:
            raise input_errors.password_wrong("it") from None
        raise input_errors.password_required("it") from None
    except pikepdf.PdfError as error:
        raise Permanent("unreadable", "it is damaged or cut off; save or upload it again") from error


def _flatten(path: Path) -> None:
    """Make a form's values part of their pages, so that they survive when pages are selected or drawn."""
    with pypdfium2.PdfDocument(path) as pdf:
        pdf.init_forms()
        for page in pdf:
            page.flatten()
        pdf.save(flat := path.with_suffix(".flat"))
    flat.replace(path)


def _open(source: Path, password: str | None) -> pikepdf.Pdf:
    # Repair the PDF's cross-reference table only if the file is complete. Many good files need that repair, but on a
    # cut-off file it would silently lose pages.
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = content.rfind(b"%%EOF")
        is_complete = end >= 0 and content.find(b" obj", end) < 0
    try:
        return pikepdf.open(source, attempt_recovery=is_complete)
    except pikepdf.PasswordError:
        return pikepdf.open(source, password=password or "", attempt_recovery=is_complete)
