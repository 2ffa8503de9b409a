"""Writes text and tables on plain pages, for the engines that read a document but cannot lay it out."""

import html
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rdocx
from rdocx.shared import Pt

from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.contents import sheets
from backroom.conversion.documents.contents.sheets import Sheet
from backroom.conversion.documents.preparation.sheets import xlsx
from backroom.conversion.engines.libraries import pdf_parts

Rows = Sequence[Sequence[str]]
_A4, _MARGIN, _WIDEST_PAGE = (595, 842), 40, 1580  # in points. Word allows no page much wider than _WIDEST_PAGE
_CELLS_AT_ONCE = 1500  # the most cells in one rdocx document, since each takes 45 kB and 0.6 ms
_MAX_CELLS = 150_000


def printable_sheets(path: Path, kind: str) -> list[Sheet]:
    shown = [sheet for sheet in sheets.read(path, kind) if sheet.visible]
    if sum(sheet.cells for sheet in shown) > _MAX_CELLS:
        raise EngineFailed("too_large", f"it has more than {_MAX_CELLS:,} cells, which only LibreOffice takes")
    if kind == "xlsx" and xlsx.lacks_results(path):
        raise EngineFailed("uncalculated", "its formulas have no saved results, and only LibreOffice calculates")
    return shown


def block(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text.strip()).replace(chr(10), '<br>')}</{tag}>"


def table(rows: Rows) -> str:
    width = max(map(len, rows), default=0)
    lines = ("".join(block("td", cell) for cell in [*row, *[""] * (width - len(row))]) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>" if width else ""


def write_pages(parts: Iterable[str], target: str, *, wide: bool = False) -> None:
    """Write the parts, which are HTML, as one PDF. Each part starts a new page."""
    pdf_parts.save((_document(part, _A4[::-1] if wide else _A4).to_pdf() for part in parts), target)


def write_tables(tables: Iterable[tuple[str, Rows]], target: str) -> None:
    pdf_parts.save((document.to_pdf() for title, rows in tables for document in _sheet(title, rows)), target)


def _sheet(title: str, rows: Rows) -> Iterator[rdocx.Document]:
    rows = [row for row in rows if any(map(str.strip, row))]
    used = sorted({index for row in rows for index, cell in enumerate(row) if cell.strip()})
    rows = [[row[index] if index < len(row) else "" for index in used] for row in rows]
    widths = [
        14 + 5.5 * min(40, max(len(cell.strip().encode("gb18030", "replace")) for cell in column))
        for column in zip(*rows, strict=True)
    ]
    while widths:
        # As many columns as the widest page holds.
        count = max(n for n in range(1, len(widths) + 1) if sum(widths[:n]) <= _WIDEST_PAGE - 2 * _MARGIN)
        needed = round(sum(widths[:count])) + 2 * _MARGIN
        page, step = _A4 if needed <= _A4[0] else (max(needed, _A4[1]), _A4[0]), max(1, _CELLS_AT_ONCE // count)
        for start in range(0, len(rows), step):
            part = table([row[:count] for row in rows[start : start + step]])
            document = _document(block("h3", title) * (start == 0) + part, page)
            document.tables[0].grid_widths = [Pt(width) for width in widths[:count]]
            yield document
        rows, widths = [row[count:] for row in rows], widths[count:]


def _document(markup: str, page: Sequence[int]) -> rdocx.Document:
    document = rdocx.Document.from_html(markup or "<p></p>")[0]
    document.default_font_size = Pt(10)
    margins: dict[str, Any] = {f"margin_{side}": Pt(_MARGIN) for side in ("left", "right", "top", "bottom")}
    document.update_section(0, page_width=Pt(page[0]), page_height=Pt(page[1]), **margins)
    for index in range(len(document.tables)):
        document.tables[index].set_borders("single", size=4, color="BBBBBB")
    return document
