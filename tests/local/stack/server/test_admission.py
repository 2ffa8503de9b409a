"""How the public port shares instances and memory among callers."""

import asyncio
from contextlib import ExitStack

import pytest

from backroom.backbone.limits import MB
from backroom.local.stack.server.admission import BodyBudget, Caller, ConcurrencyLimiter, Overloaded

FLOOD, OTHER = Caller("192.0.2.1", "a"), Caller("192.0.2.2", "a")


def admitted(limiter, callers):
    """The order in which they run, when all arrive before the first ends."""
    order = []

    async def call(caller):
        async with limiter.slot(caller):
            order.append(caller)
            await asyncio.sleep(0)

    async def all_at_once():
        await asyncio.gather(*map(call, callers))

    asyncio.run(all_at_once())
    return order


def test_a_caller_cannot_take_every_slot():
    assert admitted(ConcurrencyLimiter(3, per_caller=2, max_wait=9), [FLOOD] * 9 + [OTHER])[:3] == [FLOOD, FLOOD, OTHER]


def test_a_newcomer_goes_before_a_backlog_even_if_that_changes_its_key_each_time():
    flood = [Caller(FLOOD.address, str(number)) for number in range(20)]
    assert admitted(ConcurrencyLimiter(2, per_caller=2, max_wait=9), [*flood, OTHER]).index(OTHER) == 2


def test_callers_with_a_backlog_take_turns():
    assert (
        admitted(ConcurrencyLimiter(1, per_caller=1, max_wait=9), [FLOOD] * 4 + [OTHER] * 3)[1:] == [FLOOD, OTHER] * 3
    )


def test_one_that_waits_too_long_is_refused_and_leaves_no_slot_taken():
    async def scenario():
        limiter = ConcurrencyLimiter(1, per_caller=1, max_wait=0.01)
        async with limiter.slot(FLOOD):
            with pytest.raises(Overloaded):
                async with limiter.slot(OTHER):
                    pass
        async with limiter.slot(FLOOD):
            return True

    assert asyncio.run(scenario())


def test_large_bodies_past_a_callers_budget_are_refused_but_small_ones_and_other_callers_are_not():
    budget = BodyBudget()
    with ExitStack() as held:
        held.enter_context(budget.account(FLOOD))(128 * MB)
        held.enter_context(budget.account(FLOOD))(1000)
        held.enter_context(budget.account(OTHER))(4 * MB)
        with pytest.raises(Overloaded):
            held.enter_context(budget.account(FLOOD))(MB)
    with budget.account(FLOOD) as charge:
        charge(128 * MB)
