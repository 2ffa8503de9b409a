"""A rule set is a marketplace's policy plus the coupons that apply to a SKU.

A shop's SKUs mostly share one rule set, so it caches the work that does not depend on a SKU's price.
"""

import functools
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backroom.pricing.rules.search.choices import Alternative, Arranger
from backroom.pricing.rules.search.greedy import SharedSearch
from backroom.pricing.rules.terms import Activity, Coupon, Policy
from backroom.pricing.rules.values.times import ALWAYS, NEVER

Live = tuple[int, ...]  # the sorted indexes of the coupons or activities that are live at some moment

# A timeline with more segments or coupons than this is not priced in advance. Each segment is priced when it is read.
_MAX_PRECALCULATED = 120


class Plan(NamedTuple):
    """The part of a timeline that does not depend on the SKU's prices. A case is one combination of live rules."""

    starts: list[int]  # time is cut into segments at every rule's start and end
    activity_indexes: list[int]  # each case's activity, or -1
    search: SharedSearch | None  # None if the timeline is too long to be priced in advance
    tracks: dict[str, list[int]]  # maps a track to each segment's case. A track without rules of its own is left out
    live: list[Live]  # each case's live coupons
    sale_tracks: set[str]  # the tracks, other than `normal`, that have activities of their own


class Schedule:
    """Looks up which of the given coupons or activities are live for one track at any moment."""

    def __init__(self, rules: Sequence[Coupon | Activity], track: str) -> None:
        switched: dict[int, list[int]] = defaultdict(list, {ALWAYS: []})
        for rank, rule in enumerate(rules):
            if rule.track in ("normal", track):
                switched[rule.starts_at].append(rank)
                switched[rule.ends_at].append(rank)
        self._starts, self._live = sorted(switched), list[Live]()
        live: set[int] = set()
        for start in self._starts:
            for rank in switched[start]:
                live ^= {rank}
            self._live.append(tuple(sorted(live)))

    def at(self, moment: int) -> Live:
        return self._live[bisect_right(self._starts, moment) - 1]


def obstacle(policy: Policy, coupon: Coupon, sale: Activity | None) -> str | None:
    """Why a live coupon cannot be used with this activity, or None if it can."""
    if sale and sale.subsidy and policy.subsidy_only and not coupon.subsidy:
        return "subsidy"
    if sale and sale.deposit and any(each.name == coupon.layer and not each.with_deposit for each in policy.layers):
        return "deposit"
    return None


def free_freight_order(coupon: Coupon) -> tuple[float, str]:
    """Of several free-freight coupons, the first in this order is used: the highest `cap`, then the lowest id."""
    return -math.inf if coupon.cap is None else -coupon.cap, coupon.id


class RuleSet:
    """A policy and its coupons. A coupon's rank is its index in `coupons`, which are sorted by id."""

    def __init__(self, policy: Policy, coupons: Iterable[Coupon]) -> None:
        self.policy = policy
        self.coupons = sorted(coupons)
        self.encoded: tuple[str, str] | None = None  # (digest, document), once formats.py has written it
        self.has_free_freight = any(coupon.free_freight for coupon in self.coupons)
        self._counts_units = any(coupon.min_quantity > 1 for coupon in self.coupons)
        self._arranger = Arranger(policy, self.coupons)
        self._schedules: dict[str, Schedule] = {}
        self._alternatives: dict[tuple[Live, bool, bool, int], list[Alternative]] = {}
        self._plans: dict[tuple[object, ...], Plan] = {}

    def schedule(self, track: str) -> Schedule:
        if track not in self._schedules:
            self._schedules[track] = Schedule(self.coupons, track)
        return self._schedules[track]

    @functools.cached_property
    def min_spend_at(self) -> dict[int, int]:
        """For each moment at which coupons start or end, the lowest `min_spend` among them."""
        topping_up = {layer.name for layer in self.policy.layers if layer.tops_up}
        least: dict[int, int] = {}
        for coupon in self.coupons:
            spend = 0 if coupon.layer in topping_up else coupon.min_spend
            for edge in (coupon.starts_at, coupon.ends_at):
                least[edge] = min(spend, least.get(edge, spend))
        return least

    def alternatives(self, live: Live, sale: Activity | None, quantity: int) -> list[Alternative]:
        deposit, subsidy = (sale.deposit > 0, sale.subsidy) if sale else (False, False)
        key = (live, deposit, subsidy, quantity if self._counts_units else 1)
        if key not in self._alternatives:
            if deposit or subsidy or self._counts_units:
                live = tuple(rank for rank in live if self.allows(self.coupons[rank], sale, quantity))
            self._alternatives[key] = self._arranger.alternatives(live)
        return self._alternatives[key]

    def allows(self, coupon: Coupon, sale: Activity | None, quantity: int) -> bool:
        """Whether a live coupon can be used with this activity and quantity."""
        return coupon.min_quantity <= quantity and not obstacle(self.policy, coupon, sale)

    def free_freight(self, live: Live, sale: Activity | None, quantity: int, remaining: int) -> int | None:
        """The rank of the free-freight coupon that applies to this price after coupons, if one does."""
        usable = [
            rank
            for rank in live
            if (coupon := self.coupons[rank]).free_freight
            and coupon.min_spend <= remaining
            and self.allows(coupon, sale, quantity)
        ]
        return min(usable, key=lambda rank: free_freight_order(self.coupons[rank]), default=None)

    def plan(self, sales: Sequence[Activity], quantity: int, since: int) -> Plan:
        shapes = [(sale.deposit > 0, sale.subsidy, sale.track, sale.starts_at, sale.ends_at) for sale in sales]
        if (plan := self._plans.get(key := (quantity, since, *shapes))) is None:
            plan = self._plans[key] = self._plan(sales, quantity, since)
        return plan

    def _plan(self, sales: Sequence[Activity], quantity: int, since: int) -> Plan:
        rules: list[Coupon | Activity] = [*self.coupons, *sales]
        edges = {edge for rule in rules for edge in (rule.starts_at, rule.ends_at) if since < edge < NEVER}
        starts = [since, *sorted(edges)]

        def activities_of(track: str) -> list[int]:
            if not sales:
                return [-1] * len(starts)
            return [live[0] if live else -1 for live in map(Schedule(sales, track).at, starts)]

        sale_tracks, normal_indexes = {sale.track for sale in sales} - {"normal"}, activities_of("normal")
        numbers: dict[tuple[Live, int], int] = {}
        tracks = {}
        for track in sorted({"normal", *(rule.track for rule in rules)}):
            activity_indexes = activities_of(track) if track in sale_tracks else normal_indexes
            in_order = zip(map(self.schedule(track).at, starts), activity_indexes, strict=True)
            tracks[track] = [numbers.setdefault(case, len(numbers)) for case in in_order]
        search = None
        if max(len(starts), len(self.coupons)) <= _MAX_PRECALCULATED:
            cases = [(n, self.alternatives(live, sales[n] if n >= 0 else None, quantity)) for live, n in numbers]
            search = SharedSearch(self.policy, cases, len(sales) + 1)
        return Plan(starts, [index for _, index in numbers], search, tracks, [live for live, _ in numbers], sale_tracks)
