"""Gives a workbook the print set-up that its author left out, so that no row is cut across pages.

Lengths are in hundredths of a millimetre.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import uno
from com.sun.star.util import MalformedNumberFormatException

from backroom.conversion.engines.libreoffice.cell_fitting import Fitter, address
from backroom.conversion.rules.task import CellsByFormat

_NUMBERS, _TEXT = 1 | 2 | 16, 4  # cell flags: values, dates and formulas; strings
_FORMULAS = 16
_MIN_SCALE = 0.7  # 11 pt becomes about 8
_WIDEST_PAGE = 500_000  # PDF readers stop at 200 inches
_WIDEST_COLUMN, _WIDEST_NUMBER_COLUMN = 20_000, 4500
_MIN_PORTRAIT_SCALE = 0.85
# A gap of more empty rows or columns than this gets hidden. It is taken to come from a stray cell, not to be spacing.
_GAP_ROWS, _GAP_COLUMNS = 200, 50


class _WideSheet(NamedTuple):
    sheet: Any
    width: int
    may_change: bool  # false if its author has set it up for printing


def apply_number_formats(workbook: Any, formats: CellsByFormat) -> None:
    known, english = workbook.NumberFormats, uno.createUnoStruct("com.sun.star.lang.Locale", "en", "US", "")
    for code, runs in formats.items():
        ranges = workbook.createInstance("com.sun.star.sheet.SheetCellRanges")
        ranges.addRangeAddresses(tuple(address(*run) for run in runs), False)
        with contextlib.suppress(MalformedNumberFormatException):
            ranges.NumberFormat = known.addNewConverted(code, english, english)


def expose_unknown_functions(workbook: Any) -> None:
    """Make unknown functions show #NAME?, which IFERROR would hide. LibreOffice writes their names in lower case."""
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
    wide: dict[str, list[_WideSheet]] = {}  # by page style
    for sheet in workbook.Sheets:
        if sheet.IsVisible:
            used = _used_area(sheet)
            _hide_long_gaps(sheet, used)
            may_widen = for_text or not _has_own_print_setup(styles.getByName(sheet.PageStyle), sheet)
            _limit_page_layout(sheet, used)
            if widen and may_widen:
                _widen(sheet, used, _NUMBERS | _TEXT if for_text else _NUMBERS)
            if widen and (numbers := sheet.queryContentCells(_NUMBERS)).Count:
                numbers.ShrinkToFit = True
            _recalculate_row_heights(sheet)
            if fitter:
                fitter.fit(workbook, sheet, may_widen=may_widen)
            if width := _width_if_cut(workbook, sheet, used):
                wide.setdefault(sheet.PageStyle, []).append(_WideSheet(sheet, width, may_widen))
    for name, sheets in wide.items():
        if all(each.may_change for each in sheets):
            _fit_to_width(styles.getByName(name), max(_wrap_notes(each.sheet, each.width) for each in sheets))


def _used_area(sheet: Any) -> Any:
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(False)
    return cursor.RangeAddress


def _limit_page_layout(sheet: Any, used: Any) -> None:
    """Make the whole sheet the print area, if it has none. LibreOffice trims either to the cells and shapes in use.

    Without a print area, it also puts page breaks into the million empty rows, each time that it counts pages.
    """
    if sheet.AutomaticPrintArea and (used.EndRow or used.EndColumn):  # false if it has an area, or is not to be printed
        sheet.PrintAreas = (sheet.RangeAddress,)


def _has_own_print_setup(style: Any, sheet: Any) -> bool:
    if style.PageScale not in (0, 100) or style.ScaleToPages or style.ScaleToPagesX or style.ScaleToPagesY:
        return True
    return bool(sheet.PrintAreas or sheet.PrintTitleColumns) or _has_manual_column_break(sheet)


def _has_manual_column_break(sheet: Any) -> bool:
    # The list also has the automatic breaks in all 16,384 columns. A print area of one cell leaves out those.
    if is_automatic := sheet.AutomaticPrintArea:
        sheet.PrintAreas = (address(sheet.RangeAddress.Sheet, 0, 0, 0),)
    found = any(each.ManualBreak for each in sheet.ColumnPageBreaks)
    if is_automatic:
        sheet.AutomaticPrintArea = True
    return found


def _fit_to_width(style: Any, needed: int) -> None:
    """Fit the sheet to one page's width. The page turns to landscape, and then grows, to keep the text legible."""
    margins, (short, long) = style.LeftMargin + style.RightMargin, sorted((style.Width, style.Height))
    width = max(long, round(needed * _MIN_SCALE) + margins)
    if needed * _MIN_PORTRAIT_SCALE > style.Width - margins:
        # Set in one step, because each change of a style lays its sheets out again.
        style.Size = uno.createUnoStruct("com.sun.star.awt.Size", min(width, _WIDEST_PAGE), short)
    style.ScaleToPagesX = math.ceil(width / _WIDEST_PAGE)


def _width_if_cut(workbook: Any, sheet: Any, used: Any) -> int:
    """The printed width, with charts and overflowing text, if the sheet is split across pages. Otherwise 0."""
    count = workbook.getRendererCount(sheet, ())
    last = workbook.getRenderer(count - 1, sheet, ()) if count else ()
    area = next((each.Value for each in last if each.Name == "SourceRange"), None)
    if area is None or (area.StartColumn == 0 and area.EndColumn >= used.EndColumn):
        return 0
    return int(sheet.getCellRangeByPosition(0, 0, max(area.EndColumn, used.EndColumn), 0).Size.Width)


def _wrap_notes(sheet: Any, width: int) -> int:
    """Wrap long notes that run far past the last column, and would make the page very wide. Returns the new width."""
    used = _used_area(sheet)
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


def _hide_long_gaps(sheet: Any, used: Any) -> None:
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
    """The first and last index of each gap between the spans that is longer than `longest`.

    A gap's first few cells are left out, because overflowing text or a merged cell may reach into them.
    """
    reached = -1
    for start, end in sorted(spans):
        if start - reached > longest:
            yield reached + 1 + longest // 10, start - 1
        reached = max(reached, end)


def _recalculate_row_heights(sheet: Any) -> None:
    """Make LibreOffice recalculate the heights of rows with wrapped text, by switching wrapping off and on.

    Libraries save no height for such a row, and LibreOffice works one out only when a format changes.
    """
    for alike in sheet.UniqueCellFormatRanges:
        if alike.IsTextWrapped and (cells := alike.queryContentCells(_NUMBERS | _TEXT)).Count:
            cells.IsTextWrapped = False
            cells.IsTextWrapped = True


def _widen(sheet: Any, used: Any, flags: int) -> None:
    """Widen each visible column to fit its cells of the kinds in `flags`."""
    for index in range(used.EndColumn + 1):
        column = sheet.Columns.getByIndex(index)
        if column.IsVisible and column.queryContentCells(flags).Count:
            before = column.Width
            column.OptimalWidth = True
            column.Width = max(before, min(column.Width, _WIDEST_COLUMN if flags & _TEXT else _WIDEST_NUMBER_COLUMN))
