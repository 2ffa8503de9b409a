"""The engine `calamine`: a workbook's values as plain tables, without their number formats."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook

from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.contents.sheets import Sheet
from backroom.conversion.engines.libraries import reading_view
from backroom.conversion.rules.task import Task

_MAX_GRID_CELLS = 25_000_000  # calamine holds a sheet as one grid, at 32 bytes a cell


def convert(task: Task) -> None:
    sheets = reading_view.printable_sheets(Path(task.source), task.type)
    if any(sheet.area > _MAX_GRID_CELLS for sheet in sheets):
        raise EngineFailed("too_large", "its cells lie too far apart for calamine")
    with CalamineWorkbook.from_path(task.source) as workbook:
        tables = [(sheet.name, list(_rows(workbook, sheet))) for sheet in sheets if sheet.area]
    reading_view.write_tables(tables, task.target)


def _rows(workbook: CalamineWorkbook, sheet: Sheet) -> Iterator[list[str]]:
    grid = workbook.get_sheet_by_name(sheet.name)
    left = grid.start[1] if grid.start else 0
    # iter_rows starts at the sheet's first row, but at its first used column.
    for row, values in enumerate(grid.iter_rows() if grid.start else ()):
        if values.count("") < len(values):
            yield ["" if sheet.hides(row, column) else _as_text(value) for column, value in enumerate(values, left)]


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else str(value)
