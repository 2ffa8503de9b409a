"""The two prices that are shown beside the single one, when they are lower. They include tax, but not freight."""

from typing import NamedTuple

from backroom.pricing.rules import money
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.terms import Activity, Coupon
from backroom.pricing.rules.timeline import Timeline, sale_at

_MOST_UNITS = 6


class Conditional(NamedTuple):
    stock_up: int | None
    stock_up_quantity: int | None
    top_up: int | None


def at(timeline: Timeline, track: str, moment: int) -> Conditional:
    rules, sku = timeline.rules, timeline.sku
    # As with the single price, a track may always pay what `normal` pays.
    cases = {(rules.live(moment) & rules.usable(name), sale_at(sku, name, moment)) for name in {track, "normal"}}
    sales = [(mask, sku.activities[place] if place >= 0 else None) for mask, place in cases]

    def paid(quantity: int, topped_up: bool = False) -> int:
        remaining = min(
            (_topped_up(rules, sku.price, sale) if topped_up else rules).best(mask, sku.price, sale, quantity, True)[0]
            for mask, sale in sales
        )
        return remaining + sku.tax(remaining)

    if timeline.quantity == 1:
        remaining = timeline.outcomes[timeline.column(track)[timeline.segment(moment)]][0]
        single = remaining + sku.tax(remaining)
    else:
        single = paid(1)
    quantities = range(2, min(_MOST_UNITS, sku.purchase_limit or _MOST_UNITS) + 1)
    each, quantity = min(((money.half_up(paid(units), units), units) for units in quantities), default=(single, 1))
    top_up = paid(1, True) if any(layer.tops_up for layer in rules.policy.layers) else single
    return Conditional(
        each if each < single else None, quantity if each < single else None, top_up if top_up < single else None
    )


def _topped_up(rules: RuleSet, own_price: int, sale: Activity | None) -> RuleSet:
    """A cross-shop amount whose threshold one unit misses counts by that unit's share of the threshold."""
    price = sale.unit_price if sale else own_price
    layers = {layer.name for layer in rules.policy.layers if layer.tops_up}

    def shared(coupon: Coupon) -> Coupon:
        if coupon.layer not in layers or coupon.rate is not None or coupon.min_spend <= price:
            return coupon
        return coupon._replace(amount=money.half_up(price * coupon.amount, coupon.min_spend), min_spend=0, repeat=False)

    coupons = [shared(coupon) for coupon in rules.coupons]
    return rules if coupons == rules.coupons else RuleSet(rules.policy, coupons)
