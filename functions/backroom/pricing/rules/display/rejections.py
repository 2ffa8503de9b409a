"""Explains why each coupon that is not part of a price was not used."""

from collections.abc import Iterable

from backroom.backbone.models import Model
from backroom.pricing.rules import offers
from backroom.pricing.rules.offers import Offers
from backroom.pricing.rules.terms import Coupon, activity_at
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money, times


class Rejection(Model):
    coupon: str
    code: str
    reason: str


def rejected(
    found: Offers, timeline: Timeline, track: str, at: int, others: Iterable[str] = (), region: str = ""
) -> list[Rejection]:
    """One rejection for each unused coupon that is related to the SKU, or is among `others`."""
    sku = found.skus[timeline.sku.id]
    related, blocked = found.related(sku), found.blocked(sku)
    _, taken, index = timeline.outcome(track, timeline.segment(at), region)
    used = {timeline.rules.coupons[rank]: value for rank, value in zip(taken[::2], taken[1::2], strict=True)}
    rejections = []
    for coupon_id in sorted((related | set(others)) & found.coupons.keys() - {coupon.id for coupon in used}):
        record = found.coupons[coupon_id]
        if coupon_id not in related:
            code, reason = "not_related", "no relation links it to this SKU, or to its listing, shop or URL"
        elif coupon_id in blocked:
            code, reason = "blocked", "it is blocked for this SKU"
        elif record.get("currency", sku["currency"]) != sku["currency"]:
            code, reason = "currency", f"its currency is {record['currency']}, and the SKU's is {sku['currency']}"
        else:
            coupon = offers.coupon(record, sku["currency"])
            code, reason = _not_a_candidate(coupon, timeline, track, at) or _outdone(coupon, timeline, index, used)
        rejections.append(Rejection(coupon=coupon_id, code=code, reason=reason))
    return rejections


def _not_a_candidate(coupon: Coupon, timeline: Timeline, track: str, at: int) -> tuple[str, str] | None:
    if coupon.layer not in {layer.name for layer in timeline.rules.policy.layers}:
        return "layer", f'the SKU\'s marketplace has no layer "{coupon.layer}"'
    if at < coupon.starts_at:
        return "not_started", f"it starts at {times.to_text(coupon.starts_at)}"
    if at >= coupon.ends_at:
        return "ended", f"it ended at {times.to_text(coupon.ends_at)}"
    if coupon.track not in ("normal", track):
        return "track", f"it is for the track {coupon.track}"
    index = activity_at(timeline.sku.activities, track, at)
    obstacle = timeline.rules.obstacle(
        coupon, timeline.sku.activities[index] if index >= 0 else None, timeline.quantity
    )
    sentences = {
        "min_quantity": f"it needs a quantity of at least {coupon.min_quantity}",
        "subsidy": "the price comes from a subsidy, which takes only coupons marked `subsidy`",
        "deposit": f"the layer {coupon.layer} cannot be used with a deposit",
    }
    return (obstacle, sentences[obstacle]) if obstacle else None


def _outdone(coupon: Coupon, timeline: Timeline, index: int, used: dict[Coupon, int]) -> tuple[str, str]:
    policy, sku = timeline.rules.policy, timeline.sku
    base = (sku.price if index < 0 else sku.activities[index].unit_price) * timeline.quantity
    order = [layer.name for layer in policy.layers]
    if policy.progressive:
        base -= sum(value for winner, value in used.items() if order.index(winner.layer) < order.index(coupon.layer))
    if coupon.min_spend > base:
        needed, seen = (money.to_text(amount, sku.currency) for amount in (coupon.min_spend, base))
        return "min_spend", f"it needs a minimum spend of {needed}, and its layer sees {seen}"
    stacking = policy.layers[order.index(coupon.layer)].stacking
    for winner in used:
        one_group = stacking == "one" or (stacking == "one_per_group" and coupon.group and coupon.group == winner.group)
        if winner.layer == coupon.layer and one_group:
            return (
                "outdone",
                f"it cannot be used with {winner.id} of the same layer, which leads to a total at least as low",
            )
        if winner.layer != coupon.layer and any(
            {winner.layer, coupon.layer} <= set(rivals) for rivals in policy.exclusive
        ):
            return (
                "excluded",
                f"its layer and that of {winner.id} exclude each other, and that leads to a total at least as low",
            )
    return "no_gain", "using it would not lower the total"
