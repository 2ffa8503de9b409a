"""Redemptions: an order's cart is priced once more, and its coupons' uses and budgets are counted.

The cart is priced without locks. Its uses are then added to the coupons' sums, which locks those. If another order took
the last use in between, the transaction is rolled back and the cart is priced again.
"""

import hashlib
import itertools
from datetime import datetime
from decimal import Decimal

from pydantic import Field

from backroom.backbone.errors import FieldError, Problem, located, not_found
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Model, Page, page
from backroom.backbone.stores import database as db
from backroom.pricing.carts import quoting
from backroom.pricing.carts.quoting import CartRequest, Quote
from backroom.pricing.changes import admin, lifecycle
from backroom.pricing.rules.display.receipts import Cart
from backroom.pricing.rules.inputs import usage
from backroom.pricing.rules.inputs.records import Id
from backroom.pricing.rules.values import money
from backroom.pricing.rules.values.money import Amount
from backroom.pricing.store import redemptions
from backroom.pricing.store.redemptions import RedemptionRow

_MOST_TRIES = 10  # each further try means that another of the cart's coupons has just run out


class RedemptionRequest(Model):
    order_no: Id = Field(description="An order is counted once, however often it is sent")
    cart: CartRequest
    total: Amount = Field(description="What the customer was shown")


class Redemption(Model):
    id: str
    order_no: str
    customer: str | None
    total: str
    cart: Cart = Field(description="As it was priced then")
    created_at: datetime


class CouponUsage(Model):
    coupon: str
    uses: int
    spent: str | None = Field(description="What it has taken off; null if it has no currency")
    used_up: bool


class _LimitPassed(Exception):
    pass


def redeem(request: RedemptionRequest, call: ApiCall) -> Redemption:
    for tries in itertools.count(1):
        try:
            with db.transaction():
                row, changes_timelines = _redeem(request, call)
            break
        except _LimitPassed:
            if tries == _MOST_TRIES:
                raise Problem(409, "price_changed", "the cart's coupons are running out; price it again") from None
    if changes_timelines:
        lifecycle.wake_calculator()
    return _show(row)


def cancel(redemption_id: str) -> None:
    with db.transaction():
        if not redemptions.delete(redemption_id):
            raise not_found("redemption", redemption_id)
    lifecycle.wake_calculator()


def get(redemption_id: str) -> Redemption:
    row = redemptions.get(redemption_id)
    if row is None:
        raise not_found("redemption", redemption_id)
    return _show(row)


def list_redemptions(order_no: str | None, coupon: str | None, after: int, limit: int) -> Page[Redemption]:
    return page(redemptions.newest(order_no, coupon, after, limit + 1), limit, _show)


def usage_of(coupon_id: str) -> CouponUsage:
    coupon, sums = admin.get("coupons", {"id": coupon_id}), redemptions.usage([coupon_id]).get(coupon_id, usage.UNUSED)
    spent = money.to_text(sums.spent, coupon["currency"]) if "currency" in coupon else None
    return CouponUsage(coupon=coupon_id, uses=sums.uses, spent=spent, used_up=bool(usage.limit_reached(coupon, sums)))


def _redeem(request: RedemptionRequest, call: ApiCall) -> tuple[RedemptionRow, bool]:
    """The redemption, and whether it may change timelines."""
    db.lock(f"pricing order {request.order_no}")
    digest, redemption_id, customer = _digest(request), call.id("red"), request.cart.customer
    is_first = call.is_first(redemption_id)
    if earlier := redemptions.of_order(request.order_no):
        if earlier.request_digest != digest:
            detail = (
                f'the order "{request.order_no}" was redeemed with another cart or total; delete {earlier.id} first'
            )
            raise Problem(409, "order_redeemed", detail)
        return earlier, False
    if not is_first:
        raise not_found("redemption", redemption_id)
    with located("cart", ""):
        quote = quoting.quote(request.cart)
    discounts = quote.priced.discounts()
    _check(request, quote)
    coupons = {name: quote.offers.coupons[name] for name in discounts}
    published = [name for name, each in coupons.items() if "code" not in each and each.keys() & {"uses", "budget"}]
    row = redemptions.add(redemption_id, request.order_no, digest, customer, quote.cart.model_dump_json())
    sums = redemptions.count_uses(redemption_id, customer, discounts, published)
    own = redemptions.uses_by(customer, [name for name, each in coupons.items() if "uses_per_customer" in each])
    if any(usage.is_exceeded(coupon, sums[name], own.get(name, 0)) for name, coupon in coupons.items()):
        raise _LimitPassed
    return row, any("budget" in coupons[name] or usage.limit_reached(coupons[name], sums[name]) for name in published)


def _check(request: RedemptionRequest, quote: Quote) -> None:
    cart = quote.cart
    if Decimal(cart.total) != Decimal(request.total):
        spent = [each for each in cart.rejected if each.code in ("used_up", "budget", "used_by_customer")]
        errors = [FieldError("total", "price_changed", f"is now {cart.total}")]
        errors += [FieldError("cart", each.code, f"{each.coupon}: {each.reason}") for each in spent]
        detail = (
            f"the cart now costs {cart.total} {cart.currency}, not {request.total}; show the customer the new total"
        )
        raise Problem(409, "price_changed", detail, errors=errors)
    for applied in cart.applied:
        if "uses_per_customer" in quote.offers.coupons[applied.coupon] and not request.cart.customer:
            detail = f'the coupon "{applied.coupon}" is limited for each customer, so give `customer`'
            raise Problem(422, "missing_customer", detail, path="cart.customer")


def _digest(request: RedemptionRequest) -> str:
    """Tells a repeat of an order from another order with its number. The lines' order and the time do not count."""
    cart = request.cart
    lines = sorted((line.sku, line.quantity) for line in cart.lines)
    codes = sorted(usage.Shopper(cart.codes).codes)
    return hashlib.sha256(repr((request.total, lines, codes, cart.customer)).encode()).hexdigest()


def _show(row: RedemptionRow) -> Redemption:
    return Redemption(
        id=row.id,
        order_no=row.order_no,
        customer=row.customer,
        total=row.cart["total"],
        cart=Cart(**row.cart),
        created_at=row.created_at,
    )
