"""Reading stored prices."""

import re
from collections.abc import Sequence
from datetime import UTC

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.models import Model
from backroom.pricing import timelines
from backroom.pricing.rules import times
from backroom.pricing.rules.quotes import Price, Quoter
from backroom.pricing.settings import PricingSettings


class Prices(Model):
    prices: list[Price]
    missing: list[str]


class Intervals(Model):
    intervals: list[Price]


def at(skus: Sequence[str], when: str | None, track: str, region: str) -> Prices:
    wanted = list(dict.fromkeys(skus))
    found = timelines.read(wanted)
    instant = moment(when)  # after reading, so that now is not before what was just written
    return Prices(
        prices=[Quoter(*stored, track, region).price(instant) for stored in found.values()],
        missing=[sku for sku in wanted if sku not in found],
    )


def quoter(sku: str, track: str, region: str) -> Quoter:
    found = timelines.read([sku]).get(sku)
    if found is None:
        raise not_found("SKU", sku)
    return Quoter(*found, track, region)


def moment(text: str | None, field: str = "at", *, closing: bool = False) -> int:
    """Now, when there is no text."""
    if not text:
        return times.now()
    # An unescaped "+08:00" arrives with a space for its plus.
    text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    zone = UTC if re.search(r":.*[Zz+-]", text) else PricingSettings.current().time_zone
    try:
        return times.instant(times.read(text, zone, closing=closing))
    except ValueError as error:
        raise Problem(422, "invalid_request", f"{field}: {error}") from error
