"""The engine `libreoffice`: one warm soffice for each worker, driven by `libreoffice_process`."""

import time
from pathlib import Path

import pypdfium2

from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.packages import Package
from backroom.conversion.documents.preparation import equations
from backroom.conversion.documents.preparation.sheets import xlsx
from backroom.conversion.engines.libreoffice import installation
from backroom.conversion.rules.catalogue import Task
from backroom.conversion.rules.formats import FAMILIES


def _python() -> str:
    python = installation.uno_python()
    if python is None:
        raise EngineFailed("engine_unavailable", "LibreOffice or its Python bridge is not installed")
    return python


OFFICE = Supervisor("libreoffice", "backroom.conversion.engines.libreoffice.process", _python, megabytes=550)


def convert(task: Task, seconds: float) -> bool:
    """Returns whether the pages show the file's name."""
    deadline = time.monotonic() + seconds
    source = Path(task.source)
    if task.type == "xlsx":
        xlsx.prepare(source)
    elif task.type == "docx" and _has_foreign_parts(source):
        raise EngineFailed("lost_text", "LibreOffice would leave out the HTML or RTF that is embedded in it")
    elif task.type == "rtf":
        # This field's file is read past the gate. With its first letter escaped it is not, and as text it is the same.
        source.write_bytes(source.read_bytes().replace(b"INCLUDEPICTURE", rb"\'49NCLUDEPICTURE"))
    request = vars(task) | {"family": FAMILIES[task.type], "widen": task.for_text, "shown_name": source.name}
    request["has_equations"] = task.type == "pptx" and equations.has_any(source)
    if not OFFICE.ask(request, seconds)["opened"]:
        raise EngineFailed(
            "unreadable", "LibreOffice cannot open it; it is damaged, or of a kind that it does not read"
        )
    printed = _text(task.target) if request["family"] == "sheet" and not task.cells_fit else ""
    # A number too wide for its column is drawn as ###, and a reader of the preview cannot widen it.
    hides_numbers, prints_name = "###" in printed and not task.for_text, source.name in printed
    if hides_numbers or prints_name:
        again = {"widen": hides_numbers or task.for_text, "shown_name": task.name if prints_name else source.name}
        OFFICE.ask(request | again, max(1, deadline - time.monotonic()))
    return prints_name


def _has_foreign_parts(source: Path) -> bool:
    with Package(source) as package:
        return any(not part.endswith(".docx") for part in package.related(package.main, "/aFChunk").values())


def _text(pdf: str) -> str:
    with pypdfium2.PdfDocument(pdf) as pages:
        return "\n".join(page.get_textpage().get_text_range() for page in pages)
