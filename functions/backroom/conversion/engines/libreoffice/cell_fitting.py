"""Makes room for text that its cell would cut off, because the reader of a PDF cannot widen a column.

Asking LibreOffice about each cell would take longer than printing it, so cells are fetched in blocks and their text is
measured here. Lengths are in hundredths of a millimetre.
"""

from __future__ import annotations

import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import uno

_CONTENT = 1 | 2 | 4 | 16  # cell flags: values, dates, strings and formulas
_TEXT, _TEXT_RESULT = 4, 2  # flags for cells with text, and for formulas whose result is text
_POINT = 2540 / 72
_PADDING = 70
# A column grows up to _PREFERRED_WIDTH, and further only for a very long text.
_PREFERRED_WIDTH, _MAX_WIDTH = 6000, 20_000
_MAX_LINES = 20
_BLOCK_CELLS = 50_000
# Splits text where a line may break: after a word, or a CJK character.
_PIECES = re.compile(r"[\u2e80-\U0010ffff]|[^\s\u2e80-\U0010ffff]+\s*|\s+")
_PROPERTIES = (
    *("CharFontName", "CharHeight", "CharWeight", "HoriJustify", "IsTextWrapped"),
    *("Orientation", "ParaIndent", "RotateAngle", "ShrinkToFit"),
)


class Font(dict):  # type: ignore[type-arg]
    """Maps a character to its width in this font, as a share of the font's size."""

    def __init__(self, device: Any, name: str, weight: float) -> None:
        wanted = uno.createUnoStruct("com.sun.star.awt.FontDescriptor")
        wanted.Name, wanted.Weight, wanted.Height = name, weight, 1000
        self._font = device.getFont(wanted)
        metric = self._font.getFontMetric()
        self.line_height = (metric.Ascent + metric.Descent) / 1000
        widths = self._font.getCharWidths(uno.Char(" "), uno.Char("~"))
        super().__init__({chr(code): width / 1000 for code, width in enumerate(widths, 32)})

    def __missing__(self, character: str) -> float:
        is_wide = unicodedata.east_asian_width(character) in "WF"
        self[character] = width = 1 if is_wide else self._font.getStringWidth(character) / 1000
        return width


@dataclass(frozen=True)
class _Format:
    font: Font
    size: float
    alignment: str
    wraps: bool
    margin: int
    columns: int  # how many columns the cell spans; more than one only if it is merged
    rows: int

    @property
    def is_merged(self) -> bool:
        return self.columns * self.rows > 1

    def width(self, text: str) -> float:
        return float(sum(map(self.font.__getitem__, text))) * self.size

    def line_height(self, text: str) -> float:
        has_cjk = max(text) >= "\u2e80"
        return float(self.size * max(self.font.line_height, 1.45 * has_cjk))

    def lines(self, text: str, room: float) -> int:
        count, room = 0, max(room - self.margin, self.size)
        for paragraph in text.rstrip().split("\n"):
            count, used = count + 1, 0.0
            for piece in _PIECES.findall(paragraph) if self.width(paragraph) > room else ():
                needed = self.width(piece.rstrip())
                if used and used + needed > room:
                    count, used = count + 1, 0
                count += int(needed // room)
                used += self.width(piece) - needed // room * room
        return count


@dataclass(frozen=True)
class _Cell:
    row: int
    column: int
    text: str
    format: _Format


class Fitter:
    def __init__(self, device: Any) -> None:
        self._font = functools.lru_cache(200)(functools.partial(Font, device))

    def fit(self, workbook: Any, sheet: Any, *, may_widen: bool) -> None:
        """Make room for the sheet's text. With `may_widen`, columns are first widened, up to a limit.

        Text that is still cut off is then wrapped, and its row is made taller.
        """
        grid = _Grid(sheet)
        overflowing = [cell for cell in self._cells(sheet, grid) if grid.overflows(cell)]
        if may_widen:
            grid.widen([cell for cell in overflowing if not cell.format.is_merged])
        cut = [cell for cell in overflowing if not cell.format.wraps and grid.cuts_off(cell)]
        if cut:
            ranges = workbook.createInstance("com.sun.star.sheet.SheetCellRanges")
            ranges.addRangeAddresses(tuple(_addresses(sheet.RangeAddress.Sheet, cut)), False)
            ranges.IsTextWrapped = True
        wrapped = cut + [cell for cell in overflowing if cell.format.wraps]
        grid.heighten(wrapped)

    def _cells(self, sheet: Any, grid: _Grid) -> Iterator[_Cell]:
        """The text cells that may need room. Also marks merged cells as filled in `grid`, since they stop overflow."""
        texts = _texts(sheet)
        for same_format in sheet.UniqueCellFormatRanges if texts else ():
            areas = same_format.RangeAddresses
            span = _merged_span(sheet, areas[0])
            for area in areas if span != (1, 1) else ():
                grid.fill(area, *span)
            found = [
                (row, column, texts[column][row])
                for area in areas
                for column in _keys_in(range(area.StartColumn, area.EndColumn + 1), texts)
                for row in _keys_in(range(area.StartRow, area.EndRow + 1), texts[column])
            ]
            if not found:
                continue
            name, size, weight, alignment, wraps, direction, indent, angle, shrinks = same_format.getPropertyValues(
                _PROPERTIES
            )
            if not angle and direction.value == "STANDARD" and (wraps or not shrinks) and alignment.value != "REPEAT":
                wraps = wraps or alignment.value == "BLOCK"
                cell_format = _Format(
                    self._font(name, weight), size * _POINT, alignment.value, wraps, indent + _PADDING, *span
                )
                yield from (_Cell(row, column, text, cell_format) for row, column, text in found)


class _Grid:
    """A sheet's columns and rows, and which of its cells are filled."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._columns, self._rows = sheet, sheet.Columns, sheet.Rows
        self._width = functools.cache(self._read_width)
        self._filled: dict[int, bytearray] = defaultdict(bytearray)
        for area in sheet.queryContentCells(_CONTENT).RangeAddresses:
            self.fill(area)
        printed = sheet.PrintAreas
        self._first = min((area.StartColumn for area in printed), default=0)
        self._last = max((area.EndColumn for area in printed), default=self._columns.Count - 1)

    def fill(self, area: Any, columns: int = 1, rows: int = 1) -> None:
        for column in range(area.StartColumn, area.EndColumn + columns):
            filled, end = self._filled[column], area.EndRow + rows
            filled.extend(bytes(max(0, end - len(filled))))
            filled[area.StartRow : end] = b"\1" * (end - area.StartRow)

    def _read_width(self, column: int) -> int:
        visible, width = self._columns.getByIndex(column).getPropertyValues(("IsVisible", "Width"))
        return int(width * visible)

    def _room(self, cell: _Cell) -> int:
        return sum(map(self._width, range(cell.column, cell.column + cell.format.columns)))

    def _excess(self, cell: _Cell) -> float:
        return cell.format.width(cell.text.rstrip()) + cell.format.margin - self._room(cell)

    def overflows(self, cell: _Cell) -> bool:
        """Whether the cell is printed, and one line of it does not hold its text."""
        is_printed = self._first <= cell.column <= self._last and self._room(cell) > 0
        return is_printed and bool(cell.text.strip()) and (self._excess(cell) > 0 or "\n" in cell.text)

    def cuts_off(self, cell: _Cell) -> bool:
        """Whether the cell's unwrapped text is cut off, even after running over its empty neighbours.

        Left-aligned text runs to the right, right-aligned text to the left, and centred text both ways.
        """
        excess = self._excess(cell) - _PADDING / 2
        if excess <= 0 or cell.format.is_merged:
            return excess > 0
        is_right_to_left = unicodedata.bidirectional(cell.text[0]) in ("R", "AL")
        standard = (-1,) if is_right_to_left and not self._sheet.TableLayout else (1,)
        steps = {"CENTER": (-1, 1), "RIGHT": (-1,), "LEFT": (1,)}.get(cell.format.alignment, standard)
        return not all(self._has_room(cell, step, excess / len(steps)) for step in steps)

    def _has_room(self, cell: _Cell, step: int, needed: float) -> bool:
        column = cell.column + step
        while needed > 0 and self._first <= column <= self._last:
            if self._filled[column][cell.row : cell.row + 1] == b"\1":
                return False
            needed, column = needed - self._width(column), column + step
        return needed <= 0

    def widen(self, cells: list[_Cell]) -> None:
        wanted: dict[int, float] = {}
        for cell in cells:
            whole = (cell.format.width(cell.text.rstrip()) + cell.format.margin) * 1.03
            needed = whole / _MAX_LINES  # a row cannot be taller than a page
            if not cell.format.wraps:
                needed = max(needed, min(whole, _PREFERRED_WIDTH)) * self.cuts_off(cell)
            wanted[cell.column] = max(wanted.get(cell.column, 0), min(needed, _MAX_WIDTH))
        for column, width in wanted.items():
            if width > self._width(column):
                self._columns.getByIndex(column).Width = math.ceil(width)
        self._width.cache_clear()

    def heighten(self, cells: list[_Cell]) -> None:
        """Grow rows to fit wrapped text. LibreOffice does not for merged cells, or for rows with a saved height."""
        wanted: dict[tuple[int, int], tuple[float, float]] = {}
        for cell in cells:
            line = cell.format.line_height(cell.text)
            needed = cell.format.lines(cell.text, self._room(cell) * 0.98) * line
            key = (cell.format.rows, cell.row)
            wanted[key] = max(wanted.get(key, (0, 0)), (needed, line))
        for (count, first), (needed, line) in sorted(wanted.items()):
            rows = [self._rows.getByIndex(index) for index in range(first, first + count) if needed > line]
            shown = [(row, row.Height) for row in rows if row.IsVisible]
            lacking = needed - sum(height for _, height in shown)
            if shown and lacking > line / 2:
                last, height = shown[-1]
                last.Height = height + math.ceil(lacking) + _PADDING


def _texts(sheet: Any) -> dict[int, dict[int, str]]:
    """The text of each text cell, by column and row."""
    areas = (*sheet.queryContentCells(_TEXT).RangeAddresses, *sheet.queryFormulaCells(_TEXT_RESULT).RangeAddresses)
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    for left, top, right, bottom in _blocks(areas):
        for row, values in enumerate(sheet.getCellRangeByPosition(left, top, right, bottom).getDataArray(), top):
            for column, value in enumerate(values, left):
                if value and isinstance(value, str):
                    texts[column][row] = value
    return dict(texts)


def _blocks(areas: Iterable[Any]) -> list[tuple[int, int, int, int]]:
    """Merge the areas into a few rectangles, so that few calls fetch them all."""
    blocks: list[tuple[int, int, int, int]] = []
    for area in sorted((each.StartColumn, each.StartRow, each.EndColumn, each.EndRow) for each in areas):
        if blocks:
            last = blocks[-1]
            both = (last[0], min(last[1], area[1]), max(last[2], area[2]), max(last[3], area[3]))
            if _size(both) <= _size(last) + _size(area) + 100:
                blocks[-1] = both
                continue
        blocks.append(area)
    return [
        (left, start, right, min(bottom, start + step - 1))
        for left, top, right, bottom in blocks
        for step in [_BLOCK_CELLS // (right - left + 1)]
        for start in range(top, bottom + 1, step)
    ]


def _size(block: tuple[int, int, int, int]) -> int:
    return (block[2] - block[0] + 1) * (block[3] - block[1] + 1)


def _keys_in(span: range, known: dict[int, Any]) -> list[int]:
    return [each for each in span if each in known] if len(span) < len(known) else [n for n in known if n in span]


def _merged_span(sheet: Any, area: Any) -> tuple[int, int]:
    """How many columns and rows the area's first cell spans.

    LibreOffice counts the span as part of a cell's format, so all cells of one format have the same span.
    """
    cell = sheet.getCellByPosition(area.StartColumn, area.StartRow)
    if not cell.IsMerged:
        return 1, 1
    cursor = sheet.createCursorByRange(cell)
    cursor.collapseToMergedArea()
    whole = cursor.RangeAddress
    return whole.EndColumn - whole.StartColumn + 1, whole.EndRow - whole.StartRow + 1


def _addresses(sheet: int, cells: list[_Cell]) -> Iterator[Any]:
    """A range address for each vertical run of these cells."""
    places = enumerate(sorted((cell.column, cell.row) for cell in cells))
    for (column, _), run in itertools.groupby(places, lambda each: (each[1][0], each[1][1] - each[0])):
        rows = [row for _, (_, row) in run]
        yield address(sheet, column, rows[0], rows[-1])


def address(sheet: int, column: int, first_row: int, last_row: int) -> Any:
    return uno.createUnoStruct("com.sun.star.table.CellRangeAddress", sheet, column, first_row, column, last_row)
