"""Arranges coupons as a series of choices, in the order in which they apply. None of it depends on a price."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backroom.pricing.rules.terms import Coupon, Layer, Policy

Taken = tuple[int, ...]  # the coupons used, in the order in which they apply: rank, discount, rank, discount, ...
# A coupon, prepared for the inner loops: (min_spend, fixed value or 0, rank, coupon, plain percentage rate or 0)
Option = tuple[int, int, int, Coupon, int]

INFINITY = 1 << 200
_FEW_OPTIONS = 8


class Choice(NamedTuple):
    """Coupons of which at most one is used. A layer is one choice, or several if its coupons stack."""

    layer: Layer
    opens_layer: bool
    options: Sequence[Option]
    steepest: int  # the highest rate that one of them takes off the remainder, or 0


# The choices to make, in order. Where layers exclude each other, each way to pick among them is one alternative.
Alternative = list[Choice]


class Arranger:
    """Arranges selections of one rule set's coupons. Selections that agree on a layer get the same `Choice` objects."""

    def __init__(self, policy: Policy, coupons: Sequence[Coupon]) -> None:
        self._policy, self._coupons = policy, coupons
        self._layers: dict[tuple[int, ...], list[Choice]] = {}

    def alternatives(self, ranks: Iterable[int]) -> list[Alternative]:
        offered: dict[str, tuple[int, ...]] = {}
        for rank in ranks:
            layer = self._coupons[rank].layer
            offered[layer] = (*offered[layer], rank) if layer in offered else (rank,)
        rivals = [present for names in self._policy.exclusive if len(present := offered.keys() & names) > 1]
        if not rivals:
            return [self._alternative(offered)]
        alternatives = []
        for kept in itertools.product(*map(sorted, rivals)):
            dropped = {name for names, one in zip(rivals, kept, strict=True) for name in names if name != one}
            alternatives.append(self._alternative({name: offered[name] for name in offered.keys() - dropped}))
        return alternatives

    def _alternative(self, offered: dict[str, tuple[int, ...]]) -> Alternative:
        choices: Alternative = []
        for layer in self._policy.layers:
            if ranks := offered.get(layer.name):
                if ranks not in self._layers:
                    self._layers[ranks] = self._choices(layer, ranks)
                choices += self._layers[ranks]
        return choices

    def _choices(self, layer: Layer, ranks: tuple[int, ...]) -> list[Choice]:
        groups: dict[object, list[Option]] = {}
        steepest = 0
        special_rates = layer.of_price or layer.per_unit or layer.rounds_down or layer.whole_from is not None
        for rank in ranks:
            coupon = self._coupons[rank]
            plain = coupon.rate is None and not (coupon.repeat or layer.per_unit or coupon.cap is not None)
            rate = 0 if special_rates or coupon.buy or coupon.cap is not None else coupon.rate or 0
            option = coupon.min_spend, coupon.amount if plain else 0, rank, coupon, rate
            groups.setdefault(layer.group_of(coupon), []).append(option)
            if coupon.rate and not layer.of_price:
                steepest = max(steepest, coupon.rate)
        return [
            Choice(layer, number == 0, _without_redundant(each) if len(each) > _FEW_OPTIONS else each, steepest)
            for number, each in enumerate(groups.values())
        ]


def _without_redundant(options: list[Option]) -> list[Option]:
    """Drop redundant coupons, to shorten the search.

    A coupon is redundant if another has the same discount, a lower id and no higher `min_spend`, and so always wins.
    """
    kept, least_spend = [], dict[object, int]()
    for option in options:
        coupon = option[3]
        worth = (coupon.amount, coupon.rate, coupon.cap, coupon.repeat and coupon.min_spend, coupon.buy, coupon.get)
        if coupon.min_spend < least_spend.get(worth, INFINITY):
            least_spend[worth] = coupon.min_spend
            kept.append(option)
    return kept
