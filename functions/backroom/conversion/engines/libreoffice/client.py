"""The worker's side of the engine `libreoffice`. Each worker keeps one process.py running, with its soffice."""

import time
from dataclasses import asdict, replace
from pathlib import Path

import pypdfium2

from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.packages import Package
from backroom.conversion.documents.preparation import equations
from backroom.conversion.documents.preparation.sheets import xlsx
from backroom.conversion.engines.libreoffice import installation
from backroom.conversion.engines.libreoffice.request import PrintRequest
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.task import Task


def _python() -> str:
    python = installation.uno_python()
    if python is None:
        raise EngineFailed("engine_unavailable", "LibreOffice or its Python bridge is not installed")
    return python


OFFICE = Supervisor("libreoffice", "backroom.conversion.engines.libreoffice.process", _python, megabytes=550)


def convert(task: Task, seconds: float) -> bool:
    """Have LibreOffice write the task's PDF. Returns whether the pages show the user's name for the file."""
    deadline = time.monotonic() + seconds
    source = Path(task.source)
    if task.type == "xlsx":
        xlsx.prepare(source)
    elif task.type == "docx" and _embeds_html_or_rtf(source):
        raise EngineFailed("lost_text", "LibreOffice would leave out the HTML or RTF that is embedded in it")
    elif task.type == "rtf":
        # LibreOffice would load this field's picture without asking file_access.py. With its first letter escaped,
        # the field is not recognised, and the same word in ordinary text still prints unchanged.
        source.write_bytes(source.read_bytes().replace(b"INCLUDEPICTURE", rb"\'49NCLUDEPICTURE"))
    has_equations = task.type == "pptx" and equations.has_any(source)
    request = PrintRequest(task, source.name, widen_columns=task.for_text, has_equations=has_equations)
    if not OFFICE.ask(asdict(request), seconds)["opened"]:
        detail = "LibreOffice cannot open it; it is damaged, or of a kind that it does not read"
        raise EngineFailed("unreadable", detail)
    printed = _text(task.target) if FAMILIES[task.type] == "sheet" and not task.cells_fit else ""
    # Two faults show only in the result, and need a second run: a number that is too wide for its column is drawn
    # as ###, and a page header may print our own name for the file.
    hides_numbers, prints_name = "###" in printed and not task.for_text, source.name in printed
    if hides_numbers or prints_name:
        file_name = task.name if prints_name else source.name
        again = replace(request, file_name=file_name, widen_columns=hides_numbers or task.for_text)
        OFFICE.ask(asdict(again), max(1, deadline - time.monotonic()))
    return prints_name


def _embeds_html_or_rtf(source: Path) -> bool:
    with Package(source) as package:
        return any(not part.endswith(".docx") for part in package.related(package.main, "/aFChunk").values())


def _text(pdf: str) -> str:
    with pypdfium2.PdfDocument(pdf) as pages:
        return "\n".join(page.get_textpage().get_text_range() for page in pages)
