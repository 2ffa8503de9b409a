"""No wrong price under default settings: currencies, time zones, prior prices, erasures and warnings."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from backroom.local.commands.prices.api import apply, intervals
from support.api import SAMPLES, needs_samples, unique
from support.pricing import CHANGES, coupon_for, days_from_now, ended, price, total


def codes(change):
    return [warning["code"] for warning in change["report"]["warnings"]]


def reduction(api, sku, **query):
    found = price(api, sku, **query)
    return found["goods"], found["prior_price"], found["reduction_percent"]


def test_a_coupon_with_only_a_percentage_applies_in_every_currency(api, sku):
    euros = {"id": unique(), "price": "45", "currency": "EUR", "shop": sku["shop"]}
    change = coupon_for(sku, "shop", amount=None, percent="20")
    assert "assumed_currency" not in apply(api, change | {"skus": [euros]})["report"]
    assert (total(api, sku), total(api, euros)) == ("80.00", "36.00")
    apply(api, {"coupons": [{"id": change["coupons"][0]["id"], "cap": "5"}]})
    assert (total(api, sku), total(api, euros)) == ("95.00", "45.00")


@pytest.mark.parametrize(
    ("setting", "sent", "used", "starts_at"),
    [
        (None, {}, "UTC", "2099-01-02T00:00:00Z"),
        (None, {"user_time_zone": "Asia/Tokyo"}, "Asia/Tokyo", "2099-01-01T15:00:00Z"),
        ("UTC", {"user_time_zone": "Asia/Tokyo"}, "UTC", "2099-01-02T00:00:00Z"),
        ("Asia/Tokyo", {"time_zone": "America/New_York"}, "America/New_York", "2099-01-02T05:00:00Z"),
    ],
)
def test_a_date_is_in_the_changes_zone_else_the_setting_else_the_users(api, sku, setting, sent, used, starts_at):
    api.set(pricing={"time_zone": setting})
    change = coupon_for(sku, starts_at="2099-01-02")
    simulated = api.post("/v1/pricing/simulate", {"sku": sku["id"], "at": "2099-01-02", "changes": change} | sent)
    assert apply(api, change | sent)["report"]["time_zone"] == used
    assert simulated["starts_at"] == price(api, sku, at="2099-01-02", **sent)["starts_at"] == starts_at


def test_a_zone_that_does_not_exist_is_refused(api):
    for zone in ("Mars/Olympus", "Europe", "../etc"):
        assert api.refusal("POST", CHANGES, {"time_zone": zone}).status == 422
        assert api.refusal("GET", "/v1/prices", params={"sku": "a", "time_zone": zone}).status == 422


def test_freight_starts_no_new_period_and_a_rise_is_no_reduction(api, sku):
    apply(api, {"skus": [sku | {"price": "66.66"}]})
    apply(api, {"freights": [{"shop": sku["shop"], "amount": "50"}]})
    assert reduction(api, sku) == ("66.66", "100.00", 33)
    apply(api, {"skus": [sku | {"price": "70"}]})
    assert reduction(api, sku) == ("70.00", "66.66", None)


@pytest.mark.parametrize("order", ["together", "sku first", "sku last", "coupon, then its relation"])
def test_a_sale_from_before_the_sku_was_sent_counts_in_whatever_order_they_come(api, order):
    sku = {"id": unique(), "price": "100"}
    window = {"starts_at": days_from_now(-21), "ends_at": days_from_now(-16)}
    old = coupon_for(sku, amount="40", **window)
    sales = {"activities": [{"id": unique(), "sku": sku["id"], "price": "60", **window}]}
    for change in {
        "together": [{"skus": [sku]} | sales],
        "sku first": [{"skus": [sku]}, sales],
        "sku last": [sales, {"skus": [sku]}],
        "coupon, then its relation": [{"skus": [sku], "coupons": old["coupons"]}, {"relations": old["relations"]}],
    }[order]:
        apply(api, change)
    apply(api, {"skus": [sku | {"price": "80"}]})
    assert reduction(api, sku) == ("80.00", "60.00", None)
    api.set(pricing={"prior_price_days": 10})
    assert reduction(api, sku) == ("80.00", "100.00", 20)


def test_a_later_price_or_coupon_says_nothing_of_the_days_before_the_sku_was_sent(api, sku):
    long_ago = {"id": unique(), "sku": sku["id"], "price": "5", "ends_at": days_from_now(-40)}
    apply(api, {"skus": [sku | {"price": "80"}], "activities": [long_ago]} | coupon_for(sku))
    assert reduction(api, sku) == ("70.00", "100.00", 30)


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_new_coupon_inherits_nothing_from_an_erased_one(api, sku, deleted_first):
    change = coupon_for(sku, "shop")
    (coupon,) = change["coupons"]
    apply(api, change | {"blocks": [{"coupon": coupon["id"], "scope": "sku", "target": "other"}]})
    if deleted_first:
        apply(api, {"coupons": [coupon | {"deleted": True}]})
    ended(api, api.call("DELETE", f"/v1/pricing/coupons/{coupon['id']}"))
    assert total(api, sku) == "100.00"
    assert (codes(apply(api, {"coupons": [coupon]})), total(api, sku)) == (["unused_coupon"], "100.00")
    assert list(api.items("/v1/pricing/blocks", coupon=coupon["id"])) == []


def test_a_new_sku_inherits_nothing_from_an_erased_one(api, sku):
    sale, tax = {"id": unique(), "sku": sku["id"], "price": "50"}, {"sku": sku["id"], "percent": "10"}
    apply(api, coupon_for(sku) | {"activities": [sale], "taxes": [tax]})
    ended(api, api.call("DELETE", f"/v1/pricing/skus/{sku['id']}"))
    apply(api, {"skus": [sku]})
    assert total(api, sku) == "100.00"


def test_each_rule_that_reaches_nothing_gets_a_warning_and_a_sound_one_gets_none(api, sku):
    moment, known = datetime.now(UTC) + timedelta(days=1), coupon_for(sku)
    assert codes(apply(api, known)) == []
    coupon, sale = known["coupons"][0]["id"], {"id": unique(), "sku": sku["id"], "price": "50"}
    for change, code, said in [
        ({"relations": [{"coupon": coupon, "scope": "shop", "target": sku["shop"].upper()}]}, "target", sku["shop"]),
        ({"blocks": [{"coupon": coupon[:-1]}]}, "unknown_coupon", f'did you mean "{coupon}"?'),
        (coupon_for(sku, layer="cross_shop"), "layer_not_in_marketplace", 'generic has no layer "cross_shop"'),
        (coupon_for(sku, currency="EUR"), "currency_mismatch", "it is in EUR, not CNY"),
        (coupon_for(sku, starts_at=moment.isoformat(), ends_at=moment.isoformat()), "empty_window", "never applies"),
        ({"activities": [sale | {"sku": f" {sku['id']}"}]}, "unknown_target", f'did you mean "{sku["id"]}"?'),
        ({"activities": [sale | {"price": "100"}], "dry_run": True}, "no_reduction", "is not below"),
        ({"taxes": [{"sku": unique(), "percent": "5"}]}, "unknown_target", "a tax reaches nothing"),
        ({"freights": [{"shop": sku["shop"] + "s", "amount": "5"}]}, "unknown_target", f'"{sku["shop"]}"?'),
        ({"freights": [{"shop": sku["shop"], "region": "DE, AT", "amount": "5"}]}, "several_regions", "one name"),
        (coupon_for(sku, "shop", amount="1000"), "large_change", "more than nine tenths"),
    ]:
        found = apply(api, change)["report"]["warnings"]
        assert [(each["code"].endswith(code), said in each["detail"]) for each in found] == [(True, True)], found
    simulated = api.post("/v1/pricing/simulate", {"sku": sku["id"], "changes": coupon_for(sku, currency="EUR")})
    assert [each["code"] for each in simulated["warnings"]] == ["currency_mismatch"]


def test_many_warnings_of_one_kind_are_counted_and_not_listed(api):
    warnings = apply(api, {"taxes": [{"sku": unique(), "percent": "5"} for _ in range(25)]})["report"]["warnings"]
    assert (len(warnings), warnings[-1]["detail"]) == (21, "and 5 more of this kind")


def test_regions_ignore_case_and_urls_ignore_tracking_parameters(api, sku):
    page = sku["url"]
    apply(api, {"skus": [sku | {"url": f"{page}?utm_source=feed&id=2&gclid=x"}]})
    apply(api, coupon_for({"url": f"{page}?id=2&fbclid=y"}, "url"))
    apply(api, coupon_for({"url": f"{page}?id=3"}, "url", layer="gift"))
    for region, amount in (("AT", "5"), ("At ", "9.90")):
        apply(api, {"freights": [{"shop": sku["shop"], "region": region, "amount": amount}]})
    assert total(api, sku, region="at") == "99.90"
    assert len(list(api.items("/v1/pricing/freights", shop=sku["shop"], region="aT"))) == 1


def test_a_dry_run_counts_the_skus_that_change_and_names_the_largest_drops(api, sku):
    cheap, free = ({"id": unique(), "price": each, "shop": sku["shop"]} for each in ("20", "0"))
    apply(api, {"skus": [cheap, free]})
    report = apply(api, coupon_for(sku, "shop", starts_at="2099-01-01") | {"dry_run": True})["report"]
    usual = {"track": "normal", "at": "2099-01-01T00:00:00Z", "currency": "CNY"}
    assert (report["skus_changed"], len(intervals(api, sku["id"]))) == (2, 1)
    assert report["largest_drops"] == [
        usual | {"sku": cheap["id"], "before": "20.00", "after": "10.00", "percent": 50},
        usual | {"sku": sku["id"], "before": "100.00", "after": "90.00", "percent": 10},
    ]


def test_a_sale_or_freight_cannot_end_up_in_another_currency_unseen(api, sku):
    sale, yen = {"id": unique(), "sku": sku["id"], "price": "80"}, sku | {"currency": "JPY", "price": "2000"}
    apply(api, {"activities": [sale]})
    assert "is in CNY; send its new price" in ended(api, api.post(CHANGES, {"skus": [yen]}))["error"]["detail"]
    apply(api, {"skus": [yen], "activities": [sale | {"price": "1600"}]})
    failed = ended(api, api.post(CHANGES, {"freights": [{"shop": sku["shop"], "amount": "4.95"}]}))
    assert ("more decimals than JPY" in failed["error"]["detail"], total(api, sku)) == (True, "1600")


def test_a_shop_with_freight_keeps_to_one_currency(api, sku):
    def refusal(change):
        return ended(api, api.post(CHANGES, change))["error"]["detail"]

    freight, euros = {"shop": sku["shop"], "amount": "99"}, {"shop": sku["shop"], "price": "13", "currency": "EUR"}
    assert "would have SKUs in CNY and EUR" in refusal({"freights": [freight], "skus": [euros | {"id": unique()}]})
    apply(api, {"freights": [freight], "skus": [{"id": (other := unique()), "price": "1", "shop": sku["shop"]}]})
    assert "would have SKUs in CNY and EUR" in refusal({"skus": [euros | {"id": unique()}]})
    converted = [euros | {"id": each} for each in (sku["id"], other)]
    assert "its freight is in CNY" in refusal({"skus": converted})
    apply(api, {"skus": converted, "freights": [freight | {"amount": "12"}]})
    assert total(api, sku) == "25.00"


def test_a_slip_in_a_sale_that_came_before_its_sku_is_told_when_the_sku_comes(api):
    apply(api, {"activities": [{"id": unique(), "sku": (name := unique()), "price": "0.79"}]})
    assert codes(apply(api, {"skus": [{"id": name, "price": "99"}]})) == ["large_change"]


def test_each_dangling_rule_of_one_change_gets_its_warning_and_the_others_apply(api):
    name = unique("mug")
    sku = {"id": name, "price": "30", "currency": "EUR", "shop": name, "url": f"https://a.example/{name}?gclid=7"}
    mistyped = coupon_for(sku | {"shop": name.upper()}, "shop", currency="EUR")
    foreign_layer = coupon_for(sku, layer="jing", currency="EUR")
    by_url = coupon_for(sku | {"url": f"https://a.example/{name}"}, "url", amount="2", currency="EUR")
    change = {
        "skus": [sku],
        "coupons": [each["coupons"][0] for each in (mistyped, foreign_layer, by_url)],
        "relations": [each["relations"][0] for each in (mistyped, foreign_layer, by_url, coupon_for(sku))],
        "freights": [{"shop": name, "amount": "3"}, {"shop": name, "region": "CH", "amount": "8"}],
    }
    warned = sorted(codes(apply(api, change)))
    assert warned == ["layer_not_in_marketplace", "unknown_coupon", "unknown_target", "unused_coupon"]
    assert total(api, sku, region="ch") == "36.00"


@needs_samples
def test_the_sample_of_dangling_rules_gets_four_warnings_and_its_regions_freight(api):
    done = apply(api, json.loads((SAMPLES / "faults/prices/11-dangling.json").read_bytes()))
    assert (len(codes(done)), price(api, "f11", region="at")["steps"][-1]["amount"]) == (4, "9.90")
