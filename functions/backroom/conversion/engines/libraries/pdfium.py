"""The engine `pdfium`, for a source that is a PDF already. It only opens it; the output stage draws it."""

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
    """A form's values become part of their pages, and so go where those go."""
    with pypdfium2.PdfDocument(path.read_bytes()) as pdf:
        pdf.init_forms()
        for page in pdf:
            page.flatten()
        pdf.save(path)


def _open(source: Path, password: str | None) -> pikepdf.Pdf:
    # Many sound files need their index rebuilt. So does one that was cut off, and it would lose pages.
    _, end, after = source.read_bytes().rpartition(b"%%EOF")
    whole = bool(end) and b" obj" not in after
    try:
        return pikepdf.open(source, attempt_recovery=whole)
    except pikepdf.PasswordError:
        return pikepdf.open(source, password=password or "", attempt_recovery=whole)
