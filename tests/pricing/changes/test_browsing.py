from backroom.backbone import limits
from backroom.local.commands.prices.api import apply
from support.api import unique
from support.pricing import ended


def ids(api, list_name, **query):
    return [each["id"] for each in api.get(f"/v1/pricing/{list_name}", **query)["items"]]


def test_an_id_that_a_path_would_mangle_is_read_and_deleted_by_query(api):
    sku = f"A?B%2F/c,d +{unique()}"
    apply(api, {"skus": [{"id": sku, "price": "5"}]})
    assert api.get("/v1/prices/timeline", sku=sku)["intervals"][0]["total"] == "5.00"
    assert api.get("/v1/prices/lowest", sku=sku)["sku"] == sku
    assert api.get("/v1/prices/history", sku=sku)["items"][0]["goods"] == "5.00"
    assert api.get("/v1/prices/coupons", sku=sku)["items"] == []
    absent = [f"{sku}{number}" for number in range(limits.SKUS_PER_POSTED_READ)]
    read = api.post("/v1/prices", {"skus": [sku, *absent[1:]]})
    assert ([each["sku"] for each in read["prices"]], read["missing"]) == ([sku], absent[1:])
    assert api.refusal("POST", "/v1/prices", {"skus": [sku, *absent]}).status == 422
    ended(api, api.call("DELETE", "/v1/pricing/skus", params={"id": sku}))
    assert ids(api, "skus", id=sku) == []


def test_skus_are_found_by_name_and_counted_by_group_and_by_reach(api):
    shop, fruit = unique("shop"), unique("Äpfel ")
    skus = [
        {"title": "Große ÄPFEL, 100%", "currency": "EUR", "categories": [fruit]},
        {"title": "Kleine Äpfel", "currency": "EUR", "categories": [fruit]},
        {"title": "Birnen", "currency": "EUR"},
        {"title": "Pears", "currency": "USD"},
    ]
    apply(api, {"skus": [each | {"id": f"{shop}-{n}", "price": "1", "shop": shop} for n, each in enumerate(skus)]})
    assert ids(api, "skus", shop=shop, q="äpfel GROSSE") == ids(api, "skus", shop=shop, q="%") == [f"{shop}-0"]
    assert api.refusal("GET", "/v1/pricing/taxes", params={"q": "a"}).status == 422
    assert api.get("/v1/pricing/groups", by="category", q=fruit.lower())["items"] == [{"name": fruit, "skus": 2}]

    def reach(**asked):
        found = api.post("/v1/pricing/reach", {"relations": [{"scope": "shop", "target": shop}], **asked})
        return found["skus"], found["left_out"]

    assert reach() == (4, 0)
    assert reach(currency="EUR", blocks=[{"scope": "category", "target": fruit}]) == (1, 1)
    assert reach(layer="jing") == (0, 4)


def test_the_calendar_has_one_entry_for_a_sale_of_many_skus(api, sku):
    title = unique()
    sale = {"title": title, "sku": sku["id"], "price": "9", "starts_at": "2098-11-26", "ends_at": "2098-11-29"}
    apply(api, {"activities": [sale | {"id": unique()} for _ in range(3)]})

    def entries(since, until):
        found = api.get("/v1/pricing/calendar", since=since, until=until)["entries"]
        return [(each["kind"], each["records"]) for each in found if each["title"] == title]

    assert entries("2098-11-01", "2098-11-26") == [("activities", 3)]
    assert entries("2098-11-01", "2098-11-25") == entries("2098-11-30", "2098-12-31") == []
    assert [len(ids(api, "activities", q=title, state=each)) for each in ("coming", "live", "ended")] == [3, 0, 0]
