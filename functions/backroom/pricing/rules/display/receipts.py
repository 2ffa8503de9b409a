"""Builds the API's `Cart` from a priced cart."""

from pydantic import Field

from backroom.backbone.models import Model
from backroom.pricing.rules.carts.totals import Priced, Question, ShopFreight
from backroom.pricing.rules.display import rejections, steps
from backroom.pricing.rules.display.rejections import Rejection
from backroom.pricing.rules.display.steps import Step
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.values import money


class CartLine(Model):
    sku: str
    quantity: int
    total: str = Field(description="With tax, and without freight")
    tax: str
    steps: list[Step] = Field(description="Signed; they sum to `total`")
    formula: str


class CartFreight(Model):
    shop: str
    total: str
    steps: list[Step]
    missing_for_free: str | None = Field(description="How much more from this shop would reach its `free_from`")


class CartCoupon(Model):
    coupon: str
    given_code: str | None
    title: str | None
    amount: str = Field(description="What it takes off the whole cart")


class Cart(Model):
    total: str
    goods: str = Field(description="The sum of the lines")
    tax: str = Field(description="The tax within `goods`, whether it was included in the prices or added")
    freight: str
    deposit: str | None = Field(description="The part of `total` that is paid in advance")
    balance: str | None = Field(description="The rest of `total`, if there is a deposit")
    currency: str
    exact: bool = Field(description="False if the search stopped before it had ruled out a lower price")
    lines: list[CartLine]
    freights: list[CartFreight]
    applied: list[CartCoupon]
    rejected: list[Rejection]


def receipt(offers: Offers, question: Question, cart: Priced) -> Cart:
    currency, region = cart.lines[0].sku.currency, question.region
    taxes = [line.sku.tax(region).of(left) for line, left in zip(cart.lines, cart.remaining, strict=True)]
    freight, deposit = sum(each.due - each.waived for each in cart.freights), sum(line.floor for line in cart.lines)
    applied = [(offers.coupons[name], amount) for name, amount in cart.discounts().items()]
    return Cart(
        total=money.to_text(cart.total, currency),
        goods=money.to_text(cart.total - freight, currency),
        tax=money.to_text(sum(taxes), currency),
        freight=money.to_text(freight, currency),
        deposit=money.to_text(deposit, currency) if deposit else None,
        balance=money.to_text(cart.total - deposit, currency) if deposit else None,
        currency=currency,
        exact=cart.exact,
        lines=[_line(cart, n, tax, region) for n, tax in enumerate(taxes)],
        freights=[_freight(each, region) for each in cart.freights],
        applied=[
            CartCoupon(
                coupon=record["id"],
                given_code=question.shopper.gave(record.get("code", "")),
                title=record.get("title"),
                amount=money.to_text(amount, currency),
            )
            for record, amount in applied
        ],
        rejected=rejections.of_cart(offers, question, cart),
    )


def _line(cart: Priced, n: int, tax: int, region: str) -> CartLine:
    line, remaining = cart.lines[n], cart.remaining[n]
    sku, goods = line.sku, line.sku.goods(remaining, region)
    discounts = [(use.coupon, use.discounts[n]) for use in cart.uses if n in use.discounts]
    shown = list(steps.of_goods(sku, line.quantity, line.sale, discounts, goods - remaining))
    return CartLine(
        sku=sku.id,
        quantity=line.quantity,
        total=money.to_text(goods, sku.currency),
        tax=money.to_text(tax, sku.currency),
        steps=steps.written(shown, sku.currency),
        formula=steps.formula(shown, sku.currency),
    )


def _freight(freight: ShopFreight, region: str) -> CartFreight:
    shop, sku, due, missing, coupon, waived = freight
    return CartFreight(
        shop=shop,
        total=money.to_text(due - waived, sku.currency),
        steps=steps.written(steps.of_freight(sku, region, due, coupon, waived), sku.currency),
        missing_for_free=money.to_text(missing, sku.currency) if missing and due > waived else None,
    )
