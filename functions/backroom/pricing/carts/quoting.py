"""Prices a cart from the records as they are now. Nothing is stored."""

from collections import Counter
from typing import NamedTuple

from pydantic import Field

from backroom.backbone import limits
from backroom.backbone.errors import FieldError, Problem
from backroom.backbone.models import Model
from backroom.pricing.rules.carts import totals
from backroom.pricing.rules.carts.totals import Priced, Question
from backroom.pricing.rules.display import receipts
from backroom.pricing.rules.display.receipts import Cart
from backroom.pricing.rules.inputs.offers import Offers, marketplace_of
from backroom.pricing.rules.inputs.records import Codes, Count, Customer, Id
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.values import times
from backroom.pricing.rules.values.times import Moment
from backroom.pricing.settings import PricingSettings, WithTimeZone
from backroom.pricing.store import carts
from backroom.pricing.timelines import prices


class LineRequest(Model):
    sku: Id
    quantity: Count = 1


class CartRequest(WithTimeZone):
    lines: list[LineRequest] = Field(min_length=1, max_length=limits.CART_LINES)
    codes: Codes = []
    tracks: list[Track] = Field(default=[], max_length=limits.CART_TRACKS, description="The customer's groups")
    region: str | None = Field(default=None, max_length=200, description="For tax and freight")
    customer: Customer = None
    at: Moment | None = None


class Quote(NamedTuple):
    offers: Offers
    priced: Priced
    cart: Cart


def quote(request: CartRequest) -> Quote:
    at = prices.parse_time(request.at, request.zone(PricingSettings.current())) if request.at else times.now()
    quantities = Counter[str]()
    for line in request.lines:
        quantities[line.sku] += line.quantity
    offers, shopper = carts.read(quantities, request.codes, request.customer, at)
    _check_lines(request, offers, quantities)
    question = Question(quantities, at, shopper, set(request.tracks) - {"normal"}, request.region or "")
    priced = totals.price(offers, question)
    return Quote(offers, priced, receipts.receipt(offers, question, priced))


def _check_lines(request: CartRequest, offers: Offers, quantities: Counter[str]) -> None:
    errors = []
    first = next((offers.skus[sku] for sku in quantities if sku in offers.skus), {})
    for index, line in enumerate(request.lines):
        path, sku = f"lines[{index}]", offers.skus.get(line.sku)
        if sku is None:
            errors.append(FieldError(f"{path}.sku", "unknown_sku", f'there is no SKU "{line.sku}"'))
        elif sku["currency"] != first["currency"] or marketplace_of(sku) != marketplace_of(first):
            this, that = (f'"{each["id"]}" is in {each["currency"]} on {marketplace_of(each)}' for each in (sku, first))
            detail = f"{this}, and {that}; a cart has one currency and one marketplace"
            errors.append(FieldError(f"{path}.sku", "mixed_cart", detail))
        elif quantities[line.sku] > sku.get("purchase_limit", quantities[line.sku]):
            detail = f'the cart has {quantities[line.sku]} of "{line.sku}", and its limit is {sku["purchase_limit"]}'
            errors.append(FieldError(f"{path}.quantity", "purchase_limit", detail))
    if errors:
        raise Problem(422, errors[0].code, f"{errors[0].path}: {errors[0].detail}", errors=errors)
