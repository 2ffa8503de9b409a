"""Writes rows of text as a workbook. Every cell is text, so that no engine rounds, parses or calculates it."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

import xlsxwriter

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.conversion.rules import ranges

_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\d[\d.,' ]*[%)€]?")
_WIDE = re.compile(r"[A-Z&\u0370-\u2e7f]")
_WIDEST_LETTERS = re.compile(r"[MWmw@%—ЖШЩЮжшщю\u2e80-\U0010ffff]")
_MAX_CELL_WIDTH, _MAX_CELL_LINES = 60, 25  # the width is in Excel's unit: the width of one digit
_PAGE_ROWS = 58  # the most rows that a page holds
_MAX_COLUMNS = 1024
_FONT = {"font_name": "Liberation Sans", "font_size": 10}


def write(rows: Iterable[list[str]], target: Path, last_page: int | None) -> None:
    with xlsxwriter.Workbook(
        target, {"constant_memory": True, "tmpdir": str(target.parent), "default_format_properties": _FONT}
    ) as workbook:
        sheet = workbook.add_worksheet("Table")
        sheet.set_paper(9)  # A4
        base = {"border": 1, "border_color": "#D0D0D0", "valign": "top", "num_format": "@"}
        text, long, number = (workbook.add_format(base | own) for own in ({}, {"text_wrap": True}, {"align": "right"}))
        widths: dict[int, int] = {}
        for index, row in enumerate(_rows_to_print(rows, last_page)):
            for column, cell in enumerate(row):
                width = max(map(_width, cell.split("\n")))
                widths[column] = max(widths.get(column, 2), min(width, _MAX_CELL_WIDTH))
                style = long if width > _MAX_CELL_WIDTH or "\n" in cell else number if _NUMBER.fullmatch(cell) else text
                if cell.startswith("<r>"):  # XlsxWriter would take such text for its own rich-text markup
                    cell = "\u200b" + cell
                sheet.write_string(index, column, cell, style)
        for column, width in widths.items():
            sheet.set_column(column, column, width + 2)


def _rows_to_print(rows: Iterable[list[str]], last_page: int | None) -> list[list[str]]:
    kept: list[list[str]] = []
    for row in rows:
        while row and not row[-1]:
            row.pop()
        if len(row) > _MAX_COLUMNS:
            raise Permanent("too_large", f"row {len(kept) + 1} has more than {_MAX_COLUMNS:,} cells")
        kept += _split_tall_row([cell.replace("\r\n", "\n") for cell in row])
        if len(kept) > _PAGE_ROWS * (last_page or limits.DOCUMENT_PAGES):
            if last_page is None:
                raise ranges.too_long()
            break
    return kept


def _split_tall_row(row: list[str]) -> Iterator[list[str]]:
    """A cell cannot be taller than a page, so a longer one goes on in the rows below."""
    if all(len(cell) < 600 and cell.count("\n") < _MAX_CELL_LINES for cell in row):
        yield row
        return
    wrapped = [
        [part for line in cell.split("\n") for part in textwrap.wrap(line, _MAX_CELL_WIDTH) or [""]] for cell in row
    ]
    pieces = (["\n".join(lines[at : at + 12]) for at in range(0, len(lines), 12)] for lines in wrapped)
    yield from map(list, zip_longest(*pieces, fillvalue=""))


def _width(line: str) -> int:
    """A line's width in Arial digits. It errs on the wide side, or the next cell would cut the text off."""
    if line.isdecimal() and line.isascii():
        return len(line)
    return round(len(line) + 0.35 * len(_WIDE.findall(line)) + 0.9 * len(_WIDEST_LETTERS.findall(line)))
