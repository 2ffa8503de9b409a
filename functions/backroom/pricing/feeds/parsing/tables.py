"""Opens a CSV, XLSX or XML file, gzipped or not, as candidate tables. header.py picks the one with a known header."""

import gzip
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from backroom.backbone import limits
from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.files import encodings
from backroom.backbone.files.csv_files import DELIMITERS, CsvFile, MalformedCsv
from backroom.pricing.feeds.options import FileOptions, invalid_option
from backroom.pricing.feeds.parsing import xml_feed
from backroom.pricing.feeds.parsing.values import signs


@dataclass(frozen=True)
class Number:
    """A workbook's numeric cell. Unlike text, it has no ambiguous decimal mark. `shown` is its value as text."""

    value: Decimal
    shown: str
    sign: str = ""  # the currency sign in the cell's number format, if any
    form: str = "General"  # that format

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True)
class Unreadable:
    """A workbook's cell that holds an error, or a formula without a saved result."""

    why: str

    def __str__(self) -> str:
        return self.why


_BLOCK = 1 << 20
SHEET_ROWS = 1 << 20
_LONGEST_CELL = 1 << 22  # a product's description may have pictures in it

Cell = str | Number | Unreadable
Rows = Iterator[list[Cell]]


@dataclass(frozen=True)
class Table:
    rows: Callable[[], Rows]
    sheet: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    most_rows: int = SHEET_ROWS
    all_sheets: Sequence[str] = ()  # the workbook's visible sheets
    headings: list[str] | None = None  # of an XML feed, which has no header row


def candidates(path: Path, name: str, options: FileOptions) -> list[Table]:
    """One table for each visible sheet of a workbook, or for each delimiter that a CSV file might have."""
    if _starts(path, b"\x1f\x8b"):
        path = _gunzip(path, name)
    if _starts(path, b"PK"):
        return _sheets(path, name, options.sheet)
    if _starts(path, b"\xd0\xcf\x11\xe0") or _starts(path, b"%PDF"):
        raise _unsupported(name)
    if xml_feed.is_xml(path):
        headings, items = xml_feed.attributes(path, name)
        rows = cast("Callable[[], Rows]", partial(xml_feed.rows, path, name, headings))
        return [Table(rows, most_rows=items, headings=headings)]
    try:
        encoding = options.encoding or encodings.encoding_of(path)
    except encodings.UnclearEncoding as doubt:
        detail = f"{doubt}; say which with `encoding`, or save it as UTF-8"
        raise invalid_option("encoding", detail, f"{doubt}; say which, or save it as UTF-8") from doubt
    if encoding is None:
        raise _unsupported(name)
    with path.open("rb") as file:
        lines = 1 + sum(max(map(block.count, b"\r\n")) for block in iter(lambda: file.read(_BLOCK), b""))
    csv_file = CsvFile(path, encoding)
    return [Table(partial(_csv_rows, csv_file, each), None, each, encoding, lines) for each in csv_file.delimiters()]


def _starts(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _unsupported(name: str) -> Permanent:
    return Permanent(
        "unsupported_type", f'"{name}" is neither CSV nor XLSX; save it as one of them, without a password'
    )


def _too_large(name: str) -> Permanent:
    return Permanent("too_large", f'"{name}" unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB')


def _gunzip(path: Path, name: str) -> Path:
    unpacked = path.with_name("unpacked")
    try:
        with gzip.open(path) as source, unpacked.open("wb") as target:
            while target.write(source.read(_BLOCK)):
                if target.tell() > limits.UNPACKED_BYTES:
                    raise _too_large(name)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Permanent("unreadable", f'"{name}" is a damaged or cut-off gzip file; upload it again') from error
    return unpacked


def _csv_rows(file: CsvFile, delimiter: str) -> Rows:
    # Yield an empty row for a `sep=` line, so that row numbers match the file's line numbers.
    declaration: list[list[Cell]] = [] if file.delimiters() == DELIMITERS else [[]]
    yield from declaration
    number = len(declaration)
    try:
        for row in file.rows(delimiter, max_cell_length=_LONGEST_CELL):
            number += 1
            yield cast("list[Cell]", row)
    except UnicodeError as error:
        problem = f"soon after row {number} the text is not {file.encoding}; save the file as UTF-8, or give"
        errors = [FieldError("encoding", "invalid_value", f"{problem} its encoding")]
        raise Permanent("unreadable", f"{problem} `encoding`", errors=errors) from error
    except MalformedCsv as error:
        problem = "cannot be read; is a quotation mark left open?"
        errors = [FieldError(f"rows[{number + 1}]", "invalid_value", problem)]
        raise Permanent("unreadable", f"row {number + 1} {problem}", errors=errors) from error


def _sheets(path: Path, name: str, wanted: str | None) -> list[Table]:
    path = path.rename(path.with_suffix(".xlsx"))
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
                raise _too_large(name)
            if archive.testzip():
                raise zipfile.BadZipFile
        with closing(_open(path)) as workbook:
            states = {sheet.title: sheet.sheet_state for sheet in workbook.worksheets}
    except (zipfile.BadZipFile, zlib.error, SyntaxError) as error:
        raise Permanent("unreadable", f'"{name}" is damaged or cut off; upload it again') from error
    except (KeyError, OSError, ValueError) as error:
        raise _unsupported(name) from error
    if wanted and wanted not in states:
        detail = f'there is no sheet "{wanted}"; there are {", ".join(states)}'
        raise invalid_option("sheet", detail, detail)
    visible = [title for title, state in states.items() if state == "visible"]
    return [
        Table(partial(_sheet_rows, path, title), title, all_sheets=visible)
        for title in ([wanted] if wanted else visible)
    ]


def _open(path: Path, *, results: bool = True) -> Any:
    import openpyxl  # imported late, because it would add a fifth to the API's cold start

    with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions, which are not used
        return openpyxl.load_workbook(path, read_only=True, data_only=results, keep_links=False)


def _sheet_rows(path: Path, title: str) -> Rows:
    with closing(_open(path)) as workbook, closing(_open(path, results=False)) as formulas:
        sheet, written = workbook[title], formulas[title]
        for each in (sheet, written):
            each.reset_dimensions()  # some programs declare a wrong size
        # A formula without a saved result reads as empty, which would clear its field. So formulas are read too.
        typed, typed_row, typed_number = written.iter_rows(values_only=True), (), 0
        merged, above = _merged_down(sheet), list[Cell]()
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > SHEET_ROWS:
                raise Permanent("too_large", f"a sheet has at most {SHEET_ROWS:,} rows; save it as CSV")
            cells = [_cell(cell) for cell in row]
            for index, cell in enumerate(row):
                if cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                    while typed_number < number:
                        typed_row, typed_number = next(typed), typed_number + 1
                    if typed_row[index] is not None:
                        cells[index] = Unreadable("a formula without a saved result")
            for index in merged.get(number, ()):
                cells += [""] * (index + 1 - len(cells))
                cells[index] = above[index] if index < len(above) else ""
            yield (above := cells)


def _merged_down(sheet: Any) -> dict[int, list[int]]:
    """For each row, the columns that are merged with the cell above. openpyxl omits these when it streams."""
    from openpyxl.utils import range_boundaries

    merged, tail = defaultdict[int, list[int]](list), b""
    with sheet.parent._archive.open(sheet._worksheet_path) as xml:
        while block := xml.read(_BLOCK):
            text, _, tail = (tail + block).rpartition(b">")
            for cells in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', text):
                column, first, _, last = range_boundaries(cells.decode())
                for number in range(first + 1, min(last, SHEET_ROWS) + 1):
                    merged[number].append(column - 1)
    return merged


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None or isinstance(value, str):
        return Unreadable(f"the error {value}") if cell.data_type == "e" else value or ""
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, datetime):
        only_a_date = value.time() == time() and "h" not in re.sub(r'"[^"]*"|\[[^]]*]', "", cell.number_format).lower()
        return (value.date() if only_a_date else value).isoformat()
    if not isinstance(value, int | float):
        return value.isoformat() if isinstance(value, date | time) else str(value)
    # Round to the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 reads as 0.3.
    number, form = Decimal(value if isinstance(value, int) else f"{value:.15g}"), cell.number_format
    if "%" in re.sub(r'"[^"]*"|\\.', "", form):
        return f"{(number * 100).normalize():f} %"
    return Number(number, f"{number:f}".zfill(len(form) if re.fullmatch("0+", form) else 0), _sign_of(form), form)


@lru_cache(maxsize=256)
def _sign_of(form: str) -> str:
    """The currency in a number format such as "$"#,##0.00 or #,##0.00 [$€-407]."""
    if form == "General":  # the usual format. Returning early avoids loading all currency signs
        return ""
    bare = re.sub(r"\[(?!\$[^-])[^]]*]|_.|\*.", "", form.partition(";")[0])
    found = re.search(r'\[\$([^]-]+)|"(\s*[^"\s][^"]*)"|([^\s\d#?.,%@()\\+-]+)', bare.replace("\\", ""))
    sign = found[found.lastindex or 0].strip() if found else ""
    return sign if signs.currencies(sign) else ""
