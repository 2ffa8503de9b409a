"""Reads the cells that need nothing from the rest of the file: texts, words, currencies, and yes or no."""

import re
import unicodedata

from pydantic_core import ErrorDetails

from backroom.pricing.feeds.parsing.headers.columns import normalise_name
from backroom.pricing.feeds.parsing.tables import Number
from backroom.pricing.feeds.parsing.values import categories, signs
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.values.barcodes import GTIN

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

_YES_OR_NO = {
    **dict.fromkeys(
        ("true", "t", "yes", "y", "1", "x", "是", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si"), True
    ),
    **dict.fromkeys(("false", "f", "no", "n", "0", "否", "falsch", "nein", "faux", "non", "falso"), False),
}
_NULLS = {"null", "\\n"}
_NO_TEXT = {"", *_NULLS}
# Means empty in a number, date or flag. A text may really be "NA".
NO_VALUE = {*_NO_TEXT, "-", "–", "—", "n/a", "na", "nan", "none"}
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
_TOTALS = {"total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt", "合计", "总计"}


def read_text(field: str, cell: str | Number) -> str | None:
    text = str(cell)
    if "\0" in text:
        raise ValueError("holds a NUL character")
    if text[:1] in ("=", "'"):
        # ="007" and '007 tell a spreadsheet to keep a cell as text.
        if text.startswith('="') and text.endswith('"'):
            text = text[2:-1]
        elif _is_escaped(text):
            text = text[1:]
            if text.lower() in _NO_TEXT:
                return text
    if field not in ("title", "categories"):
        if "\n" in text or "\r" in text:
            raise ValueError("holds a line break, perhaps from a quotation mark that was left open")
        if _ROUNDED.fullmatch(text) or (isinstance(cell, Number) and cell.value >= 10**15):
            raise ValueError("is a long number that a spreadsheet has rounded; format the column as text")
        if field in ("id", "sku") and len(text) < 13 and not text[-1:].isdigit() and normalise_name(text) in _TOTALS:
            raise ValueError("looks like a row of totals; remove it")
    return None if text.lower() in _NO_TEXT else text


def escaped(text: str) -> str:
    """The cell from which `read_text` reads this text, even if the text is "null" or starts with an apostrophe."""
    is_misread = text.lower() in _NULLS or text.startswith('="') or _is_escaped(text)
    return f"'{text}" if is_misread else text


def _is_escaped(text: str) -> bool:
    bare = text.lstrip("'")
    return bare != text and (bare.isdigit() or bare.startswith(FORMULA_STARTS) or bare.lower() in _NULLS)


def read_categories(field: str, cell: str | Number) -> list[str] | None:
    return categories.read(read_text(field, cell) or "") or None


def read_product(field: str, cell: str | Number) -> str | None:
    """A placeholder such as "n/a" is no product, or it would make offers of different articles comparable."""
    text = read_text(field, cell) or ""
    if text.lower() in NO_VALUE or (text.startswith("#") and text.endswith(("!", "?", "/A"))) or not text.strip("0"):
        return None
    digits = re.sub(r"\.0$|[\s.,]", "", unicodedata.normalize("NFKC", text))  # a barcode in a number's format
    return digits if GTIN.fullmatch(digits) else text


def read_word(field: str, cell: str | Number) -> str | None:
    """Read the name of a marketplace, layer, track or scope: "Shop coupon" becomes shop_coupon."""
    text = read_text(field, cell)
    return text and re.sub(r"[\s-]+" if field == "track" else r"\s+", "_", text.lower())


def read_currency(field: str, cell: str | Number) -> str | None:
    text = read_text(field, cell)
    found = signs.likely_currencies(text) if text else ()
    if len(found) > 1:
        raise ValueError("may be any of several currencies; write its code, such as USD")
    return min(found, default=text)


def read_flag(_field: str, cell: str | Number) -> bool | None:
    text = str(cell).lower()
    if text not in _YES_OR_NO and text not in NO_VALUE:
        raise ValueError("is neither true nor false")
    return _YES_OR_NO.get(text)


def fault_of(error: ErrorDetails) -> Fault:
    """pydantic's message, worded to follow a cell's text."""
    field = str(error["loc"][0]) if error["loc"] else None
    if error["input"] is None:
        return Fault(field, "is missing", "missing_field")
    problem = re.sub(r"^(Value error, |(Decimal input|Input|String) )", "", error["msg"])
    return Fault(field, problem.replace("should", "must"))
