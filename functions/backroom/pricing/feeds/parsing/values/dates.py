"""Dates and times as people write them: 31.01.2027 and 2027年1月31日 9:00 and Jan 31, 2027."""

import functools
import re
import unicodedata
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser, tz

# dateutil fills missing parts from a default. Parsing with two different ones shows which parts the text has.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3, 1))  # noqa: DTZ001
_ORDERS = ("dmy", "mdy", "ymd")
_SERIAL_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001


@functools.lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, str]:
    """Maps each date order that the text could have ("dmy", "mdy" or "ymd") to the time in ISO 8601."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(上午|下午)\s*([\d:]+)", lambda m: f"{m[2]} {'AM' if m[1] == '上午' else 'PM'}", text)
    text = re.sub(r"^(\d{4})\s*[年년./]\s*(\d+)\s*[月월./]\s*(\d+)\s*[日일号.]?", r"\1-\2-\3 ", text).strip()
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", text)  # dateutil would read UTC+8 as eight hours behind
    if re.fullmatch(r"[3-7]\d{4}(\.\d+)?", text):  # a spreadsheet's day number, shown without its format
        moment = _SERIAL_DAY_ZERO + timedelta(seconds=round(float(text) * 86_400))
        return dict.fromkeys(_ORDERS, (moment if "." in text else moment.date()).isoformat())
    numeric = re.match(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)\b", text)
    if numeric is None:
        return dict.fromkeys(_ORDERS, iso) if (iso := _parse(text)) else {}
    first, mark, second, year = numeric.groups()
    orders = {"dmy": (year, second, first)} | ({} if mark == "." else {"mdy": (year, first, second)})
    # China and Japan write 15 January 2027 as 27/01/15. That reading is offered only for years close to this one.
    if len(year) == len(first) == 2 and -1 <= 2000 + int(first) - datetime.now(UTC).year <= 3:
        orders["ymd"] = (first, second, year)
    rest = text[numeric.end() :]
    found = {order: _parse(f"{y if len(y) == 4 else f'20{y}'}-{m}-{d}{rest}") for order, (y, m, d) in orders.items()}
    return {order: iso for order, iso in found.items() if iso}


def _parse(text: str) -> str | None:
    if re.fullmatch(r"\d{1,7}", text) or re.match(r"\d{4}-(1[3-9]|[2-9]\d)-", text):
        return None
    try:
        one, other = (parser.parse(text, default=default, tzinfos=_zone) for default in _DEFAULTS)
    except (ValueError, OverflowError):
        return None
    if one.date() != other.date():
        return None
    return one.isoformat() if one.hour == other.hour else one.date().isoformat()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation, such as CST, may be any of several")
    return None if offset is None else tz.tzoffset(None, offset) if offset else UTC
