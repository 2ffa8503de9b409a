"""A policy and its coupons. The SKUs of a shop mostly share one, and with it all that can be worked out once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backroom.pricing.rules import search
from backroom.pricing.rules.search import Way
from backroom.pricing.rules.terms import Activity, Coupon, Policy, sale_at
from backroom.pricing.rules.times import ALWAYS, NEVER


class Plan(NamedTuple):
    """All of a timeline that does not depend on the SKU's prices."""

    starts: list[int]  # time is cut into segments at every rule's start and end
    cases: list[tuple[list[Way], int]]  # the coupons on offer, and the place of the sale or -1
    tracks: dict[str, list[int]]  # each segment's case. A track without rules of its own is left out
    sale_tracks: set[str]


class RuleSet:
    """A set of its coupons is a mask, with one bit for each by rank."""

    def __init__(self, policy: Policy, coupons: Iterable[Coupon]) -> None:
        self.policy = policy
        self.coupons = sorted(coupons)
        self.encoded: str | None = None
        self._counts_units = any(coupon.min_quantity > 1 for coupon in self.coupons)
        self._masks: dict[tuple[int, str], int] = {}
        self._ways: dict[tuple[int, bool, bool, int], list[Way]] = {}
        self._plans: dict[tuple[object, ...], Plan] = {}

    def live(self, at: int, track: str) -> int:
        if (at, track) not in self._masks:
            self._masks[at, track] = sum(
                1 << rank
                for rank, coupon in enumerate(self.coupons)
                if coupon.starts_at <= at < coupon.ends_at and coupon.track in ("normal", track)
            )
        return self._masks[at, track]

    def ways(self, mask: int, sale: Activity | None, quantity: int) -> list[Way]:
        deposit, subsidy = (sale.deposit > 0, sale.subsidy) if sale else (False, False)
        key = (mask, deposit, subsidy, quantity if self._counts_units else 1)
        if key not in self._ways:
            allowed = [(rank, coupon) for rank, coupon in enumerate(self.coupons) if mask >> rank & 1]
            if deposit or subsidy or self._counts_units:
                allowed = [each for each in allowed if not self.bar(each[1], sale, quantity)]
            self._ways[key] = search.arrange(self.policy, allowed)
        return self._ways[key]

    def bar(self, coupon: Coupon, sale: Activity | None, quantity: int) -> str | None:
        """What keeps a live coupon from being a candidate."""
        if coupon.min_quantity > quantity:
            return "min_quantity"
        if sale and sale.subsidy and self.policy.subsidy_only and not coupon.subsidy:
            return "subsidy"
        if sale and sale.deposit:
            return next(
                ("deposit" for each in self.policy.layers if each.name == coupon.layer and not each.with_deposit), None
            )
        return None

    def plan(self, sales: Sequence[Activity], quantity: int) -> Plan:
        key = (
            quantity,
            *((sale.deposit > 0, sale.subsidy, sale.track, sale.starts_at, sale.ends_at) for sale in sales),
        )
        if key not in self._plans:
            self._plans[key] = self._plan(sales, quantity)
        return self._plans[key]

    def _plan(self, sales: Sequence[Activity], quantity: int) -> Plan:
        rules: list[Coupon | Activity] = [*self.coupons, *sales]
        starts = sorted({ALWAYS}.union(*((rule.starts_at, rule.ends_at) for rule in rules)) - {NEVER})
        sale_tracks = {sale.track for sale in sales} - {"normal"}
        usual_places = [sale_at(sales, "normal", start) for start in starts]
        numbers: dict[tuple[int, int], int] = {}
        tracks = {}
        for track in sorted({"normal", *(rule.track for rule in rules)}):
            places = [sale_at(sales, track, start) for start in starts] if track in sale_tracks else usual_places
            cases = zip([self.live(start, track) for start in starts], places, strict=True)
            tracks[track] = [numbers.setdefault(case, len(numbers)) for case in cases]
        ways = [(self.ways(mask, sales[place] if place >= 0 else None, quantity), place) for mask, place in numbers]
        return Plan(starts, ways, tracks, sale_tracks)
