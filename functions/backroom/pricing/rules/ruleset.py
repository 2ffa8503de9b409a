"""A policy and its coupons. The SKUs of a shop mostly share one, and with it all that can be worked out once."""

import functools
from collections.abc import Iterable

from backroom.pricing.rules import search
from backroom.pricing.rules.search import Taken, Way
from backroom.pricing.rules.terms import Activity, Coupon, Policy


class RuleSet:
    """A set of its coupons is a mask, with one bit for each by rank."""

    def __init__(self, policy: Policy, coupons: Iterable[Coupon]) -> None:
        self.policy = policy
        self.coupons = sorted(coupons, key=lambda coupon: coupon.id)
        self.encoded: str | None = None
        self._live: dict[int, int] = {}
        self._ways: dict[tuple[int, bool, bool, int], list[Way]] = {}

    @functools.cached_property
    def edges(self) -> set[int]:
        return {edge for coupon in self.coupons for edge in (coupon.starts_at, coupon.ends_at)}

    @functools.cached_property
    def tracks(self) -> dict[str, int]:
        """The coupons of `normal`, and of each track that has some of its own."""
        names = {"normal", *(coupon.track for coupon in self.coupons)}
        return {name: self._mask(coupon.track in ("normal", name) for coupon in self.coupons) for name in names}

    def usable(self, track: str) -> int:
        return self.tracks.get(track, self.tracks["normal"])

    def live(self, at: int) -> int:
        if at not in self._live:
            self._live[at] = self._mask(coupon.starts_at <= at < coupon.ends_at for coupon in self.coupons)
        return self._live[at]

    def best(
        self, mask: int, price: int, sale: Activity | None, quantity: int, any_tie: bool = False
    ) -> tuple[int, Taken]:
        """What remains of `quantity` units after the best of these coupons, and which they are."""
        unit_price, deposit, subsidy = (sale.unit_price, sale.deposit, sale.subsidy) if sale else (price, 0, False)
        key = (mask, deposit > 0, subsidy, quantity if self._counts_units else 1)
        ways = self._ways.get(key)
        if ways is None:
            ranked = [(rank, coupon) for rank, coupon in enumerate(self.coupons) if mask >> rank & 1]
            allowed = [each for each in ranked if not self.bar(each[1], sale, quantity)]
            ways = self._ways[key] = search.arrange(self.policy, allowed)
        return search.best(self.policy, ways, unit_price, quantity, deposit * quantity, any_tie=any_tie)

    def bar(self, coupon: Coupon, sale: Activity | None, quantity: int) -> str | None:
        """What keeps a live coupon from being a candidate."""
        if coupon.min_quantity > quantity:
            return "min_quantity"
        if sale and sale.subsidy and self.policy.subsidy_only and not coupon.subsidy:
            return "subsidy"
        if (
            sale
            and sale.deposit
            and any(each.name == coupon.layer and not each.with_deposit for each in self.policy.layers)
        ):
            return "deposit"
        return None

    @functools.cached_property
    def _counts_units(self) -> bool:
        return any(coupon.min_quantity > 1 for coupon in self.coupons)

    @staticmethod
    def _mask(bits: Iterable[bool]) -> int:
        return sum(bit << rank for rank, bit in enumerate(bits))
