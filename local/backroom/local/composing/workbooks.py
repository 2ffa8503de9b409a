"""Reads an XLSX file's cells as the text that a spreadsheet shows, since that text is what will be printed."""

import re
import warnings
import zipfile
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from backroom.local.terminal import Failed

# A number format of digits, with any quoted or escaped text around them: 000, 0.00, "No. "0, 0%.
_TEXT = r'(?:"[^"]*"|\\.|[$€£¥ ])*'
_NUMBER_FORMAT = re.compile(rf"({_TEXT})(0+)(?:\.(0+))?(%?)({_TEXT})")
_DATE_PART = re.compile(r'"[^"]*"|\\.|y+|m+|d+|h+|s+|.')
# openpyxl's names for the formats that each computer shows in its own way.
_REGIONAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")


class Unprintable(str):
    """Stands for a cell whose text cannot be known. It says why."""


def tables(path: Path) -> list[list[list[str]]]:
    """The rows of each visible sheet."""
    results, formulas = _open(path, results=True), _open(path, results=False)
    return [_rows(sheet, formulas[sheet.title]) for sheet in results.worksheets if sheet.sheet_state == "visible"]


def _open(path: Path, *, results: bool) -> Any:
    import openpyxl  # imported late, because it would slow every command

    try:
        # openpyxl warns about styles and extensions, which are not used.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(file, data_only=results, keep_links=False)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise Failed(f"{path} cannot be read as XLSX; save it as XLSX without a password, or as CSV UTF-8") from error


def _rows(sheet: Any, formulas: Any) -> list[list[str]]:
    # Only the cells that the file has. `iter_rows` would make a million rows if one far cell has a colour.
    texts = {at: _shown(cell, formulas._cells.get(at)) for at, cell in sheet._cells.items()}
    for merged in sheet.merged_cells.ranges:  # a value that is merged down belongs to each of its rows
        for row in range(merged.min_row + 1, merged.max_row + 1):
            texts[row, merged.min_col] = texts.get((merged.min_row, merged.min_col), "")
    hidden = {row for row, dimensions in sheet.row_dimensions.items() if dimensions.hidden}
    rows: list[list[str]] = []
    for (row, column), text in sorted(texts.items()):
        if text:
            if row in hidden:  # it may be a guest who has declined, or one whom a forgotten filter hides
                text = Unprintable("it is hidden or filtered out; show it to print it, or delete it")
            rows += [[] for _ in range(row - len(rows))]
            rows[-1] += [*[""] * (column - 1 - len(rows[-1])), text]
    return rows


def _shown(cell: Any, formula: Any) -> str:
    value = cell.value
    if value is None:
        has_no_result = formula is not None and formula.data_type == "f" and cell.data_type == "n"
        return Unprintable(f"{cell.coordinate} is a formula without a saved result") if has_no_result else ""
    if isinstance(value, str | bool):
        from openpyxl.utils.escape import unescape

        return unescape(value) if isinstance(value, str) else str(value).upper()
    form = cell.number_format.removesuffix(";@")
    text = _number(value, form) if isinstance(value, int | float) else _date(value, form)
    advice = "type it as text, or save the sheet as CSV UTF-8"
    return text or Unprintable(f"{cell.coordinate} is a number or date that computers show differently; {advice}")


def _number(value: float, form: str) -> str | None:
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # a spreadsheet keeps 15 digits
    if form in ("General", "@"):
        return f"{number:f}"
    match = _NUMBER_FORMAT.fullmatch(form.replace("#,##0", "0") if abs(number) < 999 else form)
    if not match or number < 0:
        return None
    before, whole, decimals, percent, after = match.groups("")
    rounded = (number * (100 if percent else 1)).quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP)
    digits = f"{rounded:f}".zfill(len(whole) + len(decimals) + bool(decimals))
    return _unquoted(before) + digits + percent + _unquoted(after)


def _date(value: object, form: str) -> str | None:
    """The date or time, if its format has digits only. Names of days and months depend on the computer's language."""
    if form in _REGIONAL_DATES or not isinstance(value, datetime | time):
        return None
    moment = value if isinstance(value, datetime) else datetime.combine(date(1900, 1, 1), value)
    parts = _DATE_PART.findall(re.sub(r'"[^"]*"|\\.|([A-Z])', lambda each: (each[1] or "").lower() or each[0], form))
    letters = "".join(part[0] for part in parts if part[0] in "ymdhs")
    text, seen = "", 0
    for part in parts:
        if part[0] in "ymdhs":
            is_minute = letters[:seen].endswith("h") or letters[seen + 1 :].startswith("s")
            fields = {"y": moment.year, "d": moment.day, "h": moment.hour, "s": moment.second}
            number, seen = fields.get(part[0], moment.minute if is_minute else moment.month), seen + 1
            if len(part) > 2 and part[0] != "y":
                return None
            text += str(number if len(part) > 2 else number % 100).zfill(len(part))
        elif part[0] in '"\\-/.:, 年月日':
            text += _unquoted(part)
        else:
            return None
    return text


def _unquoted(text: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)', r"\1\2", text)
