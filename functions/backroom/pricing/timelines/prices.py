"""Reading stored prices."""

import functools
import re
from collections.abc import Sequence
from datetime import UTC, tzinfo

from backroom.backbone.errors import invalid_field, not_found
from backroom.backbone.models import Model
from backroom.backbone.stores import database as db
from backroom.pricing.rules import timeline
from backroom.pricing.rules.display.quotes import Price, Quoter
from backroom.pricing.rules.history import History
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings, WithTimeZone
from backroom.pricing.store.prices import timeline_cache
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

StoredPrices = dict[str, tuple[Timeline, History]]


class Prices(Model):
    prices: list[Price]
    missing: list[str]


class Intervals(Model):
    intervals: list[Price]


def read(skus: Sequence[str], when: str | None, track: str, region: str, zoned: WithTimeZone) -> Prices:
    wanted = list(dict.fromkeys(skus))
    settings = functools.cache(PricingSettings.current)  # loaded lazily, because most reads need no setting
    found = timeline_cache.read(wanted)
    needs_zone = when and not re.search(r":.*[Zz+-]", when)  # it has no offset
    zone = zoned.zone(settings()) if needs_zone else UTC
    instant = parse_time(when, zone)  # "now" is taken after the read, so it is not before the timelines were written
    found = covering(found, instant)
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
    end = parse_time(until, settings.time_zone, "until", closing=True) - 1 if until else times.NEVER
    start = parse_time(since, settings.time_zone) if since else None
    quoter = _quoter(sku, track, region, times.NEVER if start is None else start, settings)
    start = times.now() if start is None else start
    if end + 1 < start:
        raise invalid_field("until", "is before `at`")
    return quoter.lowest(start, end)


def covering(found: StoredPrices, at: int) -> StoredPrices:
    """The timelines, made valid for the moment `at`. Any that lack rules that old are rebuilt from the records."""
    short = [
        sku
        for sku, (stored, past) in found.items()
        if not stored.is_whole and at < stored.starts[stored.segment(past.since)]
    ]
    if not short:
        return found
    with db.transaction(snapshot=True):
        offers = CatalogueReader().offers(short)
    whole = {sku: (timeline.build(*offers.terms(sku)), found[sku][1]) for sku in offers.skus}
    deleted = set(short) - whole.keys()
    return {sku: each for sku, each in (found | whole).items() if sku not in deleted}


def _quoter(sku: str, track: str, region: str, since: int, settings: PricingSettings) -> Quoter:
    found = covering(timeline_cache.read([sku]), since).get(sku)
    if found is None:
        raise not_found("SKU", sku)
    return Quoter(*found, track, region, lambda: settings.prior_price_days)


def parse_time(text: str | None, zone: tzinfo, field: str = "at", *, closing: bool = False) -> int:
    """A time from the request's `field`, in microseconds. Without a text it is now."""
    if not text:
        return times.now()
    # An unescaped "+08:00" arrives with a space for its plus.
    text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    try:
        return times.instant(times.parse(text, zone, closing=closing))
    except ValueError as error:
        raise invalid_field(field, str(error)) from error
