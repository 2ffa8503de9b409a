"""The engine `libreoffice`: one warm soffice for each worker, driven by `libreoffice_process`."""

from pathlib import Path

from backroom.backbone import limits
from backroom.backbone.errors import EngineFailed
from backroom.backbone.supervisor import Supervisor
from backroom.conversion import installation, workbooks
from backroom.conversion.documents import Document, password_wrong


def _python() -> str:
    python = installation.uno_python()
    if python is None:
        raise EngineFailed("engine_unavailable", "LibreOffice or its Python bridge is not installed")
    return python


OFFICE = Supervisor("libreoffice", "backroom.conversion.libreoffice_process", _python)


def convert(document: Document, target: Path, seconds: float) -> None:
    if document.format.suffix == "xlsx":
        workbooks.keep_saved_results(document.path)
    request = {
        "source": str(document.path),
        "target": str(target),
        "family": document.format.family,
        "password": document.password,
        # One page past the limit is enough to know that the document is too long.
        "last_page": limits.DOCUMENT_PAGES + 1,
    }
    if OFFICE.ask(request, seconds)["opened"]:
        return
    if document.password:
        raise password_wrong(document.name)
    raise EngineFailed(
        "unreadable", f'LibreOffice cannot open "{document.name}"; it is damaged, or of a kind that it does not read'
    )
