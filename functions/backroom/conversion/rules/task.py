"""What an engine is asked to do. LibreOffice's process imports this, so it uses only the standard library."""

from __future__ import annotations

from dataclasses import dataclass, field

# For each number format code, the cells that need it: runs of [sheet, column, first row, last row].
CellsByFormat = dict[str, list[list[int]]]


@dataclass(frozen=True)
class Task:
    """Write the file `source` as a PDF to `target`. The engine may stop after `last_page`."""

    source: str
    type: str
    target: str
    last_page: int
    password: str | None = None
    pdfa: str | None = None
    for_text: bool = False  # the result will be text, so complete cells matter more than the layout
    cells_fit: bool = False  # we wrote this workbook ourselves, and every cell has room for its text
    name: str = "document"  # the user's name for the file, in case a page header prints it
    number_formats: CellsByFormat = field(default_factory=dict)  # only for xls files
