"""Picks one outcome of each block, so that the subtotal is the lowest within a range.

The subtotal is what remains of all lines after the layer in which the chosen wide coupons share what is passed on.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import add, gt, lt, mul, sub
from typing import NamedTuple

from backroom.pricing.rules.carts.allowance import Allowance
from backroom.pricing.rules.carts.blocks.outcomes import Choice, Outcome
from backroom.pricing.rules.carts.contests import Candidate, Round
from backroom.pricing.rules.terms import Coupon
from backroom.pricing.rules.values.money import HUNDRED_PERCENT

# What is settled; then for each wide coupon what remains of its lines, what counts towards `min_spend`, and its units.
Sums = tuple[int, ...]
_BITS_PER_STEP = 4000
_FLOAT_ERROR = 1e-12


class Bound(NamedTuple):
    """A linear function of `Sums`."""

    weights: Sequence[float]
    fixed: float


class Option(NamedTuple):
    bounds: tuple[float, ...]  # what it adds to each lower bound
    most: float  # and to the upper bound
    sums: Sums
    choice: Choice


class Merger:
    def __init__(
        self, round_: Round, wide: Sequence[Candidate], blocks: Sequence[Mapping[Outcome, Choice]], steps: Allowance
    ) -> None:
        """`round_` is the wide coupons' layer, on the cart as the search first found it."""
        self._round, self._wide, self._allowance = round_, wide, steps
        self._error = _FLOAT_ERROR * sum(round_.remaining) + 1e-9
        self._needed = (0, *(n for c, _ in wide for n in (0, c.min_spend, c.min_quantity)))
        rates = {_rate(each.coupon) for each in wide}
        self._lower = [self._lower_bound(slope) for slope in sorted({0, 1, *rates} if wide else {0})]
        self._upper, self._outcomes = self._upper_bound(), blocks
        self._takers: list[list[int]] = [[] for _ in round_.lines]  # for each line, the wide coupons that it may go to
        for at, each in enumerate(wide):
            for n in each.lines:
                self._takers[n].append(at)
        self._allowance.spend(sum(map(len, blocks)) * 3 * len(self._lower))
        # By lower bound, block and outcome: the least that the outcome adds to the bound.
        self._costs = [self._costs_for(each) for each in self._lower]
        self._leasts = [
            bound.fixed + sum(map(min, costs)) for bound, costs in zip(self._lower, self._costs, strict=True)
        ]
        self.least = max(0, math.ceil(max(self._leasts) - self._error))

    def improvements(self, low: int, high: int) -> Iterator[Choice]:
        """Choices with ever lower subtotals from `low` to `high`. The last is the lowest that there is."""
        if max(low, self.least) > high:
            return
        blocks = [self._options(self._promising(index, high)) for index in range(len(self._outcomes))]
        blocks.sort(key=lambda options: -options[0].most if options else 0)
        if not all(blocks):
            return
        if self._wide:
            yield from self._by_branching(blocks, low, high)
        elif (choice := self._by_subset_sum(blocks, low, high)) is not None:
            yield choice

    def _costs_for(self, bound: Bound) -> list[list[float]]:
        weights: dict[int, float] = {}  # each line has the lowest weight of the coupons that it may go to
        for weight, each in sorted(zip(bound.weights[1::3], self._wide, strict=True), key=lambda pair: -pair[0]):
            weights.update(dict.fromkeys(each.lines, weight))
        found: list[list[float]] = []
        for outcomes in self._outcomes:  # plain loops take half the time of comprehensions here
            found.append(costs := [])
            for settled, passed_on in outcomes:
                passed = 0.0
                for n, amount in passed_on:
                    passed += weights[n] * amount
                costs.append(settled + passed)
        return found

    def _promising(self, block: int, high: int) -> Iterator[tuple[Outcome, Choice]]:
        """The block's outcomes with which no lower bound passes `high`."""
        costs = [each[block] for each in self._costs]
        room = [high + self._error - least + min(own) for least, own in zip(self._leasts, costs, strict=True)]
        self._allowance.spend(2 * len(costs[0]))
        for item, own in zip(self._outcomes[block].items(), zip(*costs, strict=True), strict=True):
            if not any(map(gt, own, room)):
                yield item

    def _rests(self, blocks: Sequence[Sequence[Option]]) -> list[tuple[list[float], float, list[int]]]:
        """For the blocks from each position on: the least of each lower bound, the most of the upper, the most sums."""
        rests = [([each.fixed for each in self._lower], self._upper.fixed, [0] * len(self._needed))]
        for options in reversed(blocks):
            bounds, most, sums, _ = zip(*options, strict=True)
            least = list(map(add, rests[-1][0], map(min, zip(*bounds, strict=True))))
            largest = list(map(add, rests[-1][2], map(max, zip(*sums, strict=True))))
            rests.append((least, rests[-1][1] + max(most), largest))
        return rests[::-1]

    def _by_subset_sum(self, blocks: Sequence[Sequence[Option]], low: int, high: int) -> Choice | None:
        """Bit n of a number in `reachable` says that the blocks so far can cost n more than their least."""
        width = 1 if low <= self.least else high - self.least + 1
        extras = [
            {extra: each.choice for each in options if (extra := each.sums[0] - options[0].sums[0]) < width}
            for options in blocks
        ]
        self._allowance.spend(sum(map(len, extras)) * (1 + width // _BITS_PER_STEP))
        reachable, mask = [1], (1 << width) - 1
        for own in extras:
            bits = 0
            for extra in own:
                bits |= reachable[-1] << extra
            reachable.append(bits & mask)
        left = max(0, low - self.least)
        if not (bits := reachable.pop() >> left):
            return None
        left, choice = left + (bits & -bits).bit_length() - 1, Choice()
        for own, bits in zip(reversed(extras), reversed(reachable), strict=True):
            extra = next(each for each in own if each <= left and bits >> (left - each) & 1)
            left, choice = left - extra, choice + own[extra]
        return choice

    def _by_branching(self, blocks: Sequence[Sequence[Option]], low: int, high: int) -> Iterator[Choice]:
        rests, seen, floor = self._rests(blocks), set[tuple[int, Sums]](), max(low, self.least)

        def extend(position: int, so_far: Option) -> Iterator[Choice]:
            nonlocal high
            if position == len(blocks):
                if low <= (subtotal := self._subtotal(so_far.sums)) <= high:
                    high = subtotal - 1
                    yield so_far.choice
                return
            least, most, largest = rests[position + 1]
            ahead = list(map(add, least, so_far.bounds))
            room = [high + self._error - each for each in ahead]
            short = list(map(sub, map(sub, self._needed, so_far.sums), largest))
            too_low = low - self._error - most - so_far.most
            self._allowance.spend(20 + 3 * len(blocks[position]))
            for option in blocks[position]:
                if option.bounds[0] > room[0] or high < floor:
                    return
                if option.most < too_low or any(map(gt, option.bounds, room)) or any(map(lt, option.sums, short)):
                    continue
                sums = tuple(map(add, so_far.sums, option.sums))
                if (position, sums) not in seen:
                    seen.add((position, sums))
                    bounds = tuple(map(add, so_far.bounds, option.bounds))
                    longer = Option(bounds, so_far.most + option.most, sums, so_far.choice + option.choice)
                    for choice in extend(position + 1, longer):
                        yield choice
                        room = [high + self._error - each for each in ahead]

        return extend(0, Option((0,) * len(self._lower), 0, (0,) * len(self._needed), ()))

    def _subtotal(self, sums: Sums) -> int:
        self._allowance.spend(0)
        return sums[0] + sum(x - self._value(each.coupon, x) for each, x in zip(self._wide, sums[1::3], strict=True))

    def _value(self, coupon: Coupon, amount: int) -> int:
        return min(amount, coupon.value(self._round.layer, self._round.policy.major_unit, 0, 1, amount, amount))

    def _options(self, outcomes: Iterable[tuple[Outcome, Choice]]) -> list[Option]:
        """Each way to give what a block passes on to the wide coupons, by the first lower bound."""
        found, round_ = dict[Sums, Choice](), self._round
        for (settled, passed_on), choice in outcomes:
            takers = [self._takers[n] for n, _ in passed_on]
            self._allowance.spend(math.prod(map(len, takers)) * (2 * len(passed_on) + 5 * len(self._lower)))
            for owners in itertools.product(*takers):
                sums, given = [settled, *[0] * 3 * len(self._wide)], choice
                for (n, amount), at in zip(passed_on, owners, strict=True):
                    line = round_.lines[n]
                    sums[3 * at + 1] += amount
                    sums[3 * at + 2] += amount if round_.policy.progressive else line.price
                    sums[3 * at + 3] += line.quantity
                    given += ((self._wide[at].coupon.id, (n,)),)
                found.setdefault(tuple(sums), given)
        weights, upper = [each.weights for each in self._lower], self._upper.weights
        return sorted(
            Option(tuple([sum(map(mul, each, sums)) for each in weights]), sum(map(mul, upper, sums)), sums, choice)
            for sums, choice in found.items()
        )

    def _span(self, candidate: Candidate) -> tuple[int, int]:
        """The least and the most that can remain of the lines that a wide coupon is given."""
        least = candidate.coupon.min_spend if self._round.policy.progressive else 0
        return least, sum(self._round.remaining[n] for n in candidate.lines)

    def _lower_bound(self, slope: float) -> Bound:
        """A Lagrangian bound: a coupon takes `slope` off each cent that it is given, and `fixed` corrects that."""
        weights, fixed = [1.0], 0.0
        for each in self._wide:
            (least, most), rate, cap = self._span(each), _rate(each.coupon), _cap(each.coupon)
            own, rounding = slope if cap < rate * most else max(slope, rate), 0 if each.coupon.rate is None else 0.5
            corners = (least, most, min(most, max(least, (cap - rounding) / rate)) if rate else least)
            fixed -= max(min(cap, rate * x + rounding) - own * x for x in corners)
            weights += [1 - own, 0, 0]
        return Bound(weights, fixed)

    def _upper_bound(self) -> Bound:
        weights, fixed = [1.0], 0.0
        for each in self._wide:
            (least, most), rate = self._span(each), _rate(each.coupon)
            is_capped = _cap(each.coupon) < rate * most
            fixed += -self._value(each.coupon, least) if is_capped else 1
            weights += [1 if is_capped else 1 - rate, 0, 0]
        return Bound(weights, fixed)


def _rate(coupon: Coupon) -> float:
    """An amount is treated as 100% with a cap."""
    return 1 if coupon.rate is None else coupon.rate / HUNDRED_PERCENT


def _cap(coupon: Coupon) -> float:
    cap = math.inf if coupon.cap is None else coupon.cap
    return min(cap, coupon.amount) if coupon.rate is None else cap
