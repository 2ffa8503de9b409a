"""Setting a workbook up for printing, as its author did not. It runs in LibreOffice's engine process.

Lengths are in hundredths of a millimetre.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import uno
from com.sun.star.util import MalformedNumberFormatException

from backroom.conversion.engines.libreoffice.cell_fitting import Fitter, address
from backroom.conversion.rules.task import CellsByFormat

_NUMBERS, _TEXT = 1 | 2 | 16, 4  # cell flags: values, dates and formulas; strings
_FORMULAS = 16
_LEGIBLE = 0.7  # 11 pt becomes about 8
_WIDEST_PAGE = 500_000  # PDF readers stop at 200 inches
_WIDEST_COLUMN = 20_000
# So many empty rows or columns in a run are no spacing, but the way to a stray cell.
_GAP_ROWS, _GAP_COLUMNS = 200, 50


def apply_number_formats(workbook: Any, formats: CellsByFormat) -> None:
    known, english = workbook.NumberFormats, uno.createUnoStruct("com.sun.star.lang.Locale", "en", "US", "")
    for code, runs in formats.items():
        ranges = workbook.createInstance("com.sun.star.sheet.SheetCellRanges")
        ranges.addRangeAddresses(tuple(address(*run) for run in runs), False)
        with contextlib.suppress(MalformedNumberFormatException):
            ranges.NumberFormat = known.addNewConverted(code, english, english)


def expose_unknown_functions(workbook: Any) -> None:
    """IFERROR would turn a function that LibreOffice lacks into a plausible 0. It writes those in lower case."""
    for sheet in workbook.Sheets:
        formulas = sheet.queryContentCells(_FORMULAS)
        if formulas.Count:
            search = formulas.createSearchDescriptor()
            search.SearchRegularExpression = search.SearchCaseSensitive = True
            search.SearchString = r'^(?=.*(IFERROR|ISERR))([^"]|"[^"]*")*?[a-z]\('
            found = formulas.findAll(search)
            for cell in found.Cells if found else ():
                cell.Formula = "=unknown()"


def set_up(workbook: Any, fitter: Fitter | None, *, widen: bool, for_text: bool) -> None:
    styles = workbook.StyleFamilies.getByName("PageStyles")
    wide: dict[str, list[tuple[Any, int]]] = {}
    for sheet in workbook.Sheets:
        if sheet.IsVisible:
            used = _used(sheet)
            _close_gaps(sheet, used)
            may_widen = for_text or not _is_set_up(styles.getByName(sheet.PageStyle), [sheet])
            if widen and may_widen:
                _widen(sheet, used, _NUMBERS | _TEXT if for_text else _NUMBERS)
            if widen and (numbers := sheet.queryContentCells(_NUMBERS)).Count:
                numbers.ShrinkToFit = True
            _fit_rows(sheet)
            if fitter:
                fitter.fit(workbook, sheet, may_widen=may_widen)
            if width := _width_if_cut(workbook, sheet, used):
                wide.setdefault(sheet.PageStyle, []).append((sheet, width))
    for name, sheets in wide.items():
        style = styles.getByName(name)
        if for_text or not _is_set_up(style, [sheet for sheet, _ in sheets]):
            _fit_to_width(style, max(_wrap_notes(sheet, width) for sheet, width in sheets))


def _used(sheet: Any) -> Any:
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(False)
    return cursor.RangeAddress


def _is_set_up(style: Any, sheets: list[Any]) -> bool:
    if style.PageScale not in (0, 100) or style.ScaleToPages or style.ScaleToPagesX or style.ScaleToPagesY:
        return True
    return any(
        sheet.PrintAreas or sheet.PrintTitleColumns or any(each.ManualBreak for each in sheet.ColumnPageBreaks)
        for sheet in sheets
    )


def _fit_to_width(style: Any, needed: int) -> None:
    """A row cut across pages cannot be read. The page turns, and then grows, before the type gets too small."""
    margins, (short, long) = style.LeftMargin + style.RightMargin, sorted((style.Width, style.Height))
    width = max(long, round(needed * _LEGIBLE) + margins)
    if needed * 0.85 > style.Width - margins:
        style.IsLandscape = True
        style.Width, style.Height = min(width, _WIDEST_PAGE), short
    style.ScaleToPagesX = math.ceil(width / _WIDEST_PAGE)


def _width_if_cut(workbook: Any, sheet: Any, used: Any) -> int:
    """Up to the right edge of the last page, which takes in charts and text that runs over the last column."""
    count = workbook.getRendererCount(sheet, ())
    last = workbook.getRenderer(count - 1, sheet, ()) if count else ()
    area = next((each.Value for each in last if each.Name == "SourceRange"), None)
    if area is None or (area.StartColumn == 0 and area.EndColumn >= used.EndColumn):
        return 0
    return int(sheet.getCellRangeByPosition(0, 0, max(area.EndColumn, used.EndColumn), 0).Size.Width)


def _wrap_notes(sheet: Any, width: int) -> int:
    """A paragraph in one line, running far past the last column, would make the page a strip. Returns the new width."""
    used = _used(sheet)
    if width - sheet.getCellRangeByPosition(0, 0, used.EndColumn, 0).Size.Width < _WIDEST_COLUMN:
        return width
    search = sheet.createSearchDescriptor()
    search.SearchRegularExpression, search.SearchString = True, ".{120}"
    for cells in sheet.findAll(search) or ():
        if cells.Columns.IsVisible:
            cells.Columns.Width = max(cells.Columns.Width, _WIDEST_COLUMN // 2)
            cells.IsTextWrapped = True
            width = sheet.getCellRangeByPosition(0, 0, used.EndColumn, 0).Size.Width
    return width


def _close_gaps(sheet: Any, used: Any) -> None:
    if used.EndRow <= _GAP_ROWS and used.EndColumn <= _GAP_COLUMNS:
        return
    filled = sheet.queryContentCells(_NUMBERS | _TEXT).RangeAddresses
    drawn = [(shape.Position, shape.Size) for shape in sheet.DrawPage]
    for first, last in _gaps([(each.StartRow, each.EndRow) for each in filled], _GAP_ROWS):
        gap = sheet.getCellRangeByPosition(0, first, 0, last)
        if not any(0 < at.Y + size.Height - gap.Position.Y < gap.Size.Height + size.Height for at, size in drawn):
            gap.Rows.IsVisible = False
    for first, last in _gaps([(each.StartColumn, each.EndColumn) for each in filled], _GAP_COLUMNS):
        gap = sheet.getCellRangeByPosition(first, 0, last, 0)
        if not any(0 < at.X + size.Width - gap.Position.X < gap.Size.Width + size.Width for at, size in drawn):
            gap.Columns.IsVisible = False


def _gaps(spans: list[tuple[int, int]], longest: int) -> Iterator[tuple[int, int]]:
    """The inner part of each long run between the spans. A tenth stays, for what runs over or is merged."""
    reached = -1
    for start, end in sorted(spans):
        if start - reached > longest:
            yield reached + 1 + longest // 10, start - 1
        reached = max(reached, end)


def _fit_rows(sheet: Any) -> None:
    """Libraries save no height for a row of wrapped text, and LibreOffice works one out only when a format changes."""
    for alike in sheet.UniqueCellFormatRanges:
        if alike.IsTextWrapped and (cells := alike.queryContentCells(_NUMBERS | _TEXT)).Count:
            cells.IsTextWrapped = False
            cells.IsTextWrapped = True


def _widen(sheet: Any, used: Any, flags: int) -> None:
    """Each visible column, to what its cells of these kinds need."""
    for index in range(used.EndColumn + 1):
        column = sheet.Columns.getByIndex(index)
        if column.IsVisible and column.queryContentCells(flags).Count:
            before = column.Width
            column.OptimalWidth = True
            column.Width = max(before, min(column.Width, _WIDEST_COLUMN if flags & _TEXT else 4500))
