"""The pricing rules by plain exhaustive search, in Decimal. It shares no code or data with the engine."""

from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_HALF_UP, Decimal
from itertools import combinations

LAYERS = {
    "taobao": ["instant", "shop_promotion", "shop_coupon", "cross_shop", "platform_coupon", "member", "gift"],
    "jd": ["shop_promotion", "jing", "dong", "dong_stackable", "member", "gift"],
    "pinduoduo": ["shop_coupon", "platform_coupon", "gift"],
    "vipshop": ["shop_promotion", "shop_coupon", "member", "gift"],
    "generic": ["instant", "shop_promotion", "shop_coupon", "platform_coupon", "member", "gift"],
}
LAYERS["tmall"] = LAYERS["taobao"]
CENTS = {"CNY": Decimal("0.01"), "JPY": Decimal(1), "KWD": Decimal("0.001")}


def number(record, field, otherwise=0):
    return Decimal(record.get(field, otherwise))


def is_live(rule, at, track):
    return rule.get("starts_at", "0") <= at < rule.get("ends_at", "9") and rule.get("track", "normal") in (
        "normal",
        track,
    )


def is_legal(combination):
    layers = [coupon["layer"] for coupon in combination]
    groups = [c["group"] for c in combination if c["layer"] == "dong_stackable" and "group" in c]
    singles = [layer for layer in layers if layer not in ("jing", "dong_stackable")]
    return (
        len(set(singles)) == len(singles)
        and len(set(groups)) == len(groups)
        and len({"jing", "dong", "dong_stackable"} & set(layers)) <= 1
        and not {"instant", "cross_shop"} <= set(layers)
    )


def value(coupon, market, unit, quantity, base, left, cent):
    layer = coupon["layer"]
    if "amount" in coupon:
        seen = unit if layer == "instant" else base
        worth = number(coupon, "amount") * (seen // number(coupon, "min_spend") if coupon.get("repeat") else 1)
    else:
        of_price = (market == "jd" and layer != "gift") or (market, layer) == ("vipshop", "member")
        exact = (
            (unit if layer == "instant" else unit * quantity if of_price else left) * number(coupon, "percent") / 100
        )
        if layer == "instant" and market != "generic" and unit >= 100:
            worth = exact.quantize(1, ROUND_CEILING)
        else:
            worth = exact.quantize(cent, ROUND_DOWN if (market, layer) == ("jd", "member") else ROUND_HALF_UP)
    return min(worth * (quantity if layer == "instant" else 1), number(coupon, "cap", "Infinity"))


def one_track(sku, coupons, activities, at, track, quantity, top_up, progressive):
    market, cent = sku["marketplace"], CENTS[sku["currency"]]
    sales = [
        (number(a, "price") - number(a, "deposit_worth", a.get("deposit", 0)) + number(a, "deposit"), a["id"], a)
        for a in activities
        if is_live(a, at, track)
    ]
    unit, _, sale = min([(number(sku, "price"), "", {}), *sales], key=lambda each: each[:2])
    price, floor = unit * quantity, number(sale, "deposit") * quantity
    candidates = []
    for coupon in coupons:
        if top_up and coupon["layer"] == "cross_shop" and "amount" in coupon and number(coupon, "min_spend") > price:
            share = (price * number(coupon, "amount") / number(coupon, "min_spend")).quantize(cent, ROUND_HALF_UP)
            coupon = coupon | {"amount": share, "min_spend": 0, "repeat": False}
        if (
            is_live(coupon, at, track)
            and coupon["layer"] in LAYERS[market]
            and quantity >= coupon.get("min_quantity", 1)
            and not (coupon["layer"] == "jing" and floor)
            and not (market == "pinduoduo" and sale.get("subsidy") and not coupon.get("subsidy"))
        ):
            candidates.append(coupon)
    outcomes = []
    for size in range(len(candidates) + 1):
        for combination in filter(is_legal, combinations(candidates, size)):
            left, reached = price, True
            for layer in LAYERS[market]:
                found = left
                base = found if progressive or market == "generic" else price
                for coupon in (each for each in combination if each["layer"] == layer):
                    reached &= base >= number(coupon, "min_spend")
                    left = max(floor, left - value(coupon, market, unit, quantity, base, found, cent))
            if reached:
                outcomes.append((left, size, sorted(coupon["id"] for coupon in combination), price))
    return min(outcomes)


def price(sku, coupons, activities, tax, at, track, quantity=1, top_up=False, progressive=False):
    """(the total with tax but not freight, the coupons' ids, the price before coupons)."""
    own, usual = (
        one_track(sku, coupons, activities, at, each, quantity, top_up, progressive) for each in (track, "normal")
    )
    left, _, ids, before = usual if own[0] > usual[0] else own
    return left + (left * Decimal(tax) / 100).quantize(CENTS[sku["currency"]], ROUND_HALF_UP), ids, before
