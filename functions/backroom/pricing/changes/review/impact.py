"""What a dry run would do to prices: how many SKUs change, and which drop the most."""

import heapq
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from backroom.pricing.rules import timeline
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.reports import PriceDrop, Report
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money, times
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

_MAX_SKUS = 100_000  # other changes wait for a dry run, so it stops comparing here
_PAGE, _DROPS_SHOWN = 2000, 10


class Drop(NamedTuple):
    share: Fraction  # the new price divided by the old
    sku: str
    at: int
    is_special_track: bool  # so that `normal` wins a tie
    track: str
    currency: str
    before: int
    after: int


class Impact:
    def __init__(self) -> None:
        self.compared = self._skipped = 0
        self._changed: set[str] = set()
        self._drops: list[Drop] = []

    def add(self, reader: CatalogueReader, skus: Sequence[str], now: int) -> None:
        taken = skus[: _MAX_SKUS - self.compared]
        self.compared, self._skipped = self.compared + len(taken), self._skipped + len(skus) - len(taken)
        for start in range(0, len(taken), _PAGE):
            page = taken[start : start + _PAGE]
            stored, drafted = CatalogueReader().offers(page, trimmed_at=now), reader.offers(page)
            for sku in page:
                self._compare(sku, _from_now(stored, sku, now), _from_now(drafted, sku, now), now)
            self._drops = heapq.nsmallest(_DROPS_SHOWN, self._drops)

    def report(self) -> Report:
        drops: list[PriceDrop] = [
            {
                "sku": drop.sku,
                "track": drop.track,
                "at": times.to_text(drop.at),
                "currency": drop.currency,
                "before": money.to_text(drop.before, drop.currency),
                "after": money.to_text(drop.after, drop.currency),
                "percent": int(100 * (1 - drop.share)),
            }
            for drop in self._drops
        ]
        return {"skus_changed": len(self._changed), "skus_not_compared": self._skipped, "largest_drops": drops}

    def _compare(self, sku: str, old: Timeline | None, new: Timeline | None, now: int) -> None:
        if old and new and timeline.prices_differ(old, new, now):
            self._changed.add(sku)
            if old.sku.currency == new.sku.currency and (drop := min(_drops(old, new, now), default=None)):
                self._drops.append(drop)
        elif (old is None) != (new is None):
            self._changed.add(sku)


def _from_now(offers: Offers, sku: str, now: int) -> Timeline | None:
    return timeline.build(*offers.terms(sku, since=now)) if sku in offers.skus else None


def _drops(old: Timeline, new: Timeline, now: int) -> Iterator[Drop]:
    """Each moment from which a track's price without freight would be lower. A drop that starts now has `at` ALWAYS."""
    for track in old.tracks | new.tracks:
        steps = [dict(each.totals(track, now, freight=False)) for each in (old, new)]
        before = after = 0
        for at in sorted(steps[0] | steps[1]):
            before, after = steps[0].get(at, before), steps[1].get(at, after)
            if after < before:
                when, share = times.ALWAYS if at == now else at, Fraction(after, before)
                yield Drop(share, new.sku.id, when, track != "normal", track, new.sku.currency, before, after)
