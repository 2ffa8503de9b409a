"""Takes the best coupon of each choice, and falls back on exact.py where that may not be the best combination."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from backroom.pricing.rules.search import exact
from backroom.pricing.rules.search.choices import INFINITY, Alternative, Option, Taken
from backroom.pricing.rules.terms import Layer, Policy
from backroom.pricing.rules.values.money import HUNDRED_PERCENT

# Where the greedy search stands after some choices: (the remainder, the coupons used, the lead, the remainder at the
# start of the layer, the price before coupons). Every other combination leaves at least the lead more, unless it only
# swaps coupons for equal ones with higher ids. So at 0 another combination may tie, and below 0 one may be cheaper.
_State = tuple[int, Taken, int, int, int]
# (the index of the state that it continues, its `Choice`)
_Node = tuple[int, tuple[Layer, bool, Sequence[Option], int]]

_HALF = HUNDRED_PERCENT // 2


def best(
    policy: Policy, alternatives: Sequence[Alternative], unit_price: int, quantity: int, floor: int, any_tie: bool
) -> tuple[int, Taken]:
    """The lowest remainder, and the coupons that give it. With `any_tie`, ties between combinations are not broken."""
    least, price = INFINITY, unit_price * quantity
    chosen: Taken = ()
    for choices in alternatives:
        remaining, taken, lead, _, _ = _walk(policy, zip(repeat(-1), choices), [price], quantity)[-1]
        if remaining <= floor:
            remaining, lead = floor, 0
        if lead < 0 or (lead == 0 and not any_tie):
            remaining, taken = exact.search(policy, choices, unit_price, quantity, floor, min(remaining, least))
        if remaining < least or (remaining == least and _preference(taken) < _preference(chosen)):
            least, chosen = remaining, taken
    return least, chosen


def _preference(taken: Taken) -> tuple[int, list[int]]:
    return len(taken), sorted(taken[::2])


class SharedSearch:
    """`best` for all the cases of a timeline at once. It can be used for any prices.

    Most cases differ only in their last layers, such as a member's discount. So their choices form a prefix tree, in
    which a choice that several cases share is made once.
    """

    def __init__(self, policy: Policy, cases: Iterable[tuple[int, Sequence[Alternative]]], prices: int) -> None:
        """Each case is (the index of its unit price, its alternatives). There are `prices` unit prices."""
        self._policy = policy
        self._nodes: list[_Node] = []
        self._cases: list[tuple[int, int, Sequence[Alternative]]] = []
        numbers: dict[tuple[int, int], int] = {}
        for index, alternatives in cases:
            node = index % prices
            for choice in alternatives[0] if len(alternatives) == 1 else ():  # `best` compares several
                if (key := (node, id(choice))) not in numbers:
                    numbers[key] = prices + len(self._nodes)
                    self._nodes.append((node, choice[:]))  # a plain tuple is unpacked faster
                node = numbers[key]
            self._cases.append((node, index, alternatives))

    def run(
        self, unit_prices: Sequence[int], quantity: int, floors: Sequence[int], any_tie: bool
    ) -> list[tuple[int, Taken, int]]:
        """For each case: the lowest remainder, the coupons that give it, and the index of its unit price."""
        states = _walk(self._policy, self._nodes, [each * quantity for each in unit_prices], quantity)
        results = []
        for node, index, alternatives in self._cases:
            remaining, taken, lead, _, _ = states[node]
            if lead <= 0 or remaining <= floors[index] or len(alternatives) > 1:
                remaining, taken = best(
                    self._policy, alternatives, unit_prices[index], quantity, floors[index], any_tie
                )
            results.append((remaining, taken, index))
        return results


def _walk(policy: Policy, nodes: Iterable[_Node], prices: Iterable[int], quantity: int) -> list[_State]:
    """Take the best coupon of each choice. Returns a state for each price, and then one for each node."""
    states: list[_State] = [(price, (), INFINITY, price, price) for price in prices]
    progressive = policy.progressive
    for parent, (layer, opens_layer, options, steepest) in nodes:
        remaining, taken, lead, layer_start, price = states[parent]
        if opens_layer:
            layer_start = remaining if remaining > 0 else 0
        base = layer_start if progressive else price
        first = second = chosen = 0
        missed = None
        for min_spend, value, rank, coupon, rate in options:
            if min_spend > base:
                if min_spend <= price:
                    # Smaller discounts in earlier layers would meet its `min_spend`. That way gains at most the
                    # coupon's value, less the discounts that must be given up.
                    start = max(min_spend, base + lead)
                    most = value or (rate and (rate * start + _HALF) // HUNDRED_PERCENT)
                    gain = most - (start - base) if most and opens_layer else INFINITY
                    missed = gain if missed is None else max(missed, gain)
                continue
            if rate:  # a plain percentage, inlined because calling `coupon.value` is slower
                value = (rate * layer_start + _HALF) // HUNDRED_PERCENT
            elif not value:
                value = coupon.value(layer, policy.major_unit, price // quantity, quantity, base, layer_start)
                if coupon.repeat and base < price:  # a higher base might count it once more
                    lead = -1
            if value > first:
                first, second, chosen = value, first, rank
            elif second < value < first:
                second = value
        if steepest and lead > 0:  # a percentage takes more off a higher remainder
            lead = lead * (HUNDRED_PERCENT - steepest) // HUNDRED_PERCENT
        if missed is not None and first - missed < lead:
            lead = first - missed
        if first:
            remaining -= first
            taken += (chosen, first)
            if first - second < lead:
                lead = first - second
        states.append((remaining, taken, lead, layer_start, price))
    return states
