from collections import Counter
from functools import partial

from backroom.local.client import Refused
from backroom.local.commands.prices.api import apply
from support.api import at_once, eventually, unique
from support.pricing import coupon_for, price, total

CARTS, REDEMPTIONS = "/v1/pricing/carts", "/v1/pricing/redemptions"


def cart_of(sku, quantity=1, **fields):
    return {"lines": [{"sku": sku["id"], "quantity": quantity}], **fields}


def redeem(api, cart, shown, order_no=None):
    """The redemption's id, or the code with which it was refused."""
    try:
        return api.post(REDEMPTIONS, {"order_no": order_no or unique(), "cart": cart, "total": shown})["id"]
    except Refused as refusal:
        return refusal.code


def test_a_cart_a_simulation_and_the_page_agree_on_categories_codes_groups_and_taxes(api, sku):
    category, code, free = unique(), unique("Code"), {"id": unique(), "free_freight": True, "min_spend": "85"}
    off = {"id": unique(), "layer": "shop_promotion", "percent": "10", "track": "Trade club"}
    coded = coupon_for(sku, code=code, min_spend="50")
    change = {
        "skus": [{"id": sku["id"], "categories": [unique(), category]}],
        "coupons": [off, free, *coded["coupons"]],
        "relations": [{"coupon": each["id"], "scope": "category", "target": category} for each in (off, free)]
        + coded["relations"],
        "taxes": [{"category": category, "percent": "7", "included": True}],
        "freights": [{"shop": sku["shop"], "amount": "5"}],
    }
    assert apply(api, change)["report"]["warnings"] == []
    assert apply(api, {"taxes": [{"category": category, "region": "CH", "percent": "10"}]})["skus"] == 1
    assert [each["id"] for each in api.get("/v1/pricing/skus", category=category)["items"]] == [sku["id"]]
    reader = api.with_scopes("pricing:read")
    for track, region, codes, expected in [
        ("normal", "", [], ("100.00", "6.54")),
        ("Trade-Club", "ch", [], ("99.00", "9.00")),
        ("trade_club", "", [code.upper()], ("85.00", "5.23")),
    ]:
        found = [
            reader.post(CARTS, cart_of(sku, tracks=[track], region=region, codes=codes)),
            api.post("/v1/pricing/simulate", {"sku": sku["id"], "track": track, "region": region, "codes": codes}),
            *([] if codes else [price(api, sku, track=track, region=region)]),
        ]
        assert {(each["total"], each["tax"]) for each in found} == {expected}
    assert found[0]["rejected"][0]["reason"].startswith("add 5.00 more for free shipping")
    assert reader.refusal("POST", REDEMPTIONS, {"order_no": "1", "cart": cart_of(sku), "total": "100"}).status == 403


def test_a_coupon_for_all_can_be_kept_to_a_marketplace_and_blocked_for_a_category(api, sku):
    market, category = unique(), unique()
    api.call("PUT", f"/v1/pricing/marketplaces/{market}", {"thresholds": "parallel", "layers": [{"name": "gift"}]})
    one, two = ({"id": unique(), "price": "20", "marketplace": market, "categories": [c]} for c in ("a", category))
    coupon = {"id": unique(), "layer": "gift", "percent": "50", "marketplace": market}
    relation, block = {"coupon": coupon["id"], "scope": "all"}, {"scope": "category", "target": category}
    apply(api, {"skus": [one, two], "coupons": [coupon], "relations": [relation], "blocks": [relation | block]})
    try:
        assert [total(api, each) for each in (one, two, sku)] == ["10.00", "20.00", "100.00"]
        assert api.post(CARTS, {"lines": [{"sku": one["id"]}, {"sku": two["id"]}]})["total"] == "30.00"
        assert api.refusal("POST", CARTS, {"lines": [{"sku": one["id"]}, {"sku": sku["id"]}]}).code == "mixed_cart"
    finally:
        apply(
            api,
            {"relations": [relation | {"deleted": True}], "skus": [each | {"deleted": True} for each in (one, two)]},
        )
        api.call("DELETE", f"/v1/pricing/marketplaces/{market}")
    assert total(api, sku) == "100.00"


def test_a_code_reprices_nothing_until_it_is_taken_off_its_coupon(api, sku):
    change = coupon_for(sku, code=unique())
    assert (apply(api, change)["skus"], total(api, sku)) == (0, "100.00")
    assert api.post(CARTS, cart_of(sku))["rejected"] == []  # a reader must not learn the code
    assert api.get(f"/v1/prices/{sku['id']}/coupons")["items"] == []
    assert api.post("/v1/pricing/simulate", {"sku": sku["id"]})["rejected"][0]["code"] == "code"
    for code, expected in [(None, "90.00"), (unique(), "100.00")]:
        apply(api, {"coupons": [{"id": change["coupons"][0]["id"], "code": code}]})
        assert total(api, sku) == expected


def test_a_simulation_of_coupon_changes_sees_them_without_loading_every_code(api, sku):
    changes = [coupon_for(sku, code=unique()) for _ in range(120)]
    apply(api, {name: [each[name][0] for each in changes] for name in ("coupons", "relations")})
    last = max((each["coupons"][0] for each in changes), key=lambda coupon: coupon["id"])
    for coupon, codes, expected in [({"code": None}, [], "90.00"), ({"code": "New", "amount": "7"}, ["new"], "93.00")]:
        request = {"sku": sku["id"], "codes": codes, "changes": {"coupons": [{"id": last["id"]} | coupon]}}
        found = api.post("/v1/pricing/simulate", request)
        assert (found["total"], len(found["rejected"])) == (expected, 100)


def test_a_cart_with_an_unknown_sku_or_past_a_purchase_limit_is_refused_by_line(api, sku):
    apply(api, {"skus": [{"id": sku["id"], "purchase_limit": 2}]})
    line = {"sku": sku["id"], "quantity": 1}
    assert [each["quantity"] for each in api.post(CARTS, {"lines": [line, line]})["lines"]] == [2]
    errors = api.refusal("POST", CARTS, {"lines": [{"sku": unique()}, line, line | {"quantity": 2}]}).errors
    assert [(each.path, each.code) for each in errors[:2]] == [
        ("lines[0].sku", "unknown_sku"),
        ("lines[1].quantity", "purchase_limit"),
    ]


def test_forty_checkouts_racing_for_five_uses_make_five_and_a_cancelled_one_frees_its_use(api, sku):
    change = coupon_for(sku, uses=5)
    apply(api, change)
    results = at_once(40, partial(redeem, api, cart_of(sku), "90.00"))
    assert Counter(each[:4] for each in results) == {"red_": 5, "pric": 35}
    usage = api.get("/v1/pricing/usage", coupon=change["coupons"][0]["id"])
    assert (usage["uses"], usage["spent"], usage["used_up"]) == (5, "50.00", True)
    eventually(lambda: total(api, sku) == "100.00")
    api.call("DELETE", f"{REDEMPTIONS}/{max(results)}")
    assert api.refusal("DELETE", f"{REDEMPTIONS}/{max(results)}").status == 404
    assert api.post(CARTS, cart_of(sku))["total"] == "90.00"
    eventually(lambda: total(api, sku) == "90.00")


def test_a_repeated_order_counts_once_and_a_customer_keeps_to_their_limit(api, sku):
    code, order_no = unique(), unique()
    change = coupon_for(sku, code=code, uses_per_customer=1)
    apply(api, change)
    ann, bob, anyone = (cart_of(sku, codes=[code], customer=name) for name in ("ann", "bob", None))
    (redemption,) = set(at_once(4, partial(redeem, api, ann, "90", order_no)))
    assert [each["id"] for each in api.get(REDEMPTIONS, order_no=order_no)["items"]] == [redemption]
    assert redeem(api, bob, "90", order_no) == "order_redeemed"
    assert redeem(api, anyone, "90") == "missing_customer"
    assert api.post(CARTS, ann)["rejected"][0]["code"] == "used_by_customer"
    assert at_once(4, partial(redeem, api, bob, "90")).count("price_changed") == 3
    api.call("DELETE", f"/v1/pricing/coupons/{change['coupons'][0]['id']}")
    apply(api, change)  # an erased coupon's uses do not count against a new one
    assert api.post(CARTS, ann)["total"] == "90.00"


def test_a_budget_is_never_overspent_and_the_page_follows_it(api, sku):
    apply(api, coupon_for(sku, amount=None, percent="10", budget="25"))
    assert at_once(4, partial(redeem, api, cart_of(sku), "90")).count("price_changed") == 2
    eventually(lambda: total(api, sku) == "95.00")
    assert redeem(api, cart_of(sku), "95").startswith("red_")
    eventually(lambda: total(api, sku) == "100.00")
    assert api.post("/v1/pricing/verify", {"skus": [sku["id"]]})["drifted"] == []
