"""Explains why each code or coupon that is not part of a price, or of a cart, was not used."""

from collections.abc import Collection, Iterable, Sequence

from pydantic import Field

from backroom.backbone.models import Model
from backroom.pricing.rules.carts.contests import Line, Use
from backroom.pricing.rules.carts.totals import Priced, Question, ShopFreight
from backroom.pricing.rules.inputs.offers import Offers, marketplace_of
from backroom.pricing.rules.inputs.usage import Shopper
from backroom.pricing.rules.ruleset import obstacle
from backroom.pricing.rules.terms import Coupon, code_key
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money, times

Reason = tuple[str, str]  # (code, sentence)


class Rejection(Model):
    coupon: str | None = Field(description="Its id; null for a code that no coupon has")
    given_code: str | None = Field(description="The code as the request gave it, if it did")
    code: str = Field(description="The kind of reason")
    reason: str


def of_cart(
    offers: Offers, question: Question, cart: Priced, others: Iterable[str] = (), *, advises: bool = True
) -> list[Rejection]:
    """One for each unknown code, and each unused coupon that is related to a line, has a given code, or is in `others`.

    With `advises`, the reason for a missed threshold begins with how much to add to the cart.
    """
    explainer, shopper = _Explainer(offers, question, cart, advises), question.shopper
    given = {name: shopper.gave(record["code"]) for name, record in offers.coupons.items() if "code" in record}
    known = {code_key(code) for code in given.values() if code}
    rejections = [
        Rejection(coupon=None, given_code=code, code="unknown_code", reason=f'no coupon has the code "{code}"')
        for key, code in shopper.codes.items()
        if key not in known
    ]
    concerned = {*others, *(name for name, code in given.items() if code)}.union(*explainer.related)
    for name in sorted(concerned & offers.coupons.keys() - cart.discounts().keys()):
        code, reason = explainer.explain(name)
        rejections.append(Rejection(coupon=name, given_code=given.get(name), code=code, reason=reason))
    return rejections


def rejected(
    offers: Offers,
    timeline: Timeline,
    track: str,
    at: int,
    others: Iterable[str] = (),
    region: str = "",
    shopper: Shopper | None = None,
) -> list[Rejection]:
    """`of_cart` for a single price, which is a cart of one line."""
    sku, coupons = timeline.sku, timeline.rules.coupons
    remaining, taken, index = outcome = timeline.outcome(track, timeline.segment(at), region)
    line = Line.of(sku, timeline.quantity, sku.activities[index] if index >= 0 else None)
    uses = [Use(coupons[rank], {0: value}) for rank, value in zip(taken[::2], taken[1::2], strict=True) if value]
    due, waived = timeline.freight(outcome, region)
    freight = ShopFreight(offers.skus[sku.id].get("shop", ""), sku, due, None, coupons[taken[-2]] if waived else None)
    cart = Priced(timeline.rules.policy, [line], uses, [remaining], [freight], timeline.total(outcome, region), True)
    question = Question({sku.id: timeline.quantity}, at, shopper or Shopper(), [track], region)
    return of_cart(offers, question, cart, others, advises=False)


class _Explainer:
    def __init__(self, offers: Offers, question: Question, cart: Priced, advises: bool) -> None:
        self._offers, self._question, self._cart, self._advises = offers, question, cart, advises
        self._skus = [offers.skus[line.sku.id] for line in cart.lines]
        self._currency, self._marketplace = self._skus[0]["currency"], marketplace_of(self._skus[0])
        self.related, self._blocked = [*map(offers.related, self._skus)], [*map(offers.blocked, self._skus)]

    def explain(self, name: str) -> Reason:
        lines, whom = self._cart.lines, "this SKU" if len(self._skus) == 1 else "the cart's SKUs"
        related = [n for n, names in enumerate(self.related) if name in names]
        allowed = [n for n in related if name not in self._blocked[n]]
        if not related:
            return "not_related", f"no relation links it to {whom}"
        if not allowed:
            return "blocked", f"it is blocked for {whom}"
        if reason := self._unavailable(name):
            return reason
        coupon = self._offers.coupon(name, self._currency)
        if reason := _not_live(coupon, self._question.tracks, self._question.at):
            return reason
        obstacles = {n: obstacle(self._cart.policy, coupon, lines[n].sale) for n in allowed}
        offered = [n for n in allowed if not obstacles[n]]
        if obstacles[allowed[0]] == "subsidy" and not offered:
            return "subsidy", "the price comes from a subsidy, which takes only coupons marked `subsidy`"
        if not offered:
            return "deposit", f"the layer {coupon.layer} cannot be used with a deposit"
        if reason := self._too_little(coupon, offered):
            return reason
        return self._no_freight_left(offered) if coupon.free_freight else self._outdone(coupon, offered)

    def _unavailable(self, name: str) -> Reason | None:
        code = self._offers.unavailable(name, self._marketplace, self._currency, self._question.shopper)
        record = self._offers.coupons[name]
        if code is None:
            return None
        return code, {
            "marketplace": f"it is kept to the marketplace {record.get('marketplace')}",
            "currency": f"its currency is {record.get('currency')}, and the SKU's is {self._currency}",
            "layer": f'the SKU\'s marketplace has no layer "{record.get("layer")}"',
            "code": "it needs its code",
            "used_up": "it has been used as often as it may be",
            "budget": "its budget is spent",
            "used_by_customer": "this customer has used it as often as they may",
        }[code]

    def _too_little(self, coupon: Coupon, offered: Sequence[int]) -> Reason | None:
        cart = self._cart
        order = {layer.name: position for position, layer in enumerate(cart.policy.layers)}
        if coupon.free_freight:
            bases, measure = cart.remaining, sum
        else:
            bases = [line.price for line in cart.lines]
            for use in cart.uses if cart.policy.progressive else ():
                for n, amount in use.discounts.items() if order[use.coupon.layer] < order[coupon.layer] else ():
                    bases[n] -= amount
            measure = max if cart.policy.layers[order[coupon.layer]].per_unit else sum  # type: ignore[assignment]
        units, base = measure(cart.lines[n].quantity for n in offered), measure(bases[n] for n in offered)
        advice = "add {} more for free shipping: " if coupon.free_freight else "add {} more: " if self._advises else ""
        if units < coupon.min_quantity:
            needs = f"it needs a quantity of at least {coupon.min_quantity}"
            return "min_quantity", advice.format(coupon.min_quantity - units) + needs
        if base < coupon.min_spend:
            missing, needed, seen = (
                money.to_text(amount, self._currency) for amount in (coupon.min_spend - base, coupon.min_spend, base)
            )
            needs = f"it needs a minimum spend of {needed}, and {seen} counts towards it"
            return "min_spend", advice.format(missing) + needs
        return None

    def _no_freight_left(self, offered: Sequence[int]) -> Reason:
        shops = {self._skus[n].get("shop") for n in offered}
        if winner := next((each.coupon for each in self._cart.freights if each.shop in shops and each.coupon), None):
            return "outdone", f"{winner.id} takes the freight off already"
        return "no_gain", "shipping is free without it"

    def _outdone(self, coupon: Coupon, offered: Sequence[int]) -> Reason:
        policy = self._cart.policy
        layer = next(each for each in policy.layers if each.name == coupon.layer)
        for winner, discounts in self._cart.uses:
            if discounts.keys().isdisjoint(offered):
                continue
            if winner.layer == coupon.layer and layer.group_of(winner) == layer.group_of(coupon):
                rival = f"it cannot be used with {winner.id} of the same layer"
                return "outdone", f"{rival}, which leads to a total at least as low"
            if winner.layer in policy.excluded_by(coupon.layer):
                rival = f"its layer and that of {winner.id} exclude each other"
                return "excluded", f"{rival}, and that leads to a total at least as low"
        return "no_gain", "using it would not lower the total"


def _not_live(coupon: Coupon, tracks: Collection[str], at: int) -> Reason | None:
    if at < coupon.starts_at:
        return "not_started", f"it starts at {times.to_text(coupon.starts_at)}"
    if at >= coupon.ends_at:
        return "ended", f"it ended at {times.to_text(coupon.ends_at)}"
    if coupon.track != "normal" and coupon.track not in tracks:
        return "track", f"it is for the track {coupon.track}"
    return None
