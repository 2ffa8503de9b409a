"""A document's contents, whatever its type."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from backroom.conversion.contents import markup, records, sheets
from backroom.conversion.contents.packages import Package
from backroom.conversion.fidelity import Contents

_MARKUP = {
    "docx": markup.docx,
    "pptx": markup.pptx,
    "vsdx": markup.vsdx,
    "odt": markup.open_document,
    "odp": markup.open_document,
}


def read(path: Path, kind: str) -> Contents | None:
    """None when they cannot be told."""
    try:
        if kind in _MARKUP:
            with Package(path) as package:
                return _MARKUP[kind](package)
        if kind in ("xlsx", "xls", "ods"):
            return _workbook(path, kind)
        return _OTHERS[kind](path)
    except Exception:  # the parsers of damaged files raise whatever they run into
        return None


def _workbook(path: Path, kind: str) -> Contents:
    contents = Contents()
    for sheet in sheets.read(path, kind):
        contents.shown += sheet.contents.shown
        contents.hidden += sheet.contents.hidden
        if sheet.visible:
            contents.allowed.append(sheet.name)
        if sheet.visible and sheet.part:
            with Package(path) as package:
                contents.shown += markup.drawn(package, sheet.part)
    return contents


def _vsd(path: Path) -> Contents:
    """Only libvisio reads these, so this shows what was lost after it and not by it."""
    return Contents(
        [subprocess.run(["vsd2text", path], capture_output=True, check=True).stdout.decode(errors="replace")]
    )


_OTHERS: dict[str, Callable[[Path], Contents]] = {
    "doc": records.doc,
    "ppt": records.ppt,
    "vsd": _vsd,
    "rtf": lambda path: Contents([rtf_to_text(path.read_text("latin-1"), errors="replace")]),
    "txt": lambda path: Contents([path.read_text("utf-8")]),
}
