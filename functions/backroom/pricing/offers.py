"""From stored records to the plain values that the arithmetic takes."""

from datetime import datetime
from fractions import Fraction
from typing import Any

from backroom.pricing import money, times
from backroom.pricing.price import Activity, Coupon, Offer
from backroom.pricing.records import Fields


def offer(sku: Fields, coupons: list[Coupon], activities: list[Fields], tax: Fields | None) -> Offer:
    currency = sku["currency"]
    return Offer(
        sku=sku["id"],
        price=money.minor(sku["price"], currency),
        coupons=coupons,
        activities=[_activity(record, currency) for record in activities],
        tax=Fraction(tax["percent"]) if tax else None,
    )


def applies(coupon: Fields, sku: Fields) -> bool:
    """A timeline is the price of one unit."""
    return bool(coupon["currency"] == sku["currency"] and coupon.get("min_quantity", 1) == 1)


def coupon(record: Fields) -> Coupon:
    amounts = {
        name: money.minor(record[name], record["currency"]) for name in ("amount", "min_spend", "cap") if name in record
    }
    return Coupon(
        id=record["id"],
        layer=record["layer"],
        amount=amounts.get("amount", 0),
        percent=Fraction(record["percent"]) if "percent" in record else None,
        min_spend=amounts.get("min_spend", 0),
        repeat=record.get("repeat", False),
        cap=amounts.get("cap"),
        **_when(record),
    )


def _activity(record: Fields, currency: str) -> Activity:
    deposit = money.minor(record.get("deposit", "0"), currency)
    worth = money.minor(record["deposit_worth"], currency) if "deposit_worth" in record else deposit
    return Activity(record["id"], money.minor(record["price"], currency) - (worth - deposit), deposit, **_when(record))


def _when(record: Fields) -> dict[str, Any]:
    window: dict[str, Any] = {
        edge: times.instant(datetime.fromisoformat(record[edge])) for edge in ("starts_at", "ends_at") if edge in record
    }
    return {"track": record.get("track", "normal"), **window}
