"""Writes rows as CSV or XLSX. In both, a text that looks like a formula stays text."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import xlsxwriter

from backroom.backbone.errors import Permanent
from backroom.pricing.feeds.parsing.tables import SHEET_ROWS, Number
from backroom.pricing.feeds.parsing.values.cells import FORMULA_STARTS

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

WriteRow = Callable[[Iterable[object]], object]


@contextmanager
def csv_writer(path: Path, delimiter: str = ",", encoding: str = "utf-8") -> Iterator[WriteRow]:
    # Without the byte order mark, Excel reads UTF-8 in the local code page.
    encoding = "utf-8-sig" if encoding in ("utf-8", "ascii") else encoding
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        rows = csv.writer(file, delimiter=delimiter)
        yield lambda cells: rows.writerow(map(_as_text, cells))


def _as_text(cell: object) -> object:
    """Put an apostrophe before a cell that starts like a formula, so that a spreadsheet does not run it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


@contextmanager
def xlsx_writer(path: Path, title: str, widths: Iterable[int]) -> Iterator[WriteRow]:
    """The first row is the header. A cell's Python type decides its type, and a `Decimal` shows all its decimals."""
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as workbook:
        sheet, numbers = workbook.add_worksheet(title), count()
        style = cache(lambda form, bold=False: workbook.add_format({"num_format": form, "bold": bold}))
        sheet.freeze_panes(1, 0)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)

        def write_row(cells: Iterable[Any]) -> None:
            row = next(numbers)
            if row >= SHEET_ROWS:
                raise Permanent("too_large", f"a sheet has at most {SHEET_ROWS:,} rows; export CSV, or one shop")
            for column, cell in enumerate(cells):
                if cell is None or cell == "":
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, datetime):
                    sheet.write_datetime(row, column, cell, style("yyyy-mm-dd hh:mm:ss"))
                elif isinstance(cell, Number):
                    sheet.write_number(row, column, cell.value, style(cell.form))
                elif isinstance(cell, int | Decimal):
                    decimals = len(str(cell).partition(".")[2])
                    sheet.write_number(row, column, cell, style(f"0.{'0' * decimals}".removesuffix(".")))
                else:
                    sheet.write_string(row, column, str(cell), style("@", row == 0))

        yield write_row
