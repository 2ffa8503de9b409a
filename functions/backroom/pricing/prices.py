"""Reading stored prices."""

import functools
import re
from collections.abc import Sequence
from datetime import UTC, tzinfo

from backroom.backbone import database as db
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.models import Model
from backroom.pricing import timelines
from backroom.pricing.rules import timeline, times
from backroom.pricing.rules.history import History
from backroom.pricing.rules.quotes import Price, Quoter
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.settings import PricingSettings, Zoned
from backroom.pricing.view import View

Stored = dict[str, tuple[Timeline, History]]


class Prices(Model):
    prices: list[Price]
    missing: list[str]


class Intervals(Model):
    intervals: list[Price]


def at(skus: Sequence[str], when: str | None, track: str, region: str, zoned: Zoned) -> Prices:
    wanted, settings = list(dict.fromkeys(skus)), functools.cache(PricingSettings.current)  # most reads need none
    found = timelines.read(wanted)
    zone = UTC if not when or re.search(r":.*[Zz+-]", when) else zoned.zone(settings())
    instant = moment(when, zone)  # after reading, so that now is not before what was just written
    found = reaching_back(found, instant)
    quoters = (Quoter(*stored, track, region, lambda: settings().prior_price_days) for stored in found.values())
    return Prices(
        prices=[quoter.price(instant) for quoter in quoters],
        missing=[sku for sku in wanted if sku not in found],
    )


def intervals(sku: str, track: str, region: str) -> Intervals:
    quoter = _quoter(sku, track, region, times.ALWAYS, PricingSettings.current())
    return Intervals(intervals=list(quoter.prices(times.now())))


def lowest(sku: str, since: str | None, until: str | None, track: str, region: str) -> Price:
    settings = PricingSettings.current()
    end = moment(until, settings.time_zone, "until", closing=True) - 1 if until else times.NEVER
    start = moment(since, settings.time_zone) if since else None
    quoter = _quoter(sku, track, region, times.NEVER if start is None else start, settings)
    start = times.now() if start is None else start
    if end + 1 < start:
        raise Problem(422, "invalid_request", "until: is before `at`")
    return quoter.lowest(start, end)


def reaching_back(found: Stored, when: int) -> Stored:
    """Timelines that cover this moment. A stored one leaves out old rules, so its past is built from the records."""
    short = [
        sku
        for sku, (stored, past) in found.items()
        if not stored.is_whole and when < stored.starts[stored.segment(past.since)]
    ]
    if not short:
        return found
    with db.transaction(snapshot=True):
        offers = View().offers(short)
    whole = {sku: (timeline.build(*offers.terms(sku)), found[sku][1]) for sku in offers.skus}
    deleted = set(short) - whole.keys()
    return {sku: each for sku, each in (found | whole).items() if sku not in deleted}


def _quoter(sku: str, track: str, region: str, since: int, settings: PricingSettings) -> Quoter:
    found = reaching_back(timelines.read([sku]), since).get(sku)
    if found is None:
        raise not_found("SKU", sku)
    return Quoter(*found, track, region, lambda: settings.prior_price_days)


def moment(text: str | None, zone: tzinfo, field: str = "at", *, closing: bool = False) -> int:
    """Now, when there is no text."""
    if not text:
        return times.now()
    # An unescaped "+08:00" arrives with a space for its plus.
    text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    try:
        return times.instant(times.read(text, zone, closing=closing))
    except ValueError as error:
        raise Problem(422, "invalid_request", f"{field}: {error}") from error
