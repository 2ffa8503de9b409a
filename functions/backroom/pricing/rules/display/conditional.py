"""`stock_up` and `top_up`: lower prices that need more units or a fuller basket. They include tax, not freight."""

from typing import NamedTuple

from backroom.pricing.rules.ruleset import Live, RuleSet
from backroom.pricing.rules.search import greedy
from backroom.pricing.rules.terms import MOST_STOCK_UP, Coupon, activity_at
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money


class Conditional(NamedTuple):
    stock_up: int | None
    stock_up_quantity: int | None
    top_up: int | None


def at(timeline: Timeline, track: str, moment: int, region: str = "") -> Conditional:
    rules, sku = timeline.rules, timeline.sku
    # As with the single price, a track may always pay what `normal` pays.
    cases = {
        (rules.schedule(name).at(moment), activity_at(sku.activities, [name], moment)) for name in {track, "normal"}
    }
    single_outcome = timeline.outcomes[timeline.outcome_indexes(track)[timeline.segment(moment)]]

    def remaining(live: Live, index: int, quantity: int, topped_up: bool) -> int:
        sale = sku.activities[index] if index >= 0 else None
        unit_price, deposit = (sale.unit_price, sale.deposit) if sale else (sku.price, 0)
        alternatives = (
            _topped_up(rules, live, unit_price).alternatives(tuple(range(len(live))), sale, quantity)
            if topped_up
            else rules.alternatives(live, sale, quantity)
        )
        return greedy.best(rules.policy, alternatives, unit_price, quantity, deposit * quantity, True)[0]

    def paid(quantity: int, topped_up: bool = False) -> int:
        known = (quantity, topped_up) == (timeline.quantity, False) and single_outcome
        lowest = known[0] if known else min(remaining(*case, quantity, topped_up) for case in cases)
        return sku.goods(lowest, region)

    single = paid(1)
    quantities = range(2, min(MOST_STOCK_UP, sku.purchase_limit or MOST_STOCK_UP) + 1)
    each, quantity = min(((money.half_up(paid(units), units), units) for units in quantities), default=(single, 1))
    top_up = paid(1, True) if any(layer.tops_up for layer in rules.policy.layers) else single
    return Conditional(
        each if each < single else None, quantity if each < single else None, top_up if top_up < single else None
    )


def _topped_up(rules: RuleSet, live: Live, price: int) -> RuleSet:
    """The rule set that gives `top_up`, the price in a basket that meets the `min_spend` of cross-shop coupons.

    If one unit misses such a coupon's `min_spend`, it gets its share: "30 off 300" takes 10 off a price of 100.
    """
    layers = {layer.name for layer in rules.policy.layers if layer.tops_up}

    def shared(coupon: Coupon) -> Coupon:
        if coupon.layer not in layers or coupon.rate is not None or coupon.min_spend <= price:
            return coupon
        return coupon._replace(amount=money.half_up(price * coupon.amount, coupon.min_spend), min_spend=0, repeat=False)

    return RuleSet(rules.policy, (shared(rules.coupons[rank]) for rank in live))
