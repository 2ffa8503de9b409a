"""What grows with time stays cheap. Work is counted in bytes and records, and never timed."""

import pytest

from backroom.backbone import limits
from backroom.backbone.stores import database as db
from backroom.local.commands.prices.api import apply, intervals
from backroom.pricing.rules.values import times
from backroom.pricing.store.prices import rule_sets, timelines
from backroom.pricing.store.records.catalogue_reader import ENDED_RULES_KEPT, CatalogueReader
from support.api import tick, unique
from support.pricing import CHANGES, coupon_for, days_from_now, ended, price, total


def daily(first, count):
    return [{"starts_at": days_from_now(day), "ends_at": days_from_now(day + 1)} for day in range(first, first + count)]


def coupons_for(sku, windows, scope="shop"):
    each = [coupon_for(sku, scope, amount=str(1 + n % 7), **window) for n, window in enumerate(windows)]
    return {name: [change[name][0] for change in each] for name in ("coupons", "relations")}


def stored_bytes(sku):
    row = timelines.stored([sku["id"]])[sku["id"]]
    return len(row.document) + len(row.history), len(rule_sets.stored([row.rules])[row.rules])


@pytest.mark.parametrize("kind", ["coupons", "activities"])
def test_ended_rules_are_neither_loaded_nor_stored_but_their_past_reads_right(api, inside, sku, kind):
    windows = daily(-700, 300)
    sales = [{"id": unique(), "sku": sku["id"], "price": str(99 - n % 7), **each} for n, each in enumerate(windows)]
    apply(api, coupons_for(sku, windows) if kind == "coupons" else {"activities": sales})
    rules, terms = CatalogueReader().offers([sku["id"]], trimmed_at=times.now()).terms(sku["id"])
    assert len(rules.coupons) + len(terms.activities) == ENDED_RULES_KEPT
    assert sum(stored_bytes(sku)) < 3000

    past = intervals(api, sku["id"])
    assert [each["total"] for each in past] == ["100.00", *(f"{99 - n % 7}.00" for n in range(300)), "100.00"]
    assert (price(api, sku), past[-1]["prior_price"]) == (past[-1], "93.00")
    assert all(price(api, sku, at=each["starts_at"]) == each for each in (past[1], *past[-12:]))
    assert api.get(f"/v1/prices/{sku['id']}/lowest", at="2000-01-01") == past[7]
    assert api.post("/v1/pricing/verify", {"skus": [sku["id"]]})["drifted"] == []


def test_a_shops_coming_coupons_are_stored_once_and_go_when_no_sku_has_them(api, stack, inside, sku):
    other = {"id": unique(), "price": "50", "shop": sku["shop"]}
    apply(api, coupons_for(sku, daily(1, 300)) | {"skus": [other]})
    (digest,) = {row.rules for row in timelines.stored([sku["id"], other["id"]]).values()}
    assert (stored_bytes(sku)[0] < 500, total(api, other, at=days_from_now(300))) == (True, "44.00")
    for leaving, stays in ((sku, True), (other, False)):
        apply(api, {"skus": [{"id": leaving["id"], "shop": None}]})
        tick(stack, "PricingTick")
        assert rule_sets.stored([digest])  # a reader may still hold a timeline that names it
        db.run("UPDATE pricing_rule_sets SET check_at = now() WHERE check_at IS NOT NULL")
        tick(stack, "PricingTick")
        assert bool(rule_sets.stored([digest])) == stays


def test_a_change_that_would_pass_the_limit_on_live_coupons_is_refused_however_it_does_so(api, sku):
    later, blocked = {"starts_at": days_from_now(5), "ends_at": days_from_now(6)}, coupon_for(sku)
    apply(api, coupons_for(sku, [later] * (limits.LIVE_COUPONS - 1) + daily(-200, 150)))
    elsewhere, sooner = {"listing": unique()}, coupon_for(sku, ends_at=days_from_now(5))
    for change in (coupon_for(sku, "url", **later), coupon_for(elsewhere, "listing"), sooner):
        apply(api, change)
    apply(api, blocked | {"blocks": blocked["relations"]})
    for change in (
        coupon_for(sku),
        {"skus": [sku | elsewhere]},
        {"coupons": [{"id": sooner["coupons"][0]["id"], "ends_at": None}]},
        {"blocks": [blocked["relations"][0] | {"deleted": True}]},
    ):
        error = ended(api, api.post(CHANGES, change))["error"]
        assert (error["code"], f"101 live coupons at {later['starts_at']}" in error["detail"]) == (
            "too_many_coupons",
            True,
        )
    simulation = {"sku": sku["id"], "changes": coupon_for(sku)}
    assert api.refusal("POST", "/v1/pricing/simulate", simulation).code == "too_many_coupons"


def test_finished_changes_are_removed_only_under_a_retention(api, stack, inside, sku):
    old, recent = (apply(api, {"skus": [sku | {"price": each}]})["id"] for each in ("90", "80"))
    db.run("UPDATE pricing_changes SET ended_at = now() - interval '31 days' WHERE id = :id", id=old)
    assert tick(stack, "PricingTick")["changes_removed"] == 0
    api.set(pricing={"retention_days": 30})
    assert tick(stack, "PricingTick")["changes_removed"] == 1
    assert [api.raw("GET", f"{CHANGES}/{each}").status_code for each in (old, recent)] == [404, 200]
    assert price(api, sku)["prior_price"] == "90.00"
    assert db.value("SELECT recalibrated_at FROM pricing_clock")  # so a removed recalibration still sets the next one
    db.run("UPDATE pricing_clock SET recalibrated_at = NULL")  # other tests move the changes' dates
