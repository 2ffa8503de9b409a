from datetime import UTC, datetime, timedelta
from decimal import Decimal

from support.api import unique

CHANGES = "/v1/pricing/changes"


def price(api, sku, **query):
    (found,) = api.get("/v1/prices", sku=sku if isinstance(sku, str) else sku["id"], **query)["prices"]
    assert sum(Decimal(step["amount"]) for step in found["steps"]) == Decimal(found["total"])
    return found


def total(api, sku, **query):
    return price(api, sku, **query)["total"]


def ended(api, accepted):
    return api.wait(f"{CHANGES}/{accepted['id']}")


def coupon_for(sku, scope="sku", **fields):
    coupon = {"id": unique(), "layer": "shop_coupon", "amount": "10"} | fields
    relation = {"coupon": coupon["id"], "scope": scope, "target": sku["id" if scope == "sku" else scope]}
    return {"coupons": [coupon], "relations": [relation]}


def days_from_now(days):
    return f"{datetime.now(UTC).date() + timedelta(days=days)}T00:00:00Z"
