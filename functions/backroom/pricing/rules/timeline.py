"""A SKU's price at every time, for each track.

Time is cut into segments at every rule's start and end. A timeline carries the rules too, so that what is only
shown beside a price (its steps' names, `stock_up`, `top_up`, freight) is worked out on reading.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from backroom.pricing.rules import search
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.search import Taken
from backroom.pricing.rules.terms import Activity, Coupon, Layer, Policy, Sku
from backroom.pricing.rules.times import ALWAYS, NEVER

# (what remains after the coupons, the coupons taken, the activity's place in the SKU's list or -1)
Outcome = tuple[int, Taken, int]
Totals = list[tuple[int, int]]  # (from when, total), each differing from the one before


class Timeline(NamedTuple):
    rules: RuleSet
    sku: Sku
    starts: Sequence[int]  # of the segments; the first is ALWAYS
    outcomes: Sequence[Outcome]
    tracks: dict[str, list[int]]  # each segment's outcome. A track without rules of its own is left out
    quantity: int = 1

    def segment(self, at: int) -> int:
        return bisect_right(self.starts, at) - 1

    def column(self, track: str) -> list[int]:
        return self.tracks.get(track) or self.tracks["normal"]

    def outcome(self, track: str, segment: int, region: str = "") -> Outcome:
        own = self.outcomes[self.column(track)[segment]]
        if track == "normal" or not self.sku.freights:
            return own
        # A track's own sale may also cost it the free freight.
        return min(own, self.outcomes[self.tracks["normal"][segment]], key=lambda each: self.total(each, region))

    def end(self, segment: int) -> int:
        return self.starts[segment + 1] if segment + 1 < len(self.starts) else NEVER

    def total(self, outcome: Outcome, region: str = "") -> int:
        remaining, _, sale = outcome
        sku = self.sku
        if not (sku.tax_rate or sku.freights):
            return remaining
        unit_price = sku.price if sale < 0 else sku.activities[sale].unit_price
        return remaining + sku.tax(remaining) + sku.freight(unit_price * self.quantity, region)

    def totals(self, track: str, since: int = ALWAYS) -> Totals:
        """With the shop's default freight. The first entry is for `since`."""
        first, outcomes = self.segment(since), self.outcomes
        if self.sku.tax_rate or self.sku.freights:
            totals = [self.total(self.outcome(track, segment)) for segment in range(first, len(self.starts))]
        else:
            totals = [outcomes[number][0] for number in self.column(track)[first:]]
        later = zip(self.starts[first + 1 :], totals[1:], totals, strict=False)
        return [(since, totals[0])] + [(start, total) for start, total, before in later if total != before]


def build(rules: RuleSet, sku: Sku, quantity: int = 1) -> Timeline:
    starts, cases, tracks, sale_tracks = rules.plan(sku.activities, quantity)
    unit_prices = [*(sale.unit_price for sale in sku.activities), sku.price]
    floors = [*(sale.deposit * quantity for sale in sku.activities), 0]
    policy, best = rules.policy, search.best
    outcomes = [
        (*best(policy, ways, unit_prices[place], quantity, floors[place], False), place) for ways, place in cases
    ]
    # A track's own sale may cost it a threshold, and it never pays more than everyone else.
    for track in sale_tracks:
        pairs = zip(tracks[track], tracks["normal"], strict=True)
        tracks = tracks | {track: [own if outcomes[own][0] <= outcomes[usual][0] else usual for own, usual in pairs]}
    return Timeline(rules, sku, starts, outcomes, tracks, quantity)


def encode(timeline: Timeline) -> str:
    rules = timeline.rules
    rules.encoded = rules.encoded or to_json([rules.policy, rules.coupons]).decode()
    return f"{rules.encoded}\n{to_json(timeline[1:5]).decode()}"


def decode(document: str, known: dict[str, RuleSet]) -> Timeline:
    """`known` keeps the rule sets met so far, which the next documents are likely to share."""
    shared, _, own = document.partition("\n")
    if shared not in known:
        (progressive, layers, *rest), coupons = from_json(shared)
        known[shared] = RuleSet(
            Policy(progressive, [Layer(*layer) for layer in layers], *rest), map(Coupon._make, coupons)
        )
    (sku_id, currency, price, activities, *extras), *tables = from_json(own)
    return Timeline(
        known[shared], Sku(sku_id, currency, price, [Activity(*each) for each in activities], *extras), *tables
    )
