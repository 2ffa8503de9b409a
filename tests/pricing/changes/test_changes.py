import json

import pytest

from backroom.backbone.stores import cache
from backroom.local import project
from backroom.local.client import Refused
from backroom.local.commands.prices.api import apply, intervals
from backroom.pricing.store.prices import rule_sets, timeline_cache
from support.api import SAMPLES, needs_samples, unique
from support.pricing import CHANGES, coupon_for, ended, price, total


def test_of_two_changes_that_were_checked_against_the_same_records_only_the_first_is_applied(api):
    sku = {"id": unique(), "price": "10", "currency": "EUR"}
    apply(api, {"skus": [sku]})
    seen = ended(api, api.post(CHANGES, {"skus": [sku | {"price": "9"}], "dry_run": True}))["report"]["fingerprint"]
    first, second = [api.post(CHANGES, {"skus": [sku | {"price": each}], "if_unchanged": seen}) for each in "98"]
    assert (ended(api, first)["error"], ended(api, second)["error"]["code"]) == (None, "records_changed")
    assert total(api, sku) == "9.00"


def test_the_example_gives_an_explained_timeline_that_is_read_through_redis(api, inside):
    apply(api, json.loads((project.ROOT / "examples/prices.json").read_bytes()))
    found = intervals(api, "BOOK-40")
    assert [each["total"] for each in found] == ["100.00", "80.00", "65.00", "54.90", "100.00"]
    assert found[2]["formula"] == "100.00 − 5.00 (shop coupon SAVE5) − 30.00 (platform coupon BIG30) = 65.00"
    assert [each["ends_at"] for each in found] == [*(each["starts_at"] for each in found[1:]), None]
    assert total(api, {"id": "BOOK-40"}, at="2027-11-11T07:59:59+08:00", track="member") == "76.00"
    _, document, digest = cache.run([("GET", timeline_cache.cache_key("BOOK-40"))])[0].split("\t")
    assert "BLACK-FRIDAY" in document
    assert "SAVE20" in rule_sets.stored([digest])[digest]


@pytest.mark.parametrize("scope", ["sku", "listing", "shop", "url"])
def test_a_coupon_applies_by_each_scope_until_it_is_blocked_or_deleted(api, sku, scope):
    change = coupon_for(sku, scope)
    (relation,), (coupon,) = change["relations"], change["coupons"]
    for step, expected in [
        ({"relations": [relation]}, "100.00"),
        ({"coupons": [coupon]}, "90.00"),
        ({"blocks": [relation]}, "100.00"),
        ({"blocks": [relation | {"deleted": True}]}, "90.00"),
        ({"coupons": [{"id": coupon["id"], "deleted": True}]}, "100.00"),
    ]:
        apply(api, step)
        assert total(api, sku) == expected, step


def test_a_field_left_out_is_kept_null_clears_it_and_an_older_record_is_ignored(api, sku):
    apply(api, coupon_for(sku, "shop"))
    for fields, expected in [
        ({"price": "50", "updated_at": "2027-01-02"}, "40.00"),
        ({"price": "70", "updated_at": "2027-01-01"}, "40.00"),
        ({"shop": None}, "50.00"),
    ]:
        apply(api, {"skus": [{"id": sku["id"], **fields}]})
        assert total(api, sku) == expected


def test_moving_an_activity_reprices_the_sku_that_it_leaves(api, sku):
    activity = {"id": unique(), "sku": sku["id"], "price": "80", "deposit": "10", "deposit_worth": "30"}
    apply(api, {"activities": [activity], "taxes": [{"sku": sku["id"], "percent": "10"}]})
    assert total(api, sku) == "66.00"
    apply(api, {"activities": [{"id": activity["id"], "sku": unique()}]})
    assert total(api, sku) == "110.00"


def test_a_time_without_an_offset_is_in_the_pricing_time_zone(api, sku):
    api.set(pricing={"time_zone": "Asia/Shanghai"})
    apply(api, coupon_for(sku, starts_at="2027-11-11", ends_at="2027-11-11"))
    moments = ("2027-11-10T15:59:59Z", "2027-11-11 00:00", "2027-11-11T23:59:59 08:00", "2027-11-12")
    assert [total(api, sku, at=at) for at in moments] == ["100.00", "90.00", "90.00", "100.00"]


def test_a_change_with_one_bad_record_applies_nothing(api, sku):
    change = {"skus": [{"id": sku["id"], "price": "1"}, {"id": "yen", "price": "1.50", "currency": "jpy"}]}
    failed = ended(api, api.post(CHANGES, change))
    assert 'skus[1] ("yen"): `price` has more decimals than JPY has' in failed["error"]["detail"]
    apply(api, {"skus": [{"id": sku["id"]}], "force": True})
    assert total(api, sku) == "100.00"


def test_any_id_can_be_read_and_a_deleted_sku_is_missing(api):
    odd = [f"{unique()}{tail}" for tail in (",b", "/c d", "'; --", "+%41?#杯", '"\\')]
    apply(api, {"skus": [{"id": each, "price": "1"} for each in odd]})
    assert [found["sku"] for found in api.get("/v1/prices", sku=odd)["prices"]] == odd
    assert [intervals(api, each)[0]["sku"] for each in odd] == odd
    apply(api, {"skus": [{"id": odd[0], "deleted": True}]})
    assert api.get("/v1/prices", sku=odd)["missing"] == odd[:1]


def test_a_promotion_never_overwrites_the_base_price_and_the_prior_price_is_what_was_charged(api, sku):
    sale = {"id": unique(), "sku": sku["id"], "price": "60", "starts_at": "2020-01-01"}
    seen = [price(api, sku)]
    for change in ({"activities": [sale]}, {"activities": [sale | {"deleted": True}]}):
        apply(api, change)
        seen.append(price(api, sku))
    assert [(each["total"], each["prior_price"]) for each in seen] == [
        ("100.00", None),
        ("60.00", "100.00"),
        ("100.00", "60.00"),
    ]


def test_freight_follows_its_shop_and_a_sku_that_moves(api, sku):
    apply(
        api,
        {"freights": [{"shop": sku["shop"], "amount": "8"}, {"shop": sku["shop"], "region": "西藏", "amount": "20"}]},
    )
    assert [total(api, sku, region=region) for region in (None, "北京", "西藏")] == ["108.00", "108.00", "120.00"]
    apply(api, {"skus": [{"id": sku["id"], "shop": unique()}]})
    assert total(api, sku, region="西藏") == "100.00"


def test_a_block_without_a_scope_holds_everywhere(api, sku):
    change = coupon_for(sku, "shop")
    apply(api, change)
    apply(api, {"blocks": [{"coupon": change["coupons"][0]["id"]}]})
    assert total(api, sku) == "100.00"


@pytest.mark.parametrize(
    ("name", "fields", "said"),
    [
        ("skus", {"price": "1", "marketplace": "bazaar"}, "`marketplace` is not one of generic"),
        ("skus", {}, "`price` is missing"),
        ("coupons", {"layer": "shop_cupon", "amount": "1"}, "`layer` is not one of"),
        ("coupons", {"layer": "gift", "amount": "1", "percent": "1"}, "clear one of them"),
        (
            "coupons",
            {"layer": "gift", "amount": "1", "starts_at": "2027-02-01", "ends_at": "2027-01-01T00:00"},
            "is before",
        ),
        ("activities", {"price": "9.999"}, "more decimals than CNY"),
        ("activities", {"price": "10", "deposit": "2", "deposit_worth": "11"}, "`deposit_worth` must lie between"),
    ],
)
def test_a_record_that_makes_no_sense_is_refused_by_name(api, sku, name, fields, said):
    record = {"id": unique(), **fields} | ({"sku": sku["id"]} if name == "activities" else {})
    error = ended(api, api.post(CHANGES, {name: [record]}))["error"]
    assert (error["code"], record["id"] in error["detail"], said in error["detail"]) == ("invalid_record", True, True)


def test_a_dry_run_shows_what_would_change_and_changes_nothing(api, sku):
    report = apply(api, {"skus": [sku | {"price": "90.00"}], "dry_run": True})["report"]
    assert report["examples"] == [
        {"list": "skus", "key": sku["id"], "effect": "updated", "fields": {"price": ["100", "90"]}}
    ]
    assert apply(api, {"skus": [sku | {"price": 100.0}]})["report"]["unchanged"] == 1


@pytest.mark.parametrize(
    ("marketplace", "listed", "coupons", "quantity", "due"),
    [
        ("taobao", "60", [{"min_spend": "50", "amount": "4"}, {"min_spend": "120", "amount": "15"}], 1, "56.00"),
        ("taobao", "60", [{"min_spend": "50", "amount": "4"}, {"min_spend": "120", "amount": "15"}], 2, "105.00"),
        ("taobao", "210", [{"layer": "instant", "percent": "11"}], 1, "186.00"),  # 23.10 off rounds up to 24
        ("jd", "301", [{"layer": "dong", "amount": "20"}, {"layer": "member", "percent": "0.5"}], 1, "279.50"),
        ("generic", "9.99", [{"percent": "25"}], 1, "7.49"),
        ("generic", "4", [{"amount": "6"}], 1, "0.00"),
        (
            "generic",  # the larger shop coupon would lose the platform's
            "50",
            [{"amount": "2"}, {"amount": "8"}, {"layer": "platform_coupon", "min_spend": "45", "amount": "12"}],
            1,
            "36.00",
        ),
    ],
)
def test_a_deal_comes_out_the_same_simulated_and_stored(api, marketplace, listed, coupons, quantity, due):
    sku = {"id": unique(), "marketplace": marketplace, "price": listed}
    parts = [coupon_for(sku, **{"amount": None} | coupon) for coupon in coupons]
    change = {"skus": [sku]} | {name: [part[name][0] for part in parts] for name in ("coupons", "relations")}
    assert api.post("/v1/pricing/simulate", {"changes": change, "sku": sku["id"], "quantity": quantity})["total"] == due
    if quantity == 1:
        apply(api, change)
        assert total(api, sku) == due


def test_every_refused_record_is_named_by_its_path(api, sku):
    good = {"id": unique(), "layer": "gift", "percent": "5"}
    change = {"coupons": [good, good | {"id": unique(), "amount": "1"}], "taxes": [{"sku": sku["id"]}]}
    expected = [
        ("coupons[1].amount", "invalid_value", "cannot go with a percentage; clear one of them"),
        ("taxes[0].percent", "missing_field", "is missing"),
    ]
    errors = ended(api, api.post(CHANGES, change))["error"]["errors"]
    assert [(each["path"], each["code"], each["detail"]) for each in errors] == expected
    with pytest.raises(Refused) as refusal:
        api.post("/v1/pricing/simulate", {"changes": change, "sku": sku["id"]})
    assert [each.path for each in refusal.value.errors] == ["changes.coupons[1].amount", "changes.taxes[0].percent"]


@needs_samples
def test_every_published_deal_comes_out_right(api):
    for deal in json.loads((SAMPLES / "prices.json").read_bytes()):
        assert api.post("/v1/pricing/simulate", deal["request"])["total"] == deal["total"], deal["what"]
        if deal["request"]["quantity"] == 1:
            apply(api, deal["request"]["changes"])
            assert total(api, deal["request"]["sku"], track=deal["request"]["track"]) == deal["total"], deal["what"]


def test_the_prior_price_outlasts_a_deletion_but_not_an_erasure(api, sku):
    for fields in ({"price": "50"}, {"price": "100"}, {"deleted": True}, {"price": "90"}):
        apply(api, {"skus": [{"id": sku["id"], **fields}]})
    assert price(api, sku)["prior_price"] == "50.00"
    ended(api, api.call("DELETE", f"/v1/pricing/skus/{sku['id']}"))
    apply(api, {"skus": [sku]})
    assert price(api, sku)["prior_price"] is None
