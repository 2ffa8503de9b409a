"""The exact search for the best combination of coupons, by dynamic programming."""

import math

from backroom.pricing.rules.search.choices import INFINITY, Alternative, Taken
from backroom.pricing.rules.terms import Policy
from backroom.pricing.rules.values.money import HUNDRED_PERCENT

_FEW_COMBINATIONS, _BOUND_STEPS = 5000, 24


def search(
    policy: Policy, choices: Alternative, unit_price: int, quantity: int, floor: int, bound: int
) -> tuple[int, Taken]:
    """Run `_within` with rising bounds on the remainder. It fails fast under a low bound and is slow under a high."""
    if policy.progressive and math.prod(len(choice.options) + 1 for choice in choices) > _FEW_COMBINATIONS:
        for trial in sorted({floor + (bound - floor) * step // _BOUND_STEPS for step in range(_BOUND_STEPS)} - {bound}):
            if (result := _within(policy, choices, unit_price, quantity, floor, trial))[0] <= trial:
                return result
    return _within(policy, choices, unit_price, quantity, floor, bound)


def _within(
    policy: Policy, choices: Alternative, unit_price: int, quantity: int, floor: int, bound: int
) -> tuple[int, Taken]:
    """Find the best combination whose remainder is at most `bound`, by dynamic programming over the choices.

    After each choice, only the combination with the lowest weight is kept for each remainder. Each coupon weighs a
    little less than `coupon_weight`, and a lower rank weighs less. So fewer coupons always weigh less, and among
    equally many, the lower ids do.
    """
    price = unit_price * quantity
    coupon_weight = 2 << max((option[2] for choice in choices for option in choice.options), default=0)
    ceilings, last_threshold = _ceilings(policy, choices, unit_price, quantity, bound)
    # (what remains, what remained at the layer's start if that still matters) -> (weight, coupons used)
    states: dict[tuple[int, int], tuple[int, Taken]] = {(price, 0): (0, ())}
    for number, (layer, opens_layer, options, _) in enumerate(choices):
        ceiling = ceilings[number]
        layer_continues = number + 1 < len(choices) and not choices[number + 1].opens_layer
        reached: dict[tuple[int, int], tuple[int, Taken]] = {}
        for (remaining, layer_start), (weight, taken) in states.items():
            layer_start = remaining if opens_layer else layer_start
            base = layer_start if policy.progressive else price
            kept = layer_start if policy.progressive and layer_continues else 0
            moves = [(remaining, weight, taken)] if remaining <= ceiling else []  # use no coupon of this choice
            for min_spend, value, rank, coupon, _ in options:
                if min_spend <= base:
                    value = value or coupon.value(layer, policy.major_unit, unit_price, quantity, base, layer_start)
                    if (value := min(value, remaining - floor)) and remaining - value <= ceiling:
                        added_weight = coupon_weight - (coupon_weight >> rank + 1)
                        moves.append((remaining - value, weight + added_weight, (*taken, rank, value)))
            for left, new_weight, new_taken in moves:
                if (left, kept) not in reached or new_weight < reached[left, kept][0]:
                    reached[left, kept] = (new_weight, new_taken)
        # No remainder is below the floor. Once it is reached, a heavier combination can no longer win.
        if (floor, 0) in reached:
            reached = {key: state for key, state in reached.items() if state[0] <= reached[floor, 0][0]}
        states = _undominated(reached) if number >= last_threshold else reached
    return min(((left, taken) for (left, _), (_, taken) in states.items()), default=(INFINITY, ()))


def _ceilings(
    policy: Policy, choices: Alternative, unit_price: int, quantity: int, bound: int
) -> tuple[list[int], int]:
    """Limits with which `_within` prunes its states.

    Returns (the highest remainder after each choice that can still reach `bound`, the index of the choice that opens
    the last layer in which a `min_spend` is tested against the remainder).
    """
    price = unit_price * quantity
    ceilings, last_threshold = [bound], 0
    for number in reversed(range(len(choices))):
        layer, after, before = choices[number].layer, ceilings[-1], ceilings[-1]
        for min_spend, value, _, coupon, _ in choices[number].options:
            most = after + (value or coupon.value(layer, policy.major_unit, unit_price, quantity, price, price))
            if coupon.rate and not layer.of_price:
                most = min(most, _before_percentage(after, coupon.rate))
            # A threshold that is tested against the remainder can be met only if that much may remain.
            if min_spend <= (min(most, price) if policy.progressive and choices[number].opens_layer else price):
                before = max(before, most)
            if policy.progressive and 0 < min_spend <= price and not last_threshold:
                last_threshold = max(n for n in range(number + 1) if choices[n].opens_layer)
        ceilings.append(before)
    return ceilings[-2::-1], last_threshold


def _before_percentage(amount: int, rate: int) -> int:
    """An upper bound for the amount that becomes `amount` when this rate is taken off and rounded."""
    return INFINITY if rate == HUNDRED_PERCENT else (amount + 1) * HUNDRED_PERCENT // (HUNDRED_PERCENT - rate) + 1


def _undominated(states: dict[tuple[int, int], tuple[int, Taken]]) -> dict[tuple[int, int], tuple[int, Taken]]:
    """Drop each state for which another has a lower remainder and no more weight. Valid with no `min_spend` ahead."""
    kept, lightest = {}, dict[int, int]()
    for (left, layer_start), state in sorted(states.items()):
        if layer_start not in lightest or state[0] < lightest[layer_start]:
            kept[left, layer_start], lightest[layer_start] = state, state[0]
    return kept
