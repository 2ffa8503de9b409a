import json
from decimal import Decimal

import pytest

from backroom.backbone import cache
from backroom.backbone import database as db
from backroom.local import project
from backroom.local.commands.prices import apply, intervals
from backroom.pricing import calculation, store, timelines
from support.api import SAMPLES, at_once, eventually, needs_samples, tick, unique


@pytest.fixture
def sku(api):
    made = {
        "id": unique("sku"),
        "price": "100",
        "listing": unique(),
        "shop": unique(),
        "url": f"https://a.example/{unique()}",
    }
    apply(api, {"skus": [made]})
    return made


def total(api, sku, **query):
    (found,) = api.get("/v1/prices", sku=sku["id"], **query)["prices"]
    assert sum(Decimal(step["amount"]) for step in found["steps"]) == Decimal(found["total"])
    return found["total"]


def coupon_for(sku, scope="sku", **fields):
    coupon = {"id": unique(), "layer": "shop_coupon", "amount": "10"} | fields
    relation = {"coupon": coupon["id"], "scope": scope, "target": sku["id" if scope == "sku" else scope]}
    return {"coupons": [coupon], "relations": [relation]}


def test_the_example_gives_an_explained_timeline_that_is_read_through_redis(api, inside):
    apply(api, json.loads((project.ROOT / "examples/prices.json").read_bytes()))
    found = intervals(api, "BOOK-40")
    assert [each["total"] for each in found] == ["100.00", "80.00", "65.00", "54.90", "100.00"]
    assert found[2]["formula"] == "100.00 − 5.00 (shop coupon SAVE5) − 30.00 (platform coupon BIG30) = 65.00"
    assert [each["ends_at"] for each in found] == [*(each["starts_at"] for each in found[1:]), None]
    assert total(api, {"id": "BOOK-40"}, at="2027-11-11T07:59:59+08:00", track="member") == "76.00"
    assert cache.run([("GET", timelines.cache_key("BOOK-40"))]) == [store.timelines(["BOOK-40"])["BOOK-40"]]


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
    failed = api.wait(f"/v1/pricing/changes/{api.post('/v1/pricing/changes', change)['id']}")
    assert 'skus[1] ("yen") has a `price` with more decimals than JPY has' in failed["error"]["detail"]
    apply(api, {"skus": [{"id": sku["id"]}], "force": True})
    assert total(api, sku) == "100.00"


def test_any_id_can_be_read_and_a_deleted_sku_is_missing(api):
    odd = [f"{unique()}{tail}" for tail in (",b", "/c d", "'; --", "+%41?#杯", '"\\')]
    apply(api, {"skus": [{"id": each, "price": "1"} for each in odd]})
    assert [found["sku"] for found in api.get("/v1/prices", sku=odd)["prices"]] == odd
    assert [intervals(api, each)[0]["sku"] for each in odd] == odd
    apply(api, {"skus": [{"id": odd[0], "deleted": True}]})
    assert api.get("/v1/prices", sku=odd)["missing"] == odd[:1]


def test_changes_that_race_end_with_the_last_accepted_price(api, inside, sku):
    api.set(pricing={"batch_size": 3})
    others = [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(10)]
    prices = iter(range(1, 13))
    accepted = dict(
        at_once(12, lambda: (apply(api, {"skus": [*others, {"id": sku["id"], "price": (p := next(prices))}]})["id"], p))
    )
    last = db.value("SELECT id FROM pricing_changes WHERE id = ANY(:ids) ORDER BY version DESC", ids=list(accepted))
    assert total(api, sku) == f"{accepted[last]}.00"


def test_an_older_result_cannot_land_last(api, inside, sku):
    late = calculation.work_out([sku["id"]])
    apply(api, {"skus": [{"id": sku["id"], "price": "5"}]})
    assert store.write_timelines(*late) == []
    assert total(api, sku) == "5.00"


def test_a_slow_reader_cannot_put_an_old_price_back_in_the_cache(api, inside, sku, monkeypatch):
    def overtaken(skus, read=store.timelines):
        old = read(skus)
        apply(api, {"skus": [{"id": sku["id"], "price": "5"}]})
        return old

    monkeypatch.setattr(store, "timelines", overtaken)
    timelines.read([sku["id"]])
    assert total(api, sku) == "5.00"


@pytest.mark.parametrize(("tries", "status"), [(2, "completed"), (3, "failed")])
def test_the_tick_picks_up_a_change_whose_message_was_lost_unless_it_crashed_three_times(
    api, stack, inside, tries, status
):
    with db.transaction():
        store.add_change(change_id := unique("chg_"), {"skus": []}, False, {}, None)
        db.run("UPDATE pricing_changes SET tries = :tries WHERE id = :id", tries=tries, id=change_id)
    tick(stack, "PricingTick")
    assert api.wait(f"/v1/pricing/changes/{change_id}")["status"] == status


def test_a_price_is_announced_only_when_it_changed_or_is_forced(api, mock, sku):
    api.set(outbound={"allow": [mock.address]})
    webhook = api.post("/v1/webhooks", {"url": mock.url, "events": ["price.changed"]})
    for name, change in {"same": {}, "forced": {"force": True}, "cheaper": coupon_for(sku)}.items():
        apply(api, {"skus": [sku], "metadata": {"name": name, "sku": sku["id"]}, **change})

    def told():
        events = [json.loads(request.body)["data"] for request in mock.received]
        return {event["metadata"].get("name") for event in events if event["skus"] == [sku["id"]]} - {None}

    assert eventually(lambda: told() >= {"forced", "cheaper"} and told()) == {"forced", "cheaper"}
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")


@needs_samples
def test_the_published_generic_deals_come_out_right(api):
    deals = json.loads((SAMPLES / "prices.json").read_bytes())
    generic = [deal for deal in deals if deal["request"]["changes"]["skus"][0]["marketplace"] == "generic"]
    for deal in generic:
        apply(api, deal["request"]["changes"])
    assert [total(api, {"id": deal["request"]["sku"]}) for deal in generic] == ["14.99", "0.00", "65.00"]
