"""The engine `pdfium`, for a source that is a PDF already. It only opens it; the output stage draws it."""

import shutil
from pathlib import Path

import pikepdf

from backroom.backbone.errors import Permanent
from backroom.conversion.engines.catalogue import Task


def convert(task: Task) -> None:
    try:
        with _open(Path(task.source), task.password) as pdf:
            pdf.save(task.target) if pdf.is_encrypted else shutil.copyfile(task.source, task.target)
    except pikepdf.PasswordError:
        if task.password:
            raise Permanent("password_wrong", "it is protected by another password") from None
        raise Permanent("password_required", "it is protected; send a new conversion with its `password`") from None
    except pikepdf.PdfError as error:
        raise Permanent("unreadable", "it is damaged or cut off; save or upload it again") from error


def _open(source: Path, password: str | None) -> pikepdf.Pdf:
    # Many sound files need their index rebuilt. So does one that was cut off, and it would lose pages.
    with source.open("rb") as file:
        file.seek(max(0, source.stat().st_size - 4096))
        whole = b"%%EOF" in file.read()
    try:
        return pikepdf.open(source, attempt_recovery=whole)
    except pikepdf.PasswordError:
        return pikepdf.open(source, password=password or "", attempt_recovery=whole)
