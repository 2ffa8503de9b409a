"""Reading a CSV file of orders, whose header names a template's keys."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from backroom.backbone.files import encodings
from backroom.local.terminal import Failed, progress

ORDER_NO = "order_no"
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Row:
    number: int
    values: dict[str, str]  # by key, without the empty cells
    fault: str | None = None


def read(path: Path, keys: Collection[str], needed: Collection[str], encoding: str | None = None) -> list[Row]:
    """The header is the row, under whichever separator, that names most of the keys."""
    known = {_plain(key): key for key in keys} | {key: key for key in keys}
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Failed(f"{path} is a workbook; save its orders as CSV UTF-8")
    text = _text(path, encoding)
    tables = [_table(path, text, separator) for separator in ",;\t|"]
    candidates = [(table, at) for table in tables for at in range(min(len(table), _TITLE_ROWS))]
    table, at = max(
        candidates, key=lambda each: len(known.keys() & set(map(_plain, each[0][each[1]][1]))), default=([], 0)
    )
    header = [cell.strip() for cell in table[at][1]] if table else []
    columns = [known.get(cell) or known.get(_plain(cell)) for cell in header]
    if absent := [key for key in needed if key not in columns] or ([] if any(columns) else list(keys)):
        raise Failed(f"{path} has no column {', '.join(absent)}; its header must name the template's keys")
    if twice := [key for key in keys if columns.count(key) > 1]:
        raise Failed(f"{path} has two columns for {twice[0]}")
    numbered = next(
        (
            index
            for index, cell in enumerate(header)
            if _plain(cell) in ("orderno", "ordernumber", "orderid", "order", "订单号")
        ),
        None,
    )
    others = [cell for index, cell in enumerate(header) if cell and not columns[index] and index != numbered]
    for cell in others:
        # The template's own would be printed in the place of what this column holds.
        if meant := difflib.get_close_matches(
            _plain(cell), [_plain(key) for key in keys if key not in columns], 1, 0.75
        ):
            raise Failed(f'{path} has a column "{cell}", but the template\'s key is "{known[meant[0]]}"; rename it')
    if others:
        progress.print(f"{path}: the template has no use for {', '.join(others)}", style="dim")
    rows = []
    for number, cells in table[at + 1 :]:
        cells = [cell.strip() for cell in cells]
        if any(cells) and cells != header:
            values = {key: cell for key, cell in zip(columns, cells, strict=False) if key and cell}
            if numbered is not None and cells[numbered : numbered + 1] not in ([], [""]):
                values[ORDER_NO] = cells[numbered]
            beyond = any(
                cell
                for index, cell in enumerate(cells)
                if index >= len(header) or (not header[index] and any(header[:index]) and not any(header[index:]))
            )
            rows.append(
                Row(
                    number,
                    values,
                    "it has more cells than the header; put quotes round a text that holds the separator"
                    if beyond
                    else None,
                )
            )
            if errors := [
                cell
                for cell in values.values()
                if re.fullmatch(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)", cell)
            ]:
                rows[-1] = Row(number, values, f"it holds the spreadsheet error {errors[0]}")
    if not rows:
        raise Failed(f"{path} has no orders under its header")
    return rows


def _text(path: Path, given: str | None) -> str:
    try:
        encoding = given or encodings.encoding_of(path)
        if encoding is None:
            raise UnicodeError
        return path.read_bytes().decode(encoding).lstrip("\ufeff")
    except encodings.UnclearEncoding as error:
        raise Failed(f"{path}: {error}; name its encoding with --encoding, or save it as CSV UTF-8") from error
    except LookupError as error:
        raise Failed(f'--encoding: there is no text encoding "{given}"; try utf-8, cp1252 or gb18030') from error
    except UnicodeError as error:
        detail = f"is not in {given}; check --encoding, or" if given else "is not CSV text in one encoding;"
        raise Failed(f"{path} {detail} save it as CSV UTF-8") from error


def _table(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    rows = list(enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1))
    # A line break is a text's own, unless what follows it has as many separators as a row.
    for number, cells in rows:
        if any(
            line.count(separator) >= len(rows[0][1]) - 1 > 1 for cell in cells for line in cell.splitlines()[1:]
        ) or (text.count('"') % 2 and number == len(rows) and any("\n" in cell.rstrip() for cell in cells)):
            raise Failed(f"{path} leaves a quotation mark open in row {number}")
    return rows


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
