"""Numbers as people write them: 4,20 and ¥1,299.00 and 1 299,00 €."""

import re
import unicodedata
from typing import NamedTuple

from backroom.pricing.feeds.parsing.values import signs

PLAIN = re.compile(r"\d+(?:\.\d{1,2})?", re.ASCII)
# A sign may have dots, as "kr. 12" and "12 kr." do. In "$.50" the dot is the number's.
_SIGN = r"[^\d.,+\s-][^\d,+-]*?"
_NUMBER = re.compile(
    rf"({_SIGN}(?:(?<=[A-Za-z\u0100-\u1fff])\.)?)?\s*\+?([.,]?\d[\d.,'’ ]*?)(?:[.,:][-–—]+)?\s*([^\d.,][^\d,]*)?",
    re.ASCII,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+")  # also Indian grouping, as in 1,23,456


class NumberText(NamedTuple):
    digits: str  # including decimal and grouping marks
    unit: str  # a currency's sign or code, "%", or ""


def split(text: str) -> NumberText:
    if PLAIN.fullmatch(text):
        return NumberText(text, "")
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    if match is None:
        raise ValueError("must not be negative" if re.match(r"[^\d]*[-−][^\d]*\d", text) else "is not a number")
    unit = ((match[1] or "") + (match[3] or "")).strip()
    if unit not in ("", "%") and not signs.currencies(unit):
        raise ValueError("is not a number")
    return NumberText(match[2].strip(), unit)


def readings(digits: str) -> dict[str, str]:
    """Maps each decimal mark that the text could have to its value: "1,299" gives {".": "1299", ",": "1.299"}."""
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
