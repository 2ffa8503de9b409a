"""A workbook's sheets: what their cells say, and which of them are hidden."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xlrd

from backroom.conversion.documents.packages import Package, attribute, is_on, name
from backroom.conversion.rules.fidelity import Contents

_COLUMNS, _ROWS = 1 << 14, 1 << 20
Area = tuple[range, range]  # rows and columns


@dataclass
class Sheet:
    """One sheet's text and what it hides.

    Of its numbers, `contents` has only the whole, unformatted ones, because engines differ in how they print others.
    """

    name: str
    visible: bool
    part: str = ""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    printed: list[Area] = field(default_factory=list)  # its print areas, if it has any
    merged: list[Area] = field(default_factory=list)
    contents: Contents = field(default_factory=Contents)
    cells: int = 0
    _shown: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    _height: int = 0
    _width: int = 0

    @property
    def area(self) -> int:
        return self._height * self._width

    def hides(self, row: int, column: int) -> bool:
        return not self.visible or row in self.hidden_rows or column in self.hidden_columns

    def add(self, row: int, column: int, text: str, *, is_masked: bool = False) -> None:
        """Record a cell's text. `is_masked` means that the cell may not be printed, such as for its number format."""
        self.cells += 1
        self._height, self._width = max(self._height, row + 1), max(self._width, column + 1)
        if self.hides(row, column):
            self.contents.hidden.append(text)
        elif is_masked or (self.printed and not any(row in rows and column in cols for rows, cols in self.printed)):
            self.contents.allowed.append(text)
        elif text:
            self._shown[row][column] = text

    def close(self) -> "Sheet":
        """Fill in `contents.shown`. Call this after the last `add`.

        Only the first cell of a merged area is printed. Files list those areas after the cells, so `add` cannot know
        them.
        """
        for rows, columns in self.merged:
            for row in rows if len(rows) < len(self._shown) else [each for each in self._shown if each in rows]:
                cells = self._shown.get(row, {})
                covered = [at for at in cells if at in columns and (row, at) != (rows.start, columns.start)]
                self.contents.allowed += map(cells.pop, covered)
        self.contents.shown = [text for cells in self._shown.values() for text in cells.values()]
        self._shown.clear()
        return self


def read(path: Path, kind: str) -> list[Sheet]:
    return [sheet.close() for sheet in {"xlsx": _xlsx, "xls": _xls, "ods": _ods}[kind](path)]


def _areas(references: str) -> list[Area]:
    """Parse references such as "Sheet1!$A$1:$C$9,Sheet1!$E:$F", or OpenDocument's "Sheet1.A1:Sheet1.C9"."""
    bare = re.sub(r"('[^']*'|[^\s,:!.']+)*[!.]|\$", "", references)
    found = re.findall(r"(?=\w)([A-Z]{0,3})(\d*)(?::([A-Z]{0,3})(\d*))?", bare)
    return [
        (
            range(int(top or 1) - 1, int(bottom or top or _ROWS)),
            range(position(f"{left or 'A'}1")[1], position(f"{right or left or 'XFD'}1")[1] + 1),
        )
        for left, top, right, bottom in found
    ]


def _hides_text(number_format: str) -> bool:
    """Whether this number format hides a cell's text. It does if its fourth part, the one for text, has no @."""
    parts = re.sub(r'"[^"]*"|\\.', "", number_format).split(";")
    return len(parts) > 3 and "@" not in parts[3]


def position(reference: str) -> tuple[int, int]:
    """The zero-based row and column of a reference such as "B7"."""
    letters, column = reference.rstrip("0123456789"), 0
    for letter in letters:
        column = column * 26 + ord(letter) - 64
    return int(reference[len(letters) :]) - 1, column - 1


def _xlsx(path: Path) -> Iterator[Sheet]:
    with Package(path) as package:
        shared = package.related(package.main, "/sharedStrings").values()
        strings = [_string(each) for part in shared for each in package.stream(part, "si")]
        parts = package.related(package.main, "/worksheet", "/chartsheet")
        workbook, masking = package.xml(package.main), _masking_styles(package)
        names = (each for each in workbook.iter("{*}definedName") if each.get("name") == "_xlnm.Print_Area")
        printed = {each.get("localSheetId"): _areas(each.text or "") for each in names}
        for index, entry in enumerate(workbook.iter("{*}sheet")):
            if part := parts.get(attribute(entry, "id")):
                sheet = Sheet(entry.get("name"), entry.get("state", "visible") == "visible", part)
                sheet.printed = printed.get(str(index), [])
                _fill(sheet, package, strings, masking)
                yield sheet


def _masking_styles(package: Package) -> set[str]:
    for part in package.related(package.main, "/styles").values():
        root = package.xml(part)
        masking = {each.get("numFmtId") for each in root.iter("{*}numFmt") if _hides_text(each.get("formatCode", ""))}
        return {str(at) for at, each in enumerate(root.iterfind("{*}cellXfs/*")) if each.get("numFmtId") in masking}
    return set()


def _fill(sheet: Sheet, package: Package, strings: list[str], masking: set[str]) -> None:
    row = -1
    for element in package.stream(sheet.part, "col", "row", "mergeCell"):
        if name(element) == "mergeCell":
            sheet.merged += _areas(element.get("ref", ""))
            continue
        hidden = is_on(element.get("hidden")) or float(element.get("width") or element.get("ht") or 1) == 0
        if name(element) == "col":
            span = range(int(element.get("min")) - 1, min(int(element.get("max")), _COLUMNS))
            sheet.hidden_columns.update(span if hidden else ())
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        if hidden:
            sheet.hidden_rows.add(row)
        for cell in element.iter("{*}c"):
            column = position(cell.get("r"))[1] if cell.get("r") else column + 1
            kind, value = cell.get("t", "n"), cell.findtext("{*}v")
            if kind == "inlineStr":
                sheet.add(row, column, _string(cell), is_masked=cell.get("s") in masking)
            elif value and kind == "n":
                sheet.add(row, column, _number(float(value), plain=cell.get("s", "0") == "0"))
            elif value:
                text = strings[int(value)] if kind == "s" else value * (kind == "str")
                sheet.add(row, column, text, is_masked=cell.get("s") in masking)


def _string(element: Any) -> str:
    text = "".join(each.text or "" for each in element.iter("{*}t") if name(each.getparent()) != "rPh")
    return re.sub(r"_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _number(value: float, *, plain: bool) -> str:
    return f"{value:.0f}" if plain and value.is_integer() and 0 < abs(value) < 1e9 else ""


def _xls(path: Path) -> Iterator[Sheet]:
    with xlrd.open_workbook(str(path), io.StringIO(), formatting_info=True, ragged_rows=True) as workbook:
        masking = {key for key, each in workbook.format_map.items() if _hides_text(each.format_str or "")}
        names = workbook.name_map.get("print_area", [])
        for found in workbook.sheets():
            sheet = Sheet(found.name, not found.visibility)
            sheet.merged = [(range(top, bottom), range(left, right)) for top, bottom, left, right in found.merged_cells]
            sheet.printed = [area for each in names if each.scope == found.number for area in _xls_areas(each.result)]
            sheet.hidden_rows = {row for row, each in found.rowinfo_map.items() if each.hidden or not each.height}
            sheet.hidden_columns = {at for at, each in found.colinfo_map.items() if each.hidden or not each.width}
            for row in range(found.nrows):
                for column, cell in enumerate(found.row(row)):
                    key = workbook.xf_list[cell.xf_index].format_key
                    if cell.ctype == xlrd.XL_CELL_NUMBER:
                        sheet.add(row, column, _number(cell.value, plain=key == 0))
                    elif cell.value != "":
                        sheet.add(
                            row, column, cell.value if cell.ctype == xlrd.XL_CELL_TEXT else "", is_masked=key in masking
                        )
            yield sheet


def _xls_areas(formula: Any) -> list[Area]:
    """The print areas in an xls formula. If xlrd cannot work them out, one empty area, so that no text is required."""
    found = formula.value if formula and formula.kind == xlrd.oREF and formula.value else []
    return [(range(each.rowxlo, each.rowxhi), range(each.colxlo, each.colxhi)) for each in found] or [(range(0),) * 2]


def _ods(path: Path) -> Iterator[Sheet]:
    with Package(path) as package:
        root = package.xml("content.xml")
    masking = _masking_open_styles(root)
    properties = root.iter("{*}table-properties")
    hidden_styles = {
        attribute(each.getparent(), "name") for each in properties if attribute(each, "display") == "false"
    }
    for table in root.iterfind(".//{*}spreadsheet/{*}table"):
        sheet = Sheet(attribute(table, "name"), attribute(table, "style-name") not in hidden_styles)
        sheet.printed = _areas(attribute(table, "print-ranges"))
        if attribute(table, "print") == "false":
            sheet.printed = [(range(0), range(0))]
        for span, column in _repeated(table.iter("{*}table-column"), "columns"):
            sheet.hidden_columns.update(span if attribute(column, "visibility", "visible") != "visible" else ())
        for rows, row in _repeated(table.iter("{*}table-row"), "rows"):
            cells = [(span, cell) for span, cell in _repeated(iter(row), "columns") if attribute(cell, "value-type")]
            if cells and attribute(row, "visibility", "visible") != "visible":
                sheet.hidden_rows.update(rows)
            for columns, cell in cells:
                lines = map(_paragraph_text, cell.findall("{*}p")) if attribute(cell, "value-type") == "string" else ()
                sheet.add(
                    rows[-1],
                    columns[-1],
                    "\n".join(lines),
                    is_masked=name(cell) == "covered-table-cell" or attribute(cell, "style-name") in masking,
                )
                sheet.cells += len(rows) * len(columns) - 1
        yield sheet


def _masking_open_styles(root: Any) -> set[str]:
    properties = root.iter("{*}table-cell-properties")
    return {attribute(each.getparent(), "name") for each in properties if attribute(each, "print-content") == "false"}


def _repeated(elements: Iterator[Any], what: str) -> Iterator[tuple[range, Any]]:
    span = range(0)
    for element in elements:
        span = range(span.stop, span.stop + min(int(attribute(element, f"number-{what}-repeated", "1")), 1 << 20))
        yield span, element


def _paragraph_text(paragraph: Any) -> str:
    """The text of an OpenDocument paragraph. Spaces, tabs and line breaks that are stored as elements become spaces."""
    inner = ((_paragraph_text(child) or " ") + (child.tail or "") for child in paragraph)
    return str(paragraph.text or "") + "".join(inner)
