"""Quick ways to share a contest's lines among its coupons. Their results are legal, but not always the best."""

import functools
import math
from collections.abc import Sequence
from contextlib import suppress

from backroom.pricing.rules.carts import bounds
from backroom.pricing.rules.carts.allowance import STEPS_PER_CALL, Allowance, OutOfSteps
from backroom.pricing.rules.carts.contests import Assignment, Round
from backroom.pricing.rules.terms import Coupon
from backroom.pricing.rules.values.money import HUNDRED_PERCENT


def worth(round_: Round, assignment: Assignment) -> int:
    return sum(round_.worth(round_.candidates[index].coupon, given) for index, given in assignment.items())


def good(round_: Round, allowance: Allowance) -> Assignment:
    """A good assignment, found quickly: add each coupon that helps, the most valuable first."""
    candidates = round_.candidates
    if len(candidates) < 2:
        return {index: each.lines for index, each in enumerate(candidates)}
    if round_.layer.per_unit:
        ceilings = [bounds.ceiling(round_, each, [1] * len(round_.lines)).per_line for each in candidates]
        return _to_the_highest(dict(enumerate(ceilings)))
    alone = {index: round_.worth(*each) for index, each in enumerate(candidates)}
    best, most, taken = dict[int, Sequence[int]](), 0, set[int]()
    for index in sorted(alone, key=lambda index: -alone[index]):
        if taken.isdisjoint(candidates[index].lines):
            best, most = best | {index: candidates[index].lines}, most + alone[index]
            taken.update(candidates[index].lines)
        elif allowance.steps > 0:
            allowance.steps -= 3 * sum(len(candidates[each].lines) + STEPS_PER_CALL for each in [*best, index])
            if (shared := share(round_, [*best, index])) and (value := worth(round_, shared)) > most:
                best, most = dict(shared), value
                taken.update(candidates[index].lines)
    return best


def share(round_: Round, chosen: Sequence[int]) -> Assignment | None:
    """A good way to share the lines among these coupons, or None if it finds no legal one.

    Each line goes to the highest percentage. A coupon that needs more then takes the lines that cost the least to move.
    """
    coupons, base = {index: round_.candidates[index].coupon for index in chosen}, round_.base
    rates = {index: _rate(coupon) for index, coupon in coupons.items()}
    owner: dict[int, int] = {}
    for index in sorted(chosen, key=rates.__getitem__):
        owner.update(dict.fromkeys(round_.candidates[index].lines, index))
    spend, units = dict.fromkeys(chosen, 0), dict.fromkeys(chosen, 0)
    for n, index in owner.items():
        spend[index] += base[n]
        units[index] += round_.lines[n].quantity
    # A coupon with a `cap` can spare the lines beyond it at no cost.
    enough = {index: each.cap / rates[index] for index, each in coupons.items() if each.cap and rates[index]}

    def cheapest_move(taker: int, missing: int) -> tuple[float, bool, int, int] | None:
        """The line that the giver misses least, and then the one nearest above `missing`: (loss, ..., the line)."""
        moves = []
        for n in round_.candidates[taker].lines:
            giver, amount = owner[n], base[n]
            if giver == taker or (left := spend[giver] - amount) < coupons[giver].min_spend:
                continue
            if units[giver] - round_.lines[n].quantity >= coupons[giver].min_quantity:
                loss = 0 if giver in enough and left >= enough[giver] else rates[giver]
                moves.append((loss, amount < missing, abs(amount - missing), n))
        return min(moves) if moves else None

    for index in sorted(chosen, key=lambda index: len(round_.candidates[index].lines)):
        coupon = coupons[index]
        while True:
            missing = max(coupon.min_spend, coupon.amount) - spend[index]
            is_short = missing > 0 or units[index] < coupon.min_quantity
            if not (is_short or (enough and rates[index])):
                break
            move = cheapest_move(index, missing)
            if move is None or not (is_short or move[0] < rates[index]):
                break
            n = move[-1]
            for holder, sign in ((owner[n], -1), (index, 1)):
                spend[holder] += sign * base[n]
                units[holder] += sign * round_.lines[n].quantity
            owner[n] = index
    if any(spend[index] < each.min_spend or units[index] < each.min_quantity for index, each in coupons.items()):
        return None
    return grouped(owner)


def polished(round_: Round, assignment: Assignment, allowance: Allowance) -> Assignment:
    """Move one line at a time to another coupon, for as long as that takes more off and the allowance lasts."""
    candidates, given = round_.candidates, {index: frozenset(lines) for index, lines in assignment.items()}
    owner = {n: index for index, lines in given.items() for n in lines}
    # Any other coupon cannot be chosen by one move, since all of its lines would have to be given to some coupon.
    takers = [index for index, each in enumerate(candidates) if owner.keys() >= set(each.lines)]

    @functools.cache
    def value(index: int, lines: frozenset[int]) -> float:
        allowance.spend(len(lines) * (2 if candidates[index].coupon.buy else 0))
        if not lines:
            return 0
        coupon, own = candidates[index].coupon, sorted(lines)
        return round_.worth(coupon, own) if round_.qualifies(coupon, own) else -math.inf

    def gain(n: int, taker: int) -> float:
        giver, held = owner[n], given.get(taker, frozenset())
        if (added := value(taker, held | {n}) - value(taker, held)) < 0:
            return added
        return added + value(giver, given[giver] - {n}) - value(giver, given[giver])

    with suppress(OutOfSteps):
        while moves := [(n, index) for index in takers for n in candidates[index].lines if owner[n] != index]:
            n, taker = max(moves, key=lambda move: gain(*move))
            if gain(n, taker) <= 0:
                break
            given[owner[n]] -= {n}
            given[taker], owner[n] = given.get(taker, frozenset()) | {n}, taker
    return grouped(owner)


def grouped(owner: dict[int, int]) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for n, index in owner.items():
        grouped.setdefault(index, []).append(n)
    return grouped


def _rate(coupon: Coupon) -> float:
    """About how much more the coupon takes off for each further cent that it is given."""
    if coupon.rate is None:
        return coupon.amount / coupon.min_spend if coupon.repeat else 0
    return coupon.rate / HUNDRED_PERCENT * (coupon.get / (coupon.buy + coupon.get) if coupon.buy else 1)


def _to_the_highest(values: dict[int, dict[int, float]]) -> Assignment:
    """Give each line to the coupon that is worth most on it. `values` is {coupon's index: {line: value}}."""
    owner: dict[int, int] = {}
    for index, by_line in values.items():
        owner |= {n: index for n, value in by_line.items() if n not in owner or value > values[owner[n]][n]}
    return grouped(owner)
