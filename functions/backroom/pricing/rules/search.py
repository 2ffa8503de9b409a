"""The best legal combination of coupons: the lowest remainder, then the fewest coupons, then the lowest ids.

Taking the best of each layer is nearly always it, and `_greedy` knows when that is certain. Otherwise `_exact`
searches. A coupon is known here by its rank, which is its place in the order of ids.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backroom.pricing.rules.money import WHOLE
from backroom.pricing.rules.terms import Coupon, Layer, Policy

Taken = tuple[int, ...]  # rank, value, rank, value, ... in the order in which they apply
# (min_spend, its value if that depends on nothing or else 0, rank, coupon, its rate if that is all it has or else 0)
Option = tuple[int, int, int, Coupon, int]

_NONE: Taken = ()
_ENDLESS = 1 << 200
_HALF = WHOLE // 2
_FEW_COMBINATIONS, _AIMS, _FEW_OPTIONS = 5000, 24, 8


class Slot(NamedTuple):
    """At most one of its options is taken. A layer is one slot, or several where its coupons stack."""

    layer: Layer
    opens_layer: bool
    margin: int  # a lead of this much cannot be rounded away by the percentages that follow
    options: Sequence[Option]


Way = list[Slot]


def arrange(policy: Policy, candidates: Iterable[tuple[int, Coupon]]) -> list[Way]:
    """One way for each choice among the layers that exclude each other."""
    offered: dict[str, list[tuple[int, Coupon]]] = {}
    for rank, coupon in candidates:
        offered.setdefault(coupon.layer, []).append((rank, coupon))
    rivals = [present for names in policy.exclusive if len(present := offered.keys() & names) > 1]
    ways = []
    for kept in itertools.product(*map(sorted, rivals)):
        dropped = {name for names, one in zip(rivals, kept, strict=True) for name in names if name != one}
        ways.append(
            _way(
                [
                    (layer, offered[layer.name])
                    for layer in policy.layers
                    if layer.name in offered and layer.name not in dropped
                ]
            )
        )
    return ways


def _way(layers: Sequence[tuple[Layer, list[tuple[int, Coupon]]]]) -> Way:
    way: Way = []
    margin = 1
    for layer, offered in reversed(layers):
        groups: dict[object, list[Option]] = {}
        steepest = 0
        special_rates = layer.of_price or layer.per_unit or layer.rounds_down or layer.whole_from is not None
        for rank, coupon in offered:
            plain = coupon.rate is None and not (coupon.repeat or layer.per_unit or coupon.cap is not None)
            group = {"one": "", "all": rank, "one_per_group": coupon.group or rank}[layer.stacking]
            rate = 0 if special_rates or coupon.cap is not None else coupon.rate or 0
            groups.setdefault(group, []).append((coupon.min_spend, coupon.amount if plain else 0, rank, coupon, rate))
            steepest = max(steepest, coupon.rate or 0)
        slots = (_without_repeats(options) if len(options) > _FEW_OPTIONS else options for options in groups.values())
        way[:0] = [Slot(layer, number == 0, margin, options) for number, options in enumerate(slots)]
        if steepest and not layer.of_price:
            margin = _undone(margin, steepest)
    return way


def _without_repeats(options: list[Option]) -> list[Option]:
    """A coupon is never taken while one with a lower id is worth the same and needs no more."""
    kept, least_spend = [], dict[object, int]()
    for option in options:
        coupon = option[3]
        worth = (coupon.amount, coupon.rate, coupon.cap, coupon.repeat and coupon.min_spend)
        if coupon.min_spend < least_spend.get(worth, _ENDLESS):
            least_spend[worth] = coupon.min_spend
            kept.append(option)
    return kept


def _undone(amount: int, rate: int) -> int:
    """No less than the most that could shrink to `amount` when this rate is taken off it and rounded."""
    return _ENDLESS if rate == WHOLE else (amount + 1) * WHOLE // (WHOLE - rate) + 1


def best(
    policy: Policy, ways: Sequence[Way], unit_price: int, quantity: int, floor: int, any_tie: bool
) -> tuple[int, Taken]:
    """What remains, and the coupons taken. With `any_tie` only the first is sure to be the best."""
    least, chosen = _ENDLESS, _NONE
    for way in ways:
        remaining, taken, lowest, only = _greedy(policy, way, unit_price, quantity)
        if lowest and only and remaining > floor and len(ways) == 1:  # as nearly always
            return remaining, taken
        if remaining <= floor:
            remaining, lowest, only = floor, True, False
        if not (lowest and (only or any_tie)):
            remaining, taken = _narrowed(policy, way, unit_price, quantity, floor, min(remaining, least))
        if remaining < least or (remaining == least and _preference(taken) < _preference(chosen)):
            least, chosen = remaining, taken
    return least, chosen


def _preference(taken: Taken) -> tuple[int, list[int]]:
    return len(taken), sorted(taken[::2])


def _greedy(policy: Policy, way: Way, unit_price: int, quantity: int) -> tuple[int, Taken, bool, bool]:
    """The best of each slot; whether nothing can go lower; and whether nothing that is preferred can tie."""
    price = remaining = found = base = unit_price * quantity
    taken: Taken = ()
    lowest = only = True
    progressive = policy.progressive
    for layer, opens_layer, margin, options in way:
        if opens_layer:
            found = remaining if remaining > 0 else 0
            base = found if progressive else price
        first = second = chosen = 0
        for min_spend, value, rank, coupon, rate in options:
            if min_spend > base:
                # A smaller coupon before might have kept this one in reach.
                lowest = lowest and min_spend > price
                continue
            if rate:  # the commonest percentage, without the cost of a call
                value = (rate * found + _HALF) // WHOLE
            elif not value:
                value = coupon.value(layer, policy.major_unit, unit_price, quantity, base, found)
                lowest = lowest and not (base < price and coupon.repeat)
            if value > first:
                first, second, chosen = value, first, rank
            elif second < value < first:
                second = value
        if first:
            remaining -= first
            taken += (chosen, first)
            only = only and first - second >= margin
    return remaining, taken, lowest, only


def _narrowed(policy: Policy, way: Way, unit_price: int, quantity: int, floor: int, bound: int) -> tuple[int, Taken]:
    """A search that aims too low fails fast, and one that aims too high is slow: among many coupons, aim low first."""
    if policy.progressive and math.prod(len(slot.options) + 1 for slot in way) > _FEW_COMBINATIONS:
        for aim in sorted({floor + (bound - floor) * step // _AIMS for step in range(_AIMS)} - {bound}):
            if (found := _exact(policy, way, unit_price, quantity, floor, aim))[0] <= aim:
                return found
    return _exact(policy, way, unit_price, quantity, floor, bound)


def _exact(policy: Policy, way: Way, unit_price: int, quantity: int, floor: int, bound: int) -> tuple[int, Taken]:
    """Slot by slot, keep the preferred way to each remainder from which `bound` can still be reached.

    Preference is one number, a sum of weights. Each coupon adds a little less than `heavy`, and the less the
    lower its rank, so that fewer coupons always weigh less, and among as many the lower ids do.
    """
    price = unit_price * quantity
    heavy = 2 << max((option[2] for slot in way for option in slot.options), default=0)
    ceilings, last_threshold = _outlook(policy, way, unit_price, quantity, bound)
    # By (what remains, what its layer found if that still matters).
    states: dict[tuple[int, int], tuple[int, Taken]] = {(price, 0): (0, ())}
    for number, (layer, opens_layer, _, options) in enumerate(way):
        ceiling = ceilings[number]
        keeps_found = policy.progressive and number + 1 < len(way) and not way[number + 1].opens_layer
        reached: dict[tuple[int, int], tuple[int, Taken]] = {}
        for (remaining, found), (weight, taken) in states.items():
            found = remaining if opens_layer else found
            base, kept = found if policy.progressive else price, found if keeps_found else 0
            moves = [(remaining, weight, taken)]
            for min_spend, value, rank, coupon, _ in options:
                if min_spend <= base:
                    value = value or coupon.value(layer, policy.major_unit, unit_price, quantity, base, found)
                    if (value := min(value, remaining - floor)) and remaining - value <= ceiling:
                        moves.append((remaining - value, weight + heavy - (heavy >> rank + 1), (*taken, rank, value)))
            for left, new_weight, new_taken in moves[remaining > ceiling :]:
                if (left, kept) not in reached or new_weight < reached[left, kept][0]:
                    reached[left, kept] = (new_weight, new_taken)
        # Once the floor has been reached, only a way that is preferred can still win.
        if (floor, 0) in reached:
            reached = {key: state for key, state in reached.items() if state[0] <= reached[floor, 0][0]}
        states = _undominated(reached) if number >= last_threshold else reached
    return min(((left, taken) for (left, _), (_, taken) in states.items()), default=(_ENDLESS, ()))


def _outlook(policy: Policy, way: Way, unit_price: int, quantity: int, bound: int) -> tuple[list[int], int]:
    """The most that may remain after each slot, and the last slot whose thresholds depend on what remains."""
    price = unit_price * quantity
    ceilings, last_threshold = [bound], 0
    for number in reversed(range(len(way))):
        layer, after, before = way[number].layer, ceilings[-1], ceilings[-1]
        for min_spend, value, _, coupon, _ in way[number].options:
            most = after + (value or coupon.value(layer, policy.major_unit, unit_price, quantity, price, price))
            if coupon.rate and not layer.of_price:
                most = min(most, _undone(after, coupon.rate))
            # Where its threshold sees what remains, it is of use only if that much may still remain.
            if min_spend <= (min(most, price) if policy.progressive and way[number].opens_layer else price):
                before = max(before, most)
            if policy.progressive and 0 < min_spend <= price and not last_threshold:
                last_threshold = max(n for n in range(number + 1) if way[n].opens_layer)
        ceilings.append(before)
    return ceilings[-2::-1], last_threshold


def _undominated(states: dict[tuple[int, int], tuple[int, Taken]]) -> dict[tuple[int, int], tuple[int, Taken]]:
    """With no threshold ahead a lower remainder never does worse, so a higher one must be preferred to stay."""
    kept, lightest = {}, dict[int, int]()
    for (left, found), state in sorted(states.items()):
        if found not in lightest or state[0] < lightest[found]:
            kept[left, found], lightest[found] = state, state[0]
    return kept
