from backroom.backbone.stores import database as db
from backroom.local.commands.prices.api import apply
from support.api import tick, unique
from support.pricing import CHANGES, coupon_for, ended, total

MARKETPLACES = "/v1/pricing/marketplaces"


def test_a_policy_is_read_copied_and_replaced_and_that_reprices_its_skus(api, sku):
    assert {each["id"] for each in api.items(MARKETPLACES)} >= {
        "taobao",
        "tmall",
        "jd",
        "pinduoduo",
        "vipshop",
        "generic",
    }
    name, policy = unique(), api.get(f"{MARKETPLACES}/generic")
    api.call("PUT", f"{MARKETPLACES}/{name}", policy)
    apply(api, {"skus": [sku | {"marketplace": name}], **coupon_for(sku)})
    apply(api, coupon_for(sku, layer="platform_coupon", amount="5", min_spend="100"))
    assert total(api, sku) == "90.00"
    assert ended(api, api.call("PUT", f"{MARKETPLACES}/{name}", policy | {"thresholds": "parallel"}))["skus"] == 1
    assert total(api, sku) == "85.00"
    assert api.refusal("DELETE", f"{MARKETPLACES}/{name}").code == "marketplace_in_use"
    assert "exclusive" in api.refusal("PUT", f"{MARKETPLACES}/{name}", policy | {"exclusive": [["a", "b"]]}).detail


def test_a_built_in_policy_is_replaced_and_comes_back(api, sku):
    apply(api, {"skus": [sku | {"marketplace": "vipshop"}], **coupon_for(sku)})
    ended(api, api.call("PUT", f"{MARKETPLACES}/vipshop", {"thresholds": "parallel", "layers": [{"name": "gift"}]}))
    assert total(api, sku) == "100.00"
    ended(api, api.call("DELETE", f"{MARKETPLACES}/vipshop"))
    assert total(api, sku) == "90.00"


def test_each_kind_of_record_is_listed_read_and_deleted(api, inside, sku):
    canary = unique("canary")
    change = coupon_for(sku, "url", id=f"{unique()}/a,b", title=canary)
    (coupon,), (relation,) = change["coupons"], change["relations"]
    others = {
        "blocks": {"coupon": coupon["id"]},
        "activities": {"id": unique(), "sku": sku["id"], "price": "5"},
        "taxes": {"sku": sku["id"], "percent": "9.1"},
        "freights": {"shop": sku["shop"], "amount": "8"},
    }
    apply(api, change | {name: [record] for name, record in others.items()})
    assert api.get(f"/v1/pricing/coupons/{coupon['id']}") == coupon | {"amount": "10.00", "currency": "CNY"}
    assert [each["id"] for each in api.items("/v1/pricing/skus", shop=sku["shop"], limit=1)] == [sku["id"]]
    for name, record in (others | {"relations": relation}).items():
        key = {field: value for field, value in record.items() if field not in ("price", "percent", "amount")}
        key = {"id": key["id"]} if "id" in key else key
        assert list(api.items(f"/v1/pricing/{name}", **key)) == [record]
        ended(api, api.call("DELETE", f"/v1/pricing/{name}", params=key))
        assert list(api.items(f"/v1/pricing/{name}", **key)) == []
    assert total(api, sku) == "100.00"
    ended(api, api.call("DELETE", f"/v1/pricing/coupons/{coupon['id']}"))
    assert api.refusal("GET", f"/v1/pricing/coupons/{coupon['id']}").status == 404
    assert canary not in str(db.rows("SELECT * FROM pricing_coupons"))
    assert api.refusal("DELETE", "/v1/pricing/skus").status == 422


def test_a_simulation_lays_its_changes_over_the_stored_and_stores_nothing(api, sku):
    stored, blocked, bulk = coupon_for(sku, "shop"), coupon_for(sku), coupon_for(sku, amount="30", min_quantity=2)
    apply(api, {name: stored[name] + blocked[name] for name in stored})
    changes = bulk | {"blocks": blocked["relations"], "skus": [{"id": sku["id"], "price": "50"}]}
    one, two = (api.post("/v1/pricing/simulate", {"changes": changes, "sku": sku["id"], "quantity": n}) for n in (1, 2))
    assert (one["total"], one["stock_up"], one["prior_price"], two["total"]) == ("40.00", "35.00", "90.00", "70.00")
    lost = {blocked["coupons"][0]["id"]: "blocked", bulk["coupons"][0]["id"]: "min_quantity"}
    assert {each["coupon"]: each["code"] for each in one["rejected"]} == lost
    assert total(api, sku) == "90.00"


def test_a_skus_coupons_and_its_lowest_coming_price(api, sku):
    now, later = coupon_for(sku), coupon_for(sku, amount="30", starts_at="2099-01-01", ends_at="2099-01-31")
    apply(api, {name: now[name] + later[name] for name in now})
    listed = api.get(f"/v1/prices/{sku['id']}/coupons")["items"]
    assert [(each["value"], (each["rejection"] or {}).get("code")) for each in listed] == [
        ("10.00", None),
        (None, "not_started"),
    ]
    lowest = [api.get(f"/v1/prices/{sku['id']}/lowest", until=until) for until in (None, "2098-12-31")]
    assert [(each["total"], each["starts_at"]) for each in lowest] == [
        ("70.00", "2099-01-01T00:00:00Z"),
        ("90.00", None),
    ]


def test_drift_is_found_by_verifying_and_repaired_by_the_scheduled_recalibration(api, stack, inside, sku):
    db.run("UPDATE pricing_skus SET record = replace(record, '\"100\"', '\"70\"') WHERE key = :sku", sku=sku["id"])
    (drift,) = api.post("/v1/pricing/verify", {"skus": [sku["id"], "unknown"]})["drifted"]
    assert (drift["stored"][0]["total"], drift["recomputed"][0]["total"]) == ("100.00", "70.00")
    found = {"drifted": 1, "examples": [sku["id"]]}
    assert ended(api, api.post("/v1/pricing/recalibrations", {"dry_run": True}))["report"] == found
    assert (total(api, sku), tick(stack, "PricingTick")["recalibrations"]) == ("100.00", 0)

    api.set(pricing={"paused": True})
    db.run("UPDATE pricing_changes SET created_at = created_at - interval '25 hours'")
    assert [tick(stack, "PricingTick")["recalibrations"] for _ in range(2)] == [1, 0]
    assert api.refusal("POST", "/v1/pricing/recalibrations").code == "already_running"
    api.set(pricing={"paused": False})
    assert ended(api, api.get(CHANGES, kind="recalibration")["items"][0])["report"] == found
    assert total(api, sku) == "70.00"
