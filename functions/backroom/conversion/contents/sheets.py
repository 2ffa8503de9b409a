"""A workbook's sheets: what their cells say, and which of them are hidden."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xlrd

from backroom.conversion.contents.packages import Package, attribute, is_on, name
from backroom.conversion.fidelity import Contents

_COLUMNS = 1 << 14


@dataclass
class Sheet:
    """Of numbers, only whole ones without a format are among the `contents`: the rest has no one spelling."""

    name: str
    visible: bool
    part: str = ""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    contents: Contents = field(default_factory=Contents)
    cells: int = 0
    _height: int = 0
    _width: int = 0

    @property
    def area(self) -> int:
        return self._height * self._width

    def hides(self, row: int, column: int) -> bool:
        return not self.visible or row in self.hidden_rows or column in self.hidden_columns

    def add(self, row: int, column: int, text: str) -> None:
        self.cells += 1
        self._height, self._width = max(self._height, row + 1), max(self._width, column + 1)
        (self.contents.hidden if self.hides(row, column) else self.contents.shown).append(text)


def read(path: Path, kind: str) -> list[Sheet]:
    return list({"xlsx": _xlsx, "xls": _xls, "ods": _ods}[kind](path))


def position(reference: str) -> tuple[int, int]:
    """The row and column of such as "B7", from zero."""
    letters, column = reference.rstrip("0123456789"), 0
    for letter in letters:
        column = column * 26 + ord(letter) - 64
    return int(reference[len(letters) :]) - 1, column - 1


def _xlsx(path: Path) -> Iterator[Sheet]:
    with Package(path) as package:
        shared = package.related(package.main, "/sharedStrings").values()
        strings = [_string(each) for part in shared for each in package.stream(part, "si")]
        parts = package.related(package.main, "/worksheet", "/chartsheet")
        for entry in package.xml(package.main).iter("{*}sheet"):
            if part := parts.get(attribute(entry, "id")):
                sheet = Sheet(entry.get("name"), entry.get("state", "visible") == "visible", part)
                _fill(sheet, package, strings)
                yield sheet


def _fill(sheet: Sheet, package: Package, strings: list[str]) -> None:
    row = -1
    for element in package.stream(sheet.part, "col", "row"):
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
                sheet.add(row, column, _string(cell))
            elif value and kind == "n":
                sheet.add(row, column, _number(float(value), plain=cell.get("s", "0") == "0"))
            elif value:
                sheet.add(row, column, strings[int(value)] if kind == "s" else value * (kind == "str"))


def _string(element: Any) -> str:
    text = "".join(each.text or "" for each in element.iter("{*}t") if name(each.getparent()) != "rPh")
    return text.replace("_x000D_", "\n")


def _number(value: float, *, plain: bool) -> str:
    return f"{value:.0f}" if plain and value.is_integer() and abs(value) < 1e9 else ""


def _xls(path: Path) -> Iterator[Sheet]:
    with xlrd.open_workbook(str(path), io.StringIO(), formatting_info=True, ragged_rows=True) as workbook:
        for found in workbook.sheets():
            sheet = Sheet(found.name, not found.visibility)
            sheet.hidden_rows = {row for row, each in found.rowinfo_map.items() if each.hidden or not each.height}
            sheet.hidden_columns = {at for at, each in found.colinfo_map.items() if each.hidden or not each.width}
            for row in range(found.nrows):
                for column, cell in enumerate(found.row(row)):
                    if cell.ctype == xlrd.XL_CELL_NUMBER:
                        plain = workbook.xf_list[cell.xf_index].format_key == 0
                        sheet.add(row, column, _number(cell.value, plain=plain))
                    elif cell.value != "":
                        sheet.add(row, column, cell.value if cell.ctype == xlrd.XL_CELL_TEXT else "")
            yield sheet


def _ods(path: Path) -> Iterator[Sheet]:
    with Package(path) as package:
        root = package.xml("content.xml")
    looks = root.iter("{*}table-properties")
    unseen = {attribute(each.getparent(), "name") for each in looks if attribute(each, "display") == "false"}
    for table in root.iterfind(".//{*}spreadsheet/{*}table"):
        sheet = Sheet(attribute(table, "name"), attribute(table, "style-name") not in unseen)
        for span, column in _repeated(table.iter("{*}table-column"), "columns"):
            sheet.hidden_columns.update(span if attribute(column, "visibility", "visible") != "visible" else ())
        for rows, row in _repeated(table.iter("{*}table-row"), "rows"):
            cells = [(span, cell) for span, cell in _repeated(iter(row), "columns") if attribute(cell, "value-type")]
            if cells and attribute(row, "visibility", "visible") != "visible":
                sheet.hidden_rows.update(rows)
            for columns, cell in cells:
                lines = map(open_text, cell.findall("{*}p")) if attribute(cell, "value-type") == "string" else ()
                sheet.add(rows[-1], columns[-1], "\n".join(lines))
                sheet.cells += len(rows) * len(columns) - 1
        yield sheet


def _repeated(elements: Iterator[Any], what: str) -> Iterator[tuple[range, Any]]:
    span = range(0)
    for element in elements:
        span = range(span.stop, span.stop + min(int(attribute(element, f"number-{what}-repeated", "1")), 1 << 20))
        yield span, element


def open_text(paragraph: Any) -> str:
    """An OpenDocument paragraph, whose spaces, tabs and line breaks may be elements."""
    inner = ((open_text(child) or " ") + (child.tail or "") for child in paragraph)
    return str(paragraph.text or "") + "".join(inner)
