"""Prices a cart: each line's unit price and coupons, then its tax, then each shop's freight."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backroom.pricing.rules.carts import search
from backroom.pricing.rules.carts.contests import Candidate, Line, Use
from backroom.pricing.rules.inputs.offers import Offers, marketplace_of
from backroom.pricing.rules.inputs.usage import Shopper
from backroom.pricing.rules.ruleset import free_freight_order, obstacle
from backroom.pricing.rules.terms import Coupon, Policy, Sku, activity_at, applies


@dataclass(frozen=True)
class Question:
    """What a cart asks. Its SKUs have one marketplace and one currency."""

    quantities: Mapping[str, int]  # by SKU, in the order of the lines
    at: int
    shopper: Shopper
    tracks: Collection[str] = ()
    region: str = ""


class ShopFreight(NamedTuple):
    shop: str
    sku: Sku  # one of the shop's, which has its freights
    due: int
    missing: int | None  # how much more would reach `free_from`
    coupon: Coupon | None = None
    waived: int = 0


class Priced(NamedTuple):
    policy: Policy
    lines: Sequence[Line]
    uses: Sequence[Use]
    remaining: Sequence[int]  # each line's price after coupons
    freights: Sequence[ShopFreight]
    total: int
    exact: bool

    def discounts(self) -> Counter[str]:
        """What each coupon that is used takes off."""
        found = Counter({use.coupon.id: sum(use.discounts.values()) for use in self.uses})
        for each in self.freights:
            if each.coupon:
                found[each.coupon.id] += each.waived
        return found


def price(offers: Offers, question: Question, steps: int = search.STEPS) -> Priced:
    """The cart at its lowest price. `steps` replaces the search's usual allowance."""
    skus = [offers.sku(sku) for sku in question.quantities]
    own = _Pricing(offers, question, skus, question.tracks)
    usual = _Pricing(offers, question, skus, ()) if question.tracks else own
    # A track's own rules can cost more in the end, by missing a threshold. The customer then pays the `normal` price.
    has_own_sales = own.lines != usual.lines
    if not has_own_sales and own.candidates == usual.candidates:
        return own.priced(steps)
    first = own.priced(steps)
    if first.exact and not has_own_sales and not any(each.due > each.waived for each in first.freights):
        return first
    second = usual.priced(steps)
    is_dearer = sum(first.remaining) > sum(second.remaining) or first.total > second.total
    return (second if is_dearer else first)._replace(exact=first.exact and second.exact)


class _Pricing:
    """The cart for a customer of these tracks."""

    def __init__(self, offers: Offers, question: Question, skus: Sequence[Sku], tracks: Collection[str]) -> None:
        self._region, at = question.region, question.at
        self._records = [offers.skus[sku.id] for sku in skus]
        marketplace, currency = marketplace_of(self._records[0]), skus[0].currency
        self._policy = offers.policy(marketplace, currency)
        self.lines = []
        for sku in skus:
            index = activity_at(sku.activities, tracks, at)
            self.lines.append(Line.of(sku, question.quantities[sku.id], sku.activities[index] if index >= 0 else None))
        usable = {
            name: coupon
            for name in sorted(offers.coupons)
            if not offers.unavailable(name, marketplace, currency, question.shopper)
            and applies(coupon := offers.coupon(name, currency), tracks, at)
        }
        offered: dict[str, list[int]] = {name: [] for name in usable}
        for n, (line, record) in enumerate(zip(self.lines, self._records, strict=True)):
            for name in (offers.related(record) & usable.keys()) - offers.blocked(record):
                if not (line.sale and obstacle(self._policy, usable[name], line.sale)):
                    offered[name].append(n)
        prices = [line.price for line in self.lines]
        found = (Candidate(usable[name], lines) for name, lines in offered.items())
        self.candidates = [each for each in found if self._reaches(each, prices)]

    def priced(self, steps: int) -> Priced:
        of_layers = [each for each in self.candidates if not each.coupon.free_freight]
        uses, exact = search.best(self._policy, self.lines, of_layers, steps)
        remaining = [line.price for line in self.lines]
        for use in uses:
            for n, amount in use.discounts.items():
                remaining[n] -= amount
        freights = self._freights(remaining)
        total = sum(line.sku.goods(left, self._region) for line, left in zip(self.lines, remaining, strict=True))
        total += sum(each.due - each.waived for each in freights)
        return Priced(self._policy, self.lines, uses, remaining, freights, total, exact)

    def _reaches(self, candidate: Candidate, amounts: Sequence[int]) -> bool:
        coupon, lines = candidate
        units = sum(self.lines[n].quantity for n in lines)
        return units >= coupon.min_quantity and sum(amounts[n] for n in lines) >= coupon.min_spend

    def _freights(self, remaining: Sequence[int]) -> list[ShopFreight]:
        shops: dict[str, list[int]] = {}
        for n, line in enumerate(self.lines):
            if line.sku.freights:
                shops.setdefault(self._records[n]["shop"], []).append(n)
        waivers = [each for each in self.candidates if each.coupon.free_freight and self._reaches(each, remaining)]
        found = []
        for shop, numbers in shops.items():
            sku = self.lines[numbers[0]].sku
            spent = sum(self.lines[n].price for n in numbers), sum(remaining[n] for n in numbers)
            freight = sku.freight(self._region)
            charge = ShopFreight(shop, sku, freight.due(*spent), freight.missing(*spent))
            usable = [each for each in waivers if not set(numbers).isdisjoint(each.lines)]
            if charge.due and usable:
                first = min(usable, key=lambda each: free_freight_order(each.coupon))
                coupon, waived = first.coupon, first.coupon.off_freight(charge.due)
                charge = charge._replace(coupon=coupon if waived else None, waived=waived)
                if coupon.cap is not None:  # it holds for all shops together
                    waivers[waivers.index(first)] = first._replace(coupon=coupon._replace(cap=coupon.cap - waived))
            found.append(charge)
        return found
