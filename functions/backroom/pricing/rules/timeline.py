"""A SKU's price at every time, for each track.

Time is cut into segments at every rule's start and end. A timeline carries the rules too, so that what is only
shown beside a price (its steps' names, `stock_up`, `top_up`, freight) is worked out on reading.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.search import Taken
from backroom.pricing.rules.terms import Activity, Coupon, Layer, Policy, Sku
from backroom.pricing.rules.times import ALWAYS, NEVER

# (what remains after the coupons, the activity's place in the SKU's list or -1, the coupons taken)
Outcome = tuple[int, int, Taken]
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

    def end(self, segment: int) -> int:
        return self.starts[segment + 1] if segment + 1 < len(self.starts) else NEVER

    def total(self, outcome: Outcome, region: str = "") -> int:
        remaining, sale, _ = outcome
        sku = self.sku
        if not (sku.tax_rate or sku.freights):
            return remaining
        unit_price = sku.price if sale < 0 else sku.activities[sale].unit_price
        return remaining + sku.tax(remaining) + sku.freight(unit_price * self.quantity, region)

    def totals(self, track: str, since: int = ALWAYS) -> Totals:
        """With the shop's default freight. The first entry is for `since`."""
        found: Totals = []
        first, last, outcomes = self.segment(since), -1, self.outcomes
        plain = not (self.sku.tax_rate or self.sku.freights)
        for start, number in zip(self.starts[first:], self.column(track)[first:], strict=True):
            total = outcomes[number][0] if plain else self.total(outcomes[number])
            if total != last:
                found.append((start if found else since, last := total))
        return found


def sale_at(sku: Sku, track: str, at: int) -> int:
    """The place of the activity that sets the unit price, or -1."""
    for place, (_, _, _, _, own_track, starts_at, ends_at, _) in enumerate(sku.activities):
        if starts_at <= at < ends_at and own_track in ("normal", track):
            return place
    return -1


def build(rules: RuleSet, sku: Sku, quantity: int = 1) -> Timeline:
    sales = sku.activities
    starts = sorted(rules.edges.union([ALWAYS], *(sale[5:7] for sale in sales)) - {NEVER})
    live = [rules.live(start) for start in starts]
    normal_sales = [sale_at(sku, "normal", start) for start in starts] if sales else [-1] * len(starts)
    sale_tracks = {sale.track for sale in sales} - {"normal"}
    numbers: dict[Outcome, int] = {}
    solved: dict[tuple[int, int], tuple[int, int]] = {}
    tracks: dict[str, list[int]] = {}
    normal: list[tuple[int, int]] = []
    for track in ["normal", *sorted((rules.tracks.keys() | sale_tracks) - {"normal"})]:
        usable, column = rules.usable(track), []
        places = [sale_at(sku, track, start) for start in starts] if track in sale_tracks else normal_sales
        for mask, place in zip(live, places, strict=True):
            case = (mask & usable, place)
            if case not in solved:
                remaining, taken = rules.best(case[0], sku.price, sales[place] if place >= 0 else None, quantity)
                solved[case] = (remaining, numbers.setdefault((remaining, place, taken), len(numbers)))
            column.append(solved[case])
        normal = normal or column
        # A track's own sale may cost it a threshold, and it never pays more than everyone else.
        tracks[track] = [own[1] if own[0] <= usual[0] else usual[1] for own, usual in zip(column, normal, strict=True)]
    return Timeline(rules, sku, starts, list(numbers), tracks, quantity)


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
