import itertools
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backroom.pricing import money, price, timeline, timelines, times
from backroom.pricing.price import Activity, Coupon, Offer

LAYERS = get_args(price.Layer)
amounts = st.integers(0, 40).map(lambda n: n * 5)
edges = st.none() | st.integers(0, 6)
when = {"track": st.sampled_from(["normal", "member"]), "starts_at": edges, "ends_at": edges}
coupons = st.builds(
    Coupon,
    id=st.text("abcd", min_size=2, max_size=2),
    layer=st.sampled_from(LAYERS[1:4]),
    amount=amounts,
    percent=st.none() | st.sampled_from([Fraction(25), Fraction(25, 2)]),
    min_spend=amounts.map(lambda n: n + 5),
    repeat=st.booleans(),
    cap=st.none() | amounts,
    **when,
)
activities = st.builds(
    Activity, id=st.text("xy", min_size=2, max_size=2), unit_price=amounts, deposit=st.just(0), **when
)
offers = st.builds(
    Offer,
    sku=st.just("sku"),
    price=st.integers(0, 400),
    coupons=st.lists(coupons, max_size=7, unique_by=lambda coupon: coupon.id),
    activities=st.lists(activities, max_size=2),
    tax=st.none(),
)


def by_trying_everything(offer, track=None, at=None):
    """(total, how many coupons, their ids), written apart from the engine."""

    def live(rule):
        if track is None:
            return True
        started, ended = rule.starts_at is None or rule.starts_at <= at, rule.ends_at is not None and rule.ends_at <= at
        return started and not ended and rule.track in (track, "normal")

    outcomes = []
    for choice in itertools.product(
        *([None, *(c for c in offer.coupons if c.layer == name and live(c))] for name in LAYERS)
    ):
        left = min([offer.price, *(activity.unit_price for activity in offer.activities if live(activity))])
        taken = [coupon for coupon in choice if coupon]
        for coupon in taken:
            if left < coupon.min_spend:
                break
            if coupon.percent:
                off = int((Decimal(left) * Decimal(float(coupon.percent)) / 100).quantize(0, ROUND_HALF_UP))
            else:
                off = coupon.amount * (left // coupon.min_spend if coupon.repeat else 1)
            left = max(0, left - (off if coupon.cap is None else min(off, coupon.cap)))
        else:
            outcomes.append((left, len(taken), sorted(coupon.id for coupon in taken)))
    return min(outcomes)


@given(offers)
def test_the_price_is_the_best_legal_combination(offer):
    steps = price.steps(offer)
    used = sorted(step.id for step in steps if step.kind in LAYERS)
    assert (price.total(steps), len(used), used) == by_trying_everything(offer)


@given(offers, st.integers(-1, 7))
def test_a_stored_timeline_gives_the_price_of_any_moment_and_a_member_never_pays_more(offer, at):
    stored = timelines.decode(timelines.encode(timeline.build(offer, "USD")))
    normal, member = (by_trying_everything(offer, track, at)[0] for track in ("normal", "member"))
    for track, expected in (("normal", normal), ("member", min(normal, member)), ("new_user", normal)):
        intervals = stored.intervals(track)
        assert price.total(intervals[timeline.position(intervals, at)].steps) == expected
        assert all(a.steps != b.steps for a, b in itertools.pairwise(intervals))


def test_a_quarter_off_19_99_is_14_99():
    assert price.total(price.steps(Offer("a", 1999, [Coupon("c", "shop_promotion", percent=Fraction(25))]))) == 1499


def test_a_free_item_has_no_tax_and_a_deposit_is_always_paid():
    everything = [Coupon("c", "gift", amount=10**6)]
    assert price.total(price.steps(Offer("a", 250, everything, tax=Fraction(9)))) == 0
    assert price.total(price.steps(Offer("a", 250, everything, [Activity("d", 200, deposit=50)]))) == 50


@pytest.mark.parametrize(("currency", "text"), [("JPY", "1299"), ("USD", "1299.00"), ("KWD", "1299.000")])
def test_money_is_written_with_all_its_currencys_digits(currency, text):
    assert money.written(money.minor("1.299E+3", currency), currency) == text


def test_a_closing_date_includes_its_whole_day_even_when_the_clocks_change():
    berlin = ZoneInfo("Europe/Berlin")
    assert times.read("2027-03-28", berlin).isoformat() == "2027-03-27T23:00:00+00:00"
    assert times.read("2027-03-28", berlin, closing=True).isoformat() == "2027-03-28T22:00:00+00:00"
    assert times.read("9999-12-31", berlin, closing=True).year == 9999
