"""The console's pricing screens, as a merchandiser in Berlin uses them."""

import os
import re

import pytest
from playwright.sync_api import expect

from backroom.local.commands.prices.api import apply
from support.api import eventually, unique
from support.console import EXAMPLES, GERMAN, MARKUP, Console, saved, upload
from support.pricing import total

pytestmark = pytest.mark.parametrize("console", [GERMAN], indirect=True, ids=["de"])


@pytest.fixture
def shop(api):
    """A shop's name, which is also its category's. Its kettle has an id that a path would mangle."""
    name = unique("shop")
    skus = [
        {"id": f"{name}/K?%", "title": f"Großer Wasserkocher {name}", "price": "1200", "categories": [name]},
        {"id": f"{name}-CUP", "title": MARKUP, "price": "10", "categories": [name], "product": name},
        {"id": f"{name}-TEA", "title": "Tee", "price": "4", "product": name},
    ]
    apply(api, {"skus": [each | {"shop": name, "currency": "EUR"} for each in skus]})
    return name


def pick(console, label, text, option=None):
    console.enter(**{label: text})
    console.page.get_by_role("listbox").get_by_role("option", name=option or text).first.click()


def agree(console, shown, action="Save"):
    expect(console.page.get_by_role("dialog").last).to_contain_text(shown)
    console.press(action)
    expect(console.page.get_by_role("dialog")).to_have_count(0)


def test_a_promotion_shows_its_reach_and_drops_and_enter_never_saves_it(console, api, shop):
    page, cup = console.open("promotions/new"), f"{shop}-CUP"
    console.enter(Name=f"Black {shop}", Percent_off="12,5", Starts="2099-11-27T00:00", Ends="2099-12-01T00:00")
    console.press("Review…")
    expect(page.get_by_role("dialog")).to_contain_text("It applies to no SKU")
    expect(page.get_by_role("button", name="Save anyway")).to_be_visible()
    console.press("Cancel")
    pick(console, "Applies to", shop)
    console.shows("It applies to 2 SKUs")
    pick(console, "Try on", cup)
    page.keyboard.press("Enter")
    console.shows("8,75 €")
    console.look("coupon-form")
    console.enter(Percent_off="25")
    expect(page.get_by_text("8,75 €")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("1.200,00 € → 900,00 €")
    console.look("coupon-review")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.get("/v1/pricing/coupons", q=shop)["items"] == []
    console.press("Review…")
    agree(console, "2 SKUs change price")
    assert [total(api, cup, at=f"2099-11-26T{time}Z") for time in ("22:59", "23:00")] == ["10.00", "7.50"]
    page.goto(f"{api.url}/console#/promotions/calendar?month=2099-11")
    expect(page.locator("li", has_text=f"Black {shop}")).to_contain_text("27.11.2099, 00:00 to 01.12.2099")
    console.look("calendar")


def test_a_product_is_found_by_name_put_on_sale_and_tried_in_a_cart(console, api, shop):
    page, kettle = console.open("prices"), f"{shop}/K?%"
    page.get_by_label("Name, SKU or barcode").fill(f"grosser {shop}")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Wasserkocher").click()
    console.begin("New sale price")
    console.enter(Sale_price="1.100")
    console.press("Review…")
    agree(console, "1.200,00 € → 1.100,00 €")
    assert total(api, kettle) == "1100.00"
    expect(page.locator("section", has_text="Price history").locator("tbody tr")).to_contain_text(["1.100", "1.200"])
    console.look("product")
    console.press("Try in a cart")
    console.press("Add a product")
    console.enter(Product_2="absent", Quantity_2="3", Codes="nope")
    console.press("Price the cart")
    expect(page.get_by_label("Product 2", exact=True)).to_have_accessible_description(re.compile("no such product"))
    pick(console, "Product 2", f"{shop}-CUP")
    console.press("Price the cart")
    console.shows("1.130,00 €")
    console.look("cart")
    page.get_by_role("link", name="Wasserkocher").click()
    page.go_back()
    console.shows("1.130,00 €")
    console.enter(Quantity_2="4")
    expect(page.get_by_text("1.130,00 €")).to_have_count(0)


def test_an_import_maps_its_columns_once_and_reads_a_corrected_file_again(console, api, shop, tmp_path):
    page, file, sku = console.open("files"), tmp_path / "preise.csv", f"{shop}-CUP"
    file.write_text(f"Nr {shop};Preis;EK-Preis\n{sku};9,50;3\n{shop}-TEA;<b>frei;1\n")
    console.enter(File=file)
    page.get_by_label(f"Nr {shop}").select_option(label="SKU")
    console.shows('"EK-Preis" may hold a price')
    expect(page.get_by_role("alert")).not_to_contain_text(re.compile("skus|sale_price"))
    page.get_by_label("EK-Preis").select_option(label="Ignore this column")
    console.press("Check")
    console.shows("10,00 € → 9,50 €")
    expect(page.locator("tr", has_text="<b>frei").last.locator("td")).to_contain_text(["3", "Preis"])
    console.look("import")
    assert "frei" in saved(console, "Download all bad rows").read_text()
    file.write_text(f"Nr {shop};Preis;EK-Preis\n{sku};8,50;3\n")
    os.utime(file, (0, file.stat().st_mtime + 5))
    console.press("Check")
    console.shows("has changed on disk")
    page.reload()
    console.enter(File=file)
    console.press("Check")
    console.shows("10,00 € → 8,50 €")
    assert total(api, sku) == "10.00"
    console.begin("Import…")
    agree(console, "1 SKU changes price", "Import")
    console.shows("Ignored columns")
    assert total(api, sku) == "8.50"
    page.go_back()
    console.shows("The first rows")
    expect(page.get_by_role("button", name="Import…")).to_have_count(0)


@pytest.mark.thorough
def test_a_tax_and_a_freight_are_made_edited_and_deleted(console, api, shop):
    page, cup = console.open(f"charges/freight?shop={shop}"), f"{shop}-CUP"
    console.begin("New freight")
    console.enter(Shop=shop, Amount="5,505")
    console.enter(Free_from="50")
    console.press("Review…")
    expect(page.get_by_label("Amount")).to_have_accessible_description(re.compile("more decimals than EUR"))
    console.enter(Amount="5,50")
    console.press("Review…")
    agree(console, "SKUs change price")
    assert total(api, cup) == "15.50"
    page.goto(f"{api.url}/console#/charges/taxes?category={shop}")
    console.begin("New tax")
    console.enter(Category=shop, Percent="19")
    page.get_by_label("Prices already include it").uncheck()
    console.press("Review…")
    agree(console, "2 SKUs change price")
    assert total(api, cup) == "17.40"
    console.press(f"Delete the tax on {shop}")
    agree(console, "11,90 € → 10,00 €", "Delete")
    assert total(api, cup) == "15.50"


@pytest.mark.thorough
def test_a_code_shows_its_uses_and_an_edit_does_not_overwrite_another_tabs(console, api, shop):
    page, cup, code = console.open("promotions/new"), f"{shop}-CUP", shop.upper()
    page.get_by_label("Kind", exact=True).select_option("amount")
    console.enter(Name=shop, Amount_off="2,50", Code=code, Orders_in_all="5")
    page.get_by_label("Applies to: kind").select_option("shop")
    pick(console, "Applies to", shop)
    page.get_by_label("Except: kind").select_option("sku")
    pick(console, "Except", f"tee {shop}", "Tee")
    console.press("Review…")
    expect(page.get_by_role("dialog")).to_contain_text("10,00 € → 7,50 €")
    agree(console, "It applies to 2 SKUs. Only carts with the code")
    assert total(api, cup) == "10.00"
    cart = {"lines": [{"sku": cup}], "codes": [code]}
    api.post("/v1/pricing/redemptions", {"order_no": shop, "cart": cart, "total": "7.50"})
    page.reload()
    console.shows("1 of 5")
    console.look("coupon")
    console.begin(f"Give back {shop}")
    agree(console, "1 coupon can be used once more", "Give back")
    console.shows("0 of 5")

    console.press("Edit")
    console.enter(Amount_off="3")
    other = Console(page.context.new_page(), api, None)
    other.open(f"promotions/edit/{code}")
    other.press(f"Remove SKU: {shop}-TEA")
    other.press("Review…")
    agree(other, "It applies to 3 SKUs")
    console.press("Review…")
    console.shows("has been changed meanwhile")
    other.press("Delete")
    agree(other, "counts of uses are erased", "Delete")
    assert api.get("/v1/pricing/relations", coupon=code)["items"] == []


@pytest.mark.thorough
def test_a_save_that_waits_says_why_and_does_not_overwrite_one_that_was_accepted_before_it(console, api, shop):
    page, cup = console.open(f"prices/sku/{shop}-CUP"), f"{shop}-CUP"
    console.begin("Edit")
    console.enter(List_price="9")
    console.press("Review…")
    console.shows("10,00 € → 9,00 €")
    api.set(pricing={"paused": True})
    api.post("/v1/pricing/changes", {"skus": [{"id": cup, "price": "12"}]})
    console.press("Save")
    expect(page.get_by_role("dialog", name="Saving")).to_contain_text("Pricing is paused")
    api.set(pricing={"paused": False})
    console.shows("has been changed meanwhile")
    eventually(lambda: total(api, cup) == "12.00")


@pytest.mark.thorough
def test_a_campaigns_sale_prices_are_moved_and_deleted_together(console, api, shop):
    skus, sale = [f"{shop}-CUP", f"{shop}-TEA"], {"title": shop, "price": "2", "starts_at": "2099-11-01"}
    apply(api, {"activities": [sale | {"id": unique(), "sku": sku} for sku in skus]})
    page = console.open("promotions/calendar?month=2099-11")
    page.get_by_role("link", name=shop, exact=True).click()
    console.begin("Change the times of all that match")
    console.enter(Starts="2099-11-20T00:00")
    console.press("Review…")
    agree(console, "2 SKUs change price")
    assert [total(api, skus[0], at=f"2099-11-{day}") for day in (10, 21)] == ["10.00", "2.00"]
    console.press("Delete all that match")
    agree(console, "Delete 2 sale prices?", "Delete")
    assert [total(api, sku, at="2099-11-21") for sku in skus] == ["10.00", "4.00"]


@pytest.mark.thorough
def test_on_a_slow_network_a_double_click_saves_once(console, api, shop):
    page = console.open(f"prices/sku/{shop}-CUP")
    conditions = {"offline": False, "latency": 700, "downloadThroughput": 50_000, "uploadThroughput": 20_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", conditions)
    console.begin("Edit")
    console.enter(List_price="9", Categories="Cups, mugs\n Gifts")
    page.get_by_role("button", name="Review…").dblclick()
    page.get_by_role("button", name="Save", exact=True).dblclick()
    console.shows("Saved. 1 SKU changes price")
    changes = api.get("/v1/pricing/changes")["items"]
    assert [each["dry_run"] for each in changes if shop in str(each["metadata"])] == [False, True]
    assert sorted(api.get("/v1/pricing/skus", id=f"{shop}-CUP")["items"][0]["categories"]) == ["Cups, mugs", "Gifts"]


@pytest.mark.thorough
def test_a_shops_file_exports_feeds_marketplaces_and_recalibration(console, api, shop):
    page = console.open("files")
    console.enter(File=upload("products.csv", (EXAMPLES / "shops/shopify.csv").read_bytes()))
    console.shows("This is a Shopify export")
    page.get_by_label("Currency").select_option("EUR")
    console.press("Check")
    console.shows("this file would give")
    console.look("import-shop")

    page.get_by_role("link", name="Export", exact=True).click()
    pick(console, "Shop", shop)
    assert saved(console, "Export").read_bytes().startswith(b"PK")
    assert [job["name"] for job in api.items("/v1/jobs", q=shop)] == [f"Export of prices ({shop})"]
    console.look("export")
    for name, price in [("csv", ";1200,00;"), ("google", "1200.00 EUR")]:
        page.get_by_label("Format").select_option(name)
        assert price in saved(console, "Export").read_text()
    page.get_by_role("link", name="Google feeds").click()
    console.begin("New feed")
    pick(console, "Shop", shop)
    console.press("Create")
    link = page.get_by_role("dialog").locator("pre").inner_text()
    console.store_secret()
    assert "1200.00 EUR" in api.raw("GET", link, keyed=False).text
    console.look("feeds")
    console.begin(f"Delete {shop}")
    agree(console, "stops working", "Delete")

    page.goto(f"{api.url}/console#/charges/marketplaces")
    console.begin("Copy jd")
    console.enter(Name=shop)
    console.look("marketplace")
    console.press("Review…")
    agree(console, "0 SKUs")
    assert api.get("/v1/pricing/marketplaces", id=shop)["items"] == [
        api.get("/v1/pricing/marketplaces/jd") | {"id": shop}
    ]
    console.press(f"Reset {shop}")
    agree(console, "one of yours is deleted", "Reset")

    page.get_by_role("link", name="Changes").click()
    console.look("changes")
    console.press("Check the stored prices")
    console.shows("and none differs")
