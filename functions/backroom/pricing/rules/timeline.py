"""A SKU's price at every time, for each track.

Time is cut into segments at the start and end of every rule (a coupon or an activity). A timeline also holds its rules,
so the steps' names, `stock_up`, `top_up` and freight need not be stored: they are worked out on reading.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import starmap, zip_longest
from operator import ne
from typing import NamedTuple

from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.search import greedy
from backroom.pricing.rules.search.choices import Taken
from backroom.pricing.rules.terms import Activity, Coupon, Sku
from backroom.pricing.rules.values.times import ALWAYS, NEVER

# The result of pricing a segment: (the price after coupons, the coupons used, the index in `sku.activities` or -1).
# A free-freight coupon comes last among those used, with the discount 0: its value depends on the region.
Outcome = tuple[int, Taken, int]


class OnDemand(dict[int, Outcome]):
    """Outcomes that are each worked out when first read, such as those of a long timeline."""

    def __init__(self, calculate: Callable[[int], Outcome]) -> None:
        self._calculate = calculate

    def __missing__(self, case: int) -> Outcome:
        self[case] = outcome = self._calculate(case)
        return outcome


class Timeline(NamedTuple):
    rules: RuleSet
    sku: Sku
    starts: list[int]  # when each segment starts; the first is `sku.since`
    outcomes: list[Outcome] | OnDemand
    # Maps a track to each segment's index in `outcomes`. A track without rules of its own is left out.
    tracks: dict[str, list[int]]
    quantity: int = 1

    @property
    def is_whole(self) -> bool:
        """Whether it covers all of the past. A stored one may leave out rules that ended long ago."""
        return self.sku.since == ALWAYS

    def segment(self, at: int) -> int:
        return bisect_right(self.starts, at, 1) - 1

    def outcome_indexes(self, track: str) -> list[int]:
        return self.tracks.get(track) or self.tracks["normal"]

    def outcome(self, track: str, segment: int, region: str = "") -> Outcome:
        own = self.outcomes[self.outcome_indexes(track)[segment]]
        if track == "normal" or not self.sku.freights:
            return own
        # A track's own activity may take the price below `free_from`, so `normal` can be cheaper with freight.
        return min(own, self.outcomes[self.tracks["normal"][segment]], key=lambda each: self.total(each, region))

    def end(self, segment: int) -> int:
        return self.starts[segment + 1] if segment + 1 < len(self.starts) else NEVER

    def total(self, outcome: Outcome, region: str = "") -> int:
        goods = self.sku.goods(outcome[0], region)
        if not self.sku.freights:
            return goods
        due, waived = self.freight(outcome, region)
        return goods + due - waived

    def goods(self, outcome: Outcome, region: str = "") -> int:
        """The total without freight."""
        return self.sku.goods(outcome[0], region)

    def freight(self, outcome: Outcome, region: str = "") -> tuple[int, int]:
        """The freight, and how much of it a free-freight coupon takes off."""
        remaining, taken, sale = outcome
        unit_price = self.sku.price if sale < 0 else self.sku.activities[sale].unit_price
        due = self.sku.freight(region).due(unit_price * self.quantity, remaining)
        return due, self.rules.coupons[taken[-2]].off_freight(due) if taken and not taken[-1] else 0

    def rules_used(self, outcome: Outcome) -> list[Coupon | Activity]:
        _, taken, index = outcome
        sales = [self.sku.activities[index]] if index >= 0 else []
        return [*sales, *(self.rules.coupons[rank] for rank in taken[::2])]

    def totals(
        self, track: str, since: int, until: int = NEVER, *, freight: bool = True, limit: float = math.inf
    ) -> Iterator[tuple[int, int]]:
        """Yield (start, total) for `since` and for each later change up to `until`. Freight is the shop's default.

        `limit` is the most to yield. That is faster than `islice`, which leaves a generator to be closed.
        """
        sku, starts, outcomes, tracks = self.sku, self.starts, self.outcomes, self.tracks
        first, indexes = bisect_right(starts, since, 1) - 1, tracks.get(track) or tracks["normal"]
        is_plain, before = not (sku.tax_rate or sku.freights), None
        for segment in range(first, bisect_right(starts, until, first + 1)):
            if is_plain:
                total = outcomes[indexes[segment]][0]
            else:
                total = (self.total if freight else self.goods)(self.outcome(track, segment))
            if total != before:
                yield since if before is None else starts[segment], total
                before, limit = total, limit - 1
                if not limit:
                    return


def build(rules: RuleSet, sku: Sku, quantity: int = 1, *, any_tie: bool = False) -> Timeline:
    """Calculate a SKU's timeline.

    `any_tie` is faster and gives the same totals, but does not break ties between combinations of coupons.
    """
    starts, activity_indexes, search, tracks, live, sale_tracks = rules.plan(sku.activities, quantity, sku.since)
    # The SKU's own price comes last, so that the activity index -1 picks it.
    sales = [*sku.activities, None]
    unit_prices = [sale.unit_price if sale else sku.price for sale in sales]
    floors = [sale.deposit * quantity if sale else 0 for sale in sales]
    may_waive_freight = rules.has_free_freight and sku.freights

    def with_free_freight(case: int, remaining: int, taken: Taken, index: int) -> Outcome:
        rank = rules.free_freight(live[case], sales[index], quantity, remaining) if may_waive_freight else None
        return remaining, taken if rank is None else (*taken, rank, 0), index

    def priced(case: int) -> Outcome:
        index = activity_indexes[case]
        alternatives = rules.alternatives(live[case], sales[index], quantity)
        best = greedy.best(rules.policy, alternatives, unit_prices[index], quantity, floors[index], any_tie)
        return with_free_freight(case, *best, index)

    outcomes = search.run(unit_prices, quantity, floors, any_tie) if search else OnDemand(priced)
    if may_waive_freight and isinstance(outcomes, list):
        outcomes = [with_free_freight(case, *outcome) for case, outcome in enumerate(outcomes)]
    # A track's own activity may take the price below a coupon's `min_spend`, and so cost more in the end. The track
    # then gets the `normal` price.
    for track in sale_tracks:
        cheaper = [
            usual if activity_indexes[own] != activity_indexes[usual] and outcomes[own][0] > outcomes[usual][0] else own
            for own, usual in zip(tracks[track], tracks["normal"], strict=True)
        ]
        tracks = tracks | {track: cheaper}
    return Timeline(rules, sku, starts, outcomes, tracks, quantity)


def prices_differ(one: Timeline, other: Timeline, now: int) -> bool:
    """Whether the currency, any freight, any region's tax or any track's total differs, now or later."""
    mine, theirs = one.sku, other.sku
    if (mine.currency, mine.freights, mine.regional_taxes) != (theirs.currency, theirs.freights, theirs.regional_taxes):
        return True
    for track in one.tracks | other.tracks:
        if any(starmap(ne, zip_longest(one.totals(track, now), other.totals(track, now)))):
            return True
    return False


def has_drifted(stored: Timeline, fresh: Timeline, now: int) -> bool:
    """Whether the two timelines differ in rules or prices.

    Ended rules are ignored, as either may leave some out. So are titles, which earlier releases did not store.
    """

    def terms(timeline: Timeline) -> tuple[object, ...]:
        sku = timeline.sku
        return (
            timeline.rules.policy,
            [coupon._replace(title=None) for coupon in timeline.rules.coupons if coupon.ends_at > now],
            sku._replace(since=ALWAYS, activities=(), title=None),
            [sale._replace(title=None) for sale in sku.activities if sale.ends_at > now],
        )

    return terms(stored) != terms(fresh) or prices_differ(stored, fresh, now)
