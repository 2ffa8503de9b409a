"""Pricing's files, with only the layer's libraries: it has no lxml, which openpyxl otherwise uses."""

import io

import openpyxl
import pytest

from backroom.local import project
from backroom.local.commands.prices.api import apply
from support import documents
from support.api import unique


def load(api, data, name, **options):
    change = api.post("/v1/pricing/changes", {"source": api.send(data, name), **options})
    return api.finish("/v1/pricing/changes", change)["report"]


def export(api, **asked):
    return api.fetch(api.finish("/v1/jobs", api.post("/v1/pricing/exports", asked))["result"]["files"][0])


def test_a_workbook_is_previewed_imported_and_exported(api):
    workbook = documents.sheet(["sku", "price", "shop"], [sku := unique(), "3 Kč", shop := unique()])
    assert api.post("/v1/pricing/previews", {"source": api.send(workbook, "feed.xlsx")})["rows"]
    load(api, workbook, "feed.xlsx")
    assert sku.encode() in export(api, shop=shop)
    exported = export(api, shop=shop, format="xlsx", time_zone="Europe/Berlin")
    _, row = openpyxl.load_workbook(io.BytesIO(exported)).active.values
    assert {sku, 3, "CZK"} <= set(row)


@pytest.mark.parametrize("name", ["shopify.csv", "woocommerce.csv", "google.xml"])
def test_a_shops_file_is_imported_and_served_as_a_feed(api, name):
    data, shop = (project.ROOT / "examples/shops" / name).read_bytes(), unique()
    load(api, data, name, defaults={"currency": "EUR", "shop": shop}, confirm_large_changes=True)
    feed = api.post("/v1/pricing/feeds", {"shop": shop, "time_zone": "Europe/Berlin"})
    assert b" EUR</g:price>" in api.fetch(feed)


def test_a_cart_is_priced_and_redeemed(api):
    apply(api, {"skus": [{"id": (sku := unique()), "price": "4.20", "currency": "EUR"}]})
    cart = {"lines": [{"sku": sku, "quantity": 2}]}
    assert api.post("/v1/pricing/carts", cart)["total"] == "8.40"
    assert api.post("/v1/pricing/redemptions", {"order_no": unique(), "cart": cart, "total": "8.40"})["id"]
