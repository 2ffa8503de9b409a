"""Reads the remark in a heading's brackets, as in "Price (net)".

Only remarks known to be harmless are accepted, because "Amount (%)" is not an amount.
"""

import re
import unicodedata
from zoneinfo import ZoneInfo, available_timezones

from backroom.pricing.feeds.parsing.headers.columns import AMOUNTS, MOMENTS, REMARK
from backroom.pricing.feeds.parsing.values import signs

_ANYWHERE = r"required|optional|必填|选填"
_OF_AN_AMOUNT = (
    r"in|en|per|each|unit|item|net|netto|gross|brutto|incl?|inkl|excl?|exkl|zzgl|vat|tax|mwst|ttc|ht|tva|iva|con|sin"
    r"|incluido|不?含税"
)
_OF_A_MOMENT = r"[ymdhstja]+|date|time|iso|8601|local"


def of(heading: str) -> str:
    found = REMARK.search(heading)
    return unicodedata.normalize("NFKC", found[1]).strip() if found else ""


def zone(heading: str) -> ZoneInfo | None:
    """The time zone in "Start (UTC)", "Start (GMT+8)" or "Start (Asia/Tokyo)". None for an abbreviation such as PST."""
    remark = of(heading)
    if offset := re.fullmatch(r"(?:UTC|GMT)\s*(?:([+-](?:1[0-2]|0?\d))(?::00)?)?", remark, re.IGNORECASE):
        hours = int(offset[1] or 0)
        return ZoneInfo(f"Etc/GMT{-hours:+}" if hours else "UTC")  # these names have the opposite sign
    return ZoneInfo(remark) if "/" in remark and remark in available_timezones() else None


def fits(field: str, heading: str) -> bool:
    """Whether the column still holds this field, given its remark."""
    words = re.findall(r"[^\s,./:-]+", of(heading))
    if field in AMOUNTS:
        words, harmless = [word for word in words if not signs.is_named_by(word)], _OF_AN_AMOUNT
    elif field == "percent":
        harmless = r"%|in|off|vat|tax|mwst|tva|iva"
    elif field in MOMENTS and not zone(heading):
        harmless = _OF_A_MOMENT
    else:
        return True
    return all(re.fullmatch(f"{harmless}|{_ANYWHERE}", word, re.IGNORECASE) for word in words)
