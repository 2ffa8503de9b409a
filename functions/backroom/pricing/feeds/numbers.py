"""Numbers as people write them: 4,20 and ¥1,299.00 and 1 299,00 €."""

import re
import unicodedata
from typing import NamedTuple

import iso4217

_CODES = {currency.code for currency in iso4217.Currency}
_PLAIN = re.compile(r"\d+(?:\.\d{1,2})?", re.ASCII)
_NUMBER = re.compile(r"([^\d.,+-]*?)\s*\+?([\d.,][\d.,'’ ]*?)(?:[.,]-+)?\s*([^\d.,]*)", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+")  # with India's lakhs
_DOLLARS = {"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN", "ARS", "CLP", "COP", "BRL"}
_SIGNS = {
    "¥": {"CNY", "JPY"},
    **{sign: {"CNY"} for sign in ("元", "RMB", "CN¥")},
    "$": _DOLLARS,
    **{f"{start}$": {code} for start, code in (("US", "USD"), ("HK", "HKD"), ("NT", "TWD"), ("R", "BRL"))},
    **{
        sign: {code}
        for sign, code in zip(
            "円€£₩₹₽₫฿₺", ("JPY", "EUR", "GBP", "KRW", "INR", "RUB", "VND", "THB", "TRY"), strict=True
        )
    },
    "ZŁ": {"PLN"},
    "KR": {"SEK", "NOK", "DKK", "ISK"},
}


class Written(NamedTuple):
    digits: str  # with its marks
    unit: str  # a currency's sign or code, "%", or ""


def split(text: str) -> Written:
    if _PLAIN.fullmatch(text):
        return Written(text, "")
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    if match is None:
        raise ValueError("must not be negative" if re.match(r"[^\d]*[-−][^\d]*\d", text) else "is not a number")
    unit = (match[1] + match[3]).strip().upper()
    if unit not in ("", "%") and not currencies(unit):
        raise ValueError("is not a number")
    return Written(match[2].strip(), unit)


def currencies(unit: str) -> set[str]:
    """The currencies that a sign or a code may stand for."""
    return _SIGNS.get(unit) or ({unit} if unit in _CODES else set())


def sign(text: str) -> str:
    """The text if it names a currency, as a heading's "(USD)" may, or else nothing."""
    unit = unicodedata.normalize("NFKC", text).strip().upper()
    return unit if currencies(unit) else ""


def readings(digits: str) -> dict[str, str]:
    """The number under each decimal mark that it could have been written with."""
    found = {}
    for mark, other in (".,", ",."):
        whole, _, fraction = digits.partition(mark)
        grouped = re.sub(rf"[{other}'’ ]", ",", whole)
        if (
            re.fullmatch(r"\d*", fraction)
            and (whole or fraction)
            and (re.fullmatch(r"\d*", whole) or _GROUPED.fullmatch(grouped))
        ):
            found[mark] = f"{grouped.replace(',', '') or 0}.{fraction}".removesuffix(".")
    return found
