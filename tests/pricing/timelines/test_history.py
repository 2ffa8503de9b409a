"""What was really charged, imported history, and the reads of a comparison site."""

import random
from itertools import pairwise

from backroom.backbone.stores import database as db
from backroom.local.commands.prices.api import apply
from backroom.pricing.rules import history, imported_history, timeline
from backroom.pricing.rules.inputs.marketplaces import built_in
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.records import LISTS
from backroom.pricing.rules.values import times
from backroom.pricing.store.prices import past_prices
from support.api import unique
from support.pricing import coupon_for, days_from_now, ended, price


def charged(api, sku):
    found = list(api.items(f"/v1/prices/{sku['id']}/history", limit=2))
    return [each["goods"] for each in found], found


def test_the_history_has_each_price_that_was_in_force_and_no_later_record_rewrites_it(api, inside, sku):
    coupon = coupon_for(sku)
    apply(api, coupon)
    apply(
        api, {"skus": [{"id": sku["id"], "title": "no new price"}], "freights": [{"shop": sku["shop"], "amount": "5"}]}
    )
    apply(api, {"coupons": [{"id": coupon["coupons"][0]["id"], "deleted": True}]})
    apply(api, coupon_for(sku, starts_at=days_from_now(-9), ends_at=days_from_now(-5)))
    prices, periods = charged(api, sku)
    assert (prices, periods[0]["ends_at"]) == (["100.00", "90.00", "100.00"], None)
    assert all(later["starts_at"] == earlier["ends_at"] for later, earlier in pairwise(periods))

    apply(api, {"skus": [{"id": sku["id"], "deleted": True}]})
    assert charged(api, sku)[1][0]["ends_at"]
    apply(api, {"skus": [{"id": sku["id"]}]})
    back, before = charged(api, sku)[1][:2]
    assert back["starts_at"] > before["ends_at"]

    db.run("UPDATE pricing_past_prices SET ends_at = 1 WHERE sku = :sku AND goods = 9000", sku=sku["id"])
    assert (past_prices.remove_ended(730), "90.00" in charged(api, sku)[0]) == (1, False)
    ended(api, api.call("DELETE", f"/v1/pricing/skus/{sku['id']}"))
    assert api.refusal("GET", f"/v1/prices/{sku['id']}/history").status == 404
    assert past_prices.newest(sku["id"], times.NEVER, 1) == []


def test_imported_history_counts_when_it_comes_late_and_can_be_corrected(api, sku):
    apply(api, coupon_for(sku, amount="20"))
    old = {"sku": sku["id"], "starts_at": days_from_now(-20), "ends_at": days_from_now(-10)}
    for sent, prior in [({"price": "60"}, "60.00"), ({"price": "95"}, "95.00")]:
        apply(api, {"history": [old | sent]})
        assert price(api, sku)["prior_price"] == prior
    assert [each["source"] for each in charged(api, sku)[1]] == ["charged", "charged", "imported"]
    ended(api, api.call("DELETE", "/v1/pricing/history", params={"sku": sku["id"], "starts_at": old["starts_at"]}))
    assert price(api, sku)["prior_price"] == "100.00"


def test_the_prior_price_from_imported_history_is_that_of_a_walk_over_its_days():
    chance, today = random.Random(3), 20_000
    lists = {name: [] for name in LISTS} | {"skus": [{"id": "a", "price": "3", "currency": "JPY"}]}
    built, now = timeline.build(*Offers(lists, built_in(), {}).terms("a")), today * times.DAY
    for _ in range(300):
        days, records = dict.fromkeys(range(today - 150, today), 3), []
        for start in sorted(chance.sample(range(today - 90, today + 5), chance.randint(1, 6))):
            cost, end = chance.randint(1, 5), chance.choice([None, start + chance.randint(1, 40)])
            days |= dict.fromkeys(range(start, min(end or today, today)), cost)
            window = {"starts_at": start, "ends_at": end}
            records.append(
                {"price": str(cost)} | {name: times.to_text(day * times.DAY) for name, day in window.items() if day}
            )
        began = max((day + 1 for day, cost in days.items() if cost != 3), default=None)
        expected = began and min(days[day] for day in range(began - 30, began))
        past = imported_history.applied(history.begin(built, now), built, imported_history.periods(records, "JPY", now))
        assert history.prior_price(past, built, "normal", now, lambda: 30) == expected


def test_offers_are_found_by_product_url_and_listing_with_the_cheapest_total_first(api):
    name, upc = unique(), str(random.randrange(10**11, 10**12))
    skus = [
        {"id": f"{name}a", "price": "9", "product": upc, "shop": name, "url": f"https://a.example/{name},1"},
        {"id": f"{name}b", "price": "12", "product": f"0{upc}", "listing": name},
        {"id": f"{name}c", "price": "100", "product": upc, "listing": name},
    ]
    apply(api, {"skus": skus, "freights": [{"shop": name, "amount": "4.95"}]})
    offers = api.get("/v1/prices/offers", product=upc)["items"]
    assert [(each["total"], each["shop"]) for each in offers] == [("12.00", None), ("13.95", name), ("100.00", None)]
    assert api.get("/v1/prices", url=f"{skus[0]['url']}?utm_source=x")["prices"][0]["sku"] == f"{name}a"
    assert [each["total"] for each in api.get("/v1/prices", listing=name)["prices"]] == ["12.00", "100.00"]
    assert api.get("/v1/prices", listing=f"{name}?") == {"prices": [], "missing": [f"{name}?"]}
