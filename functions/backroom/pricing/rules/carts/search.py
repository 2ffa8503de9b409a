"""Finds the coupons that give a cart its lowest price.

Lines that share no coupon are searched apart, and a line by itself is searched as a single price is. Other groups of
lines go through these passes. Each keeps the best result so far, and the search ends when none can be lower.

1. Take a good assignment for each contest in turn, and compare the result with a bound.
2. Split the lines into blocks, and merge their outcomes (see blocks/solver.py). That settles most carts.
3. Take the best of each contest in turn.
4. Do that again without some of the coupons used, which may leave enough for a later threshold.
5. Branch and bound over every choice.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from backroom.pricing.rules.carts import bounds, contests, retries, sharing
from backroom.pricing.rules.carts.allowance import Allowance, OutOfSteps
from backroom.pricing.rules.carts.assignments import Enumeration
from backroom.pricing.rules.carts.blocks.solver import Solver
from backroom.pricing.rules.carts.contests import Assignment, Candidate, Contest, Line, Round, State, Use
from backroom.pricing.rules.search import greedy as single
from backroom.pricing.rules.search.choices import Arranger
from backroom.pricing.rules.terms import Policy

STEPS = 270_000
# With more lines and more coupons than this, the last pass would hardly ever end. So it gets only a share of the steps.
_FEW, _SHARE_WITH_MANY = 12, 1 / 32
_FIRST_PASS_STEPS = 200_000  # for sharing lines among coupons. Only carts with hundreds of coupons use them up
_STEPS_PER_CONTEST = 30
_MOST_DEPTH = 250  # of the last pass, which recurses for each contest, and within one for each coupon and line
_FLOAT_ERROR = 1e-12  # of a bound, as a share of the cart's price


class Found(NamedTuple):
    uses: list[Use]  # each line's are in the order in which they apply
    exact: bool


def best(policy: Policy, lines: Sequence[Line], candidates: Sequence[Candidate], steps: int) -> Found:
    """`candidates` are in the order of their ids. With no `steps`, it makes only the first pass."""
    uses, exact, first_pass = list[Use](), True, Allowance(_FIRST_PASS_STEPS)
    allowance = Allowance(steps)
    groups = sorted(contests.connected(candidates, lambda each: each.lines), key=len)
    for position, group in enumerate(groups):
        numbers = sorted({n for each in group for n in each.lines})
        if len(numbers) == 1:
            uses += _of_one_line(policy, lines[numbers[0]], numbers[0], group)
            continue
        local = {n: index for index, n in enumerate(numbers)}
        renumbered = [Candidate(coupon, [local[n] for n in offered]) for coupon, offered in group]
        with allowance.part(1 / (len(groups) - position)) as own:
            search = _Search(policy, [lines[n] for n in numbers], renumbered)
            exact &= search.run(own, first_pass)
        uses += [Use(coupon, {numbers[n]: off for n, off in each.items()}) for coupon, each in search.best.uses]
    return Found([use for use in uses if any(use.discounts.values())], exact)


def _of_one_line(policy: Policy, line: Line, n: int, candidates: Sequence[Candidate]) -> list[Use]:
    coupons = [each.coupon for each in candidates if each.coupon.min_quantity <= line.quantity]
    alternatives = Arranger(policy, coupons).alternatives(range(len(coupons)))
    _, taken = single.best(policy, alternatives, line.unit_price, line.quantity, line.floor, False)
    return [Use(coupons[rank], {n: value}) for rank, value in zip(taken[::2], taken[1::2], strict=True)]


class _Search:
    def __init__(self, policy: Policy, lines: Sequence[Line], candidates: Sequence[Candidate]) -> None:
        self._policy, self._lines, self._has_many = policy, lines, min(len(lines), len(candidates)) > _FEW
        prices = [line.price for line in lines]
        self.best = self._start = State(prices, prices)
        self._total, self._floor = sum(prices), sum(line.floor for line in lines)
        self._margin = 1 - _FLOAT_ERROR * self._total  # a choice is worth trying if it may save this much
        self._contests = contests.arrange(policy, candidates)

    def run(self, allowance: Allowance, first_pass: Allowance) -> bool:
        """Leave the lowest price that is found in `best`. Returns whether it is certain that none is lower."""
        passes = [self._in_turn([self._start], (), first_pass)]
        self._keep(passes[0][-1])
        if self._total - self._margin < self._lowest_conceivable():
            return True
        if allowance.steps <= 0:
            return self._total == self._floor
        solver = Solver(self._policy, self._lines, self._contests, self._start, self.best)
        with allowance.part(5 / 6) as steps:
            is_exact = solver.run(steps)
        self._keep(solver.best)
        if is_exact:
            return True
        passes += [self._best_in_turn(allowance, first_pass), self._in_turn([self._start], (), Allowance(0))]
        states = min(passes, key=lambda states: sum(states[-1].remaining))
        self._keep(states[-1])
        with allowance.part(_SHARE_WITH_MANY if self._has_many else 1) as self._allowance, suppress(OutOfSteps):
            self._retry(states)
            widest = max(len(each.candidates) for each in self._contests)
            if len(self._contests) + len(self._lines) + widest < _MOST_DEPTH:
                rounds = [self._round(each, self._start) for each in self._contests]
                self._outlooks = bounds.outlooks(rounds, len(self._lines))
                self._branch(0, self._start)
                return True
        return self._total == self._floor

    def _lowest_conceivable(self) -> float:
        """A bound that is exact for what each line can get by itself, before it shares a contest with others."""
        own, shared, joined = defaultdict[int, list[Candidate]](list), list[Round](), set[int]()
        for contest in self._contests:
            numbers = contest.lines()
            if len(numbers) == 1 and joined.isdisjoint(numbers):
                own[min(numbers)] += contest.candidates
            else:
                joined |= numbers
                shared.append(self._round(contest, self._start))
        lowest = list(self._start.remaining)
        for n, candidates in own.items():
            lowest[n] -= sum(use.discounts[n] for use in _of_one_line(self._policy, self._lines[n], n, candidates))
        return bounds.outlooks(shared, len(lowest))[0].lowest_total(lowest)

    def _round(self, contest: Contest, state: State) -> Round:
        return Round(self._policy, self._lines, contest, state)

    def _keep(self, state: State) -> bool:
        is_better = (sum(state.remaining), len(state.uses)) < (self._total, len(self.best.uses))
        if is_better:
            self.best, self._total = state, sum(state.remaining)
        return is_better

    def _in_turn(self, states: list[State], without: Collection[str], allowance: Allowance) -> list[State]:
        """Continue `states`, which has the state before each contest, with a good assignment for each further one."""
        for contest in self._contests[len(states) - 1 :]:
            if without:
                contest = contest._replace(candidates=[c for c in contest.candidates if c.coupon.id not in without])
            round_ = self._round(contest, states[-1])
            states.append(round_.after(sharing.good(round_, allowance)))
        return states

    def _best_in_turn(self, allowance: Allowance, first_pass: Allowance) -> list[State]:
        """The state before each contest and after the last, if each takes off the most that it can."""
        states = [self._start]
        for contest in self._contests:
            round_ = self._round(contest, states[-1])
            assignment = sharing.good(round_, first_pass)
            after = round_.after(assignment)
            if 1 < len(round_.candidates) < _MOST_DEPTH - len(self._lines) and not contest.layer.per_unit:
                contest = contest._replace(candidates=round_.candidates)
                solver = Solver(self._policy, self._lines, [contest], states[-1], after)
                with allowance.part(1 / 3) as steps:
                    is_exact = solver.run(steps)
                after = solver.best
                if not is_exact:
                    with allowance.part(1 / 8) as steps:
                        other = round_.after(self._improved(round_, assignment, steps))
                    after = min(after, other, key=lambda state: sum(state.remaining))
            states.append(after)
        return states

    def _improved(self, round_: Round, assignment: Assignment, allowance: Allowance) -> Assignment:
        """The assignment that takes off the most in this contest, as far as the allowance finds it."""
        if any(coupon.buy or coupon.repeat or coupon.cap for coupon, _ in round_.candidates):
            with allowance.part(2 / 3) as steps:
                assignment = sharing.polished(round_, assignment, steps)
        most = sharing.worth(round_, assignment)

        def least_gain() -> int:
            return most + 1

        with suppress(OutOfSteps):
            for other in Enumeration(round_, [1] * len(self._lines), least_gain, allowance, for_rounding=False):
                allowance.spend(len(self._lines))
                if (value := sharing.worth(round_, other)) > most:
                    assignment, most = other, value
        return assignment

    def _retry(self, states: list[State]) -> None:
        """The fourth pass. It leaves a quarter of the remaining steps to the last."""
        reserve, dropped, tried = self._allowance.steps // 4, set[str](), set[frozenset[str]]()
        waiting = list(retries.worth_dropping(self._policy, self._contests, states))
        while waiting and self._allowance.steps > reserve:
            without, goal = waiting.pop(0)
            without, other = dropped | without, states
            # Other coupons may take the place of those left out, so a threshold can need several rounds.
            while frozenset(without) not in tried:
                tried.add(frozenset(without))
                other = self._without(other, without)
                if self._keep(other[-1]):
                    states, dropped = other, without
                    waiting = list(retries.worth_dropping(self._policy, self._contests, states))
                elif goal and (more := retries.to_reach(goal, other)):
                    without = without | more

    def _without(self, states: list[State], coupons: set[str]) -> list[State]:
        """Take the best of each contest again, from the first that used one of these coupons."""
        uses = states[-1].uses
        kept = next((count for count, use in enumerate(uses) if use.coupon.id in coupons), len(uses))
        states = [state for state in states if len(state.uses) <= kept]
        for contest in self._contests[len(states) - 1 :]:
            self._allowance.spend(_STEPS_PER_CONTEST + 2 * sum(len(each.lines) for each in contest.candidates))
        return self._in_turn(states, coupons, self._allowance)

    def _branch(self, position: int, state: State) -> None:
        if position == len(self._contests):
            self._keep(state)
            return
        round_, outlook = self._round(self._contests[position], state), self._outlooks[position + 1]
        without_any = outlook.lowest_total(state.remaining)

        def least_gain() -> float:
            return without_any - self._total + self._margin

        self._allowance.spend(len(self._lines))
        for assignment in Enumeration(round_, outlook.weights, least_gain, self._allowance):
            if self._total == self._floor:
                return
            self._allowance.spend(3 * sum(map(len, assignment.values())) + 20 * len(assignment))
            after = round_.after(assignment)
            if outlook.lowest_total(after.remaining) <= self._total - self._margin:
                self._branch(position + 1, after)
