"""The main task of each of the console's pricing screens."""

import re

from playwright.sync_api import expect

from backroom.local.commands.prices import apply
from support.api import unique
from support.console import MARKUP, saved, upload
from support.pricing import total


def test_a_timeline_explains_any_point_by_keyboard(console, api):
    api.set(pricing={"currency": "CNY"})
    sku = f"a/b {unique()}"
    sale = {"id": unique(), "sku": sku, "price": "80", "starts_at": "2099-11-01", "ends_at": "2099-11-11"}
    coupons = [
        {"id": unique(), "layer": "member", "percent": "5", "track": "member"},
        {"id": unique(), "layer": "shop_coupon", "amount": "10", "min_spend": "90"},
    ]
    relations = [{"coupon": each["id"], "scope": "sku", "target": sku} for each in coupons]
    apply(
        api, {"skus": [{"id": sku, "price": "100"}], "activities": [sale], "coupons": coupons, "relations": relations}
    )
    page = console.open("prices")
    console.enter(SKU=sku)
    console.press("Look up")
    console.shows("= 90.00")
    member = page.get_by_role("group", name="Member").get_by_role("radio")
    member.first.click()
    page.keyboard.press("ArrowRight")
    console.shows("= 76.00")
    expect(page.locator(".reasons")).to_contain_text(coupons[1]["id"])
    console.look("prices")


def test_a_coupon_is_simulated_saved_edited_blocked_and_deleted(console, api):
    api.set(pricing={"currency": "CNY"})
    sku, coupon = unique("sku"), unique("coupon")
    apply(api, {"skus": [{"id": sku, "price": "100"}]})
    page = console.open(f"records/coupons?id={coupon}")
    console.begin("New coupon")
    console.enter(Id=coupon, Title=MARKUP, Amount_off="15", With_the_id=sku)
    console.press("Simulate")
    console.shows("From 100.00 to")
    console.look("record")
    assert total(api, sku) == "100.00"
    console.press("Save")
    console.shows(MARKUP)
    assert total(api, sku) == "85.00"
    console.look("records")
    console.begin(f"Edit {coupon}")
    console.enter(Or_percent_off="20", On_the_SKU=sku)
    for button in ("Simulate", "Save"):
        console.press(button)
        console.shows("Amount off: cannot go with a percentage")
    console.enter(Amount_off="")
    console.press("Save")
    console.shows("20% off")
    for screen, one, fields, due in [
        (f"activities?sku={sku}", "activity", {"Id": unique(), "SKU": sku, "Price": "50"}, "40.00"),
        (f"blocks?coupon={coupon}", "block", {"Coupon": coupon}, "50.00"),
    ]:
        page.goto(f"{api.url}/console#/records/{screen}")
        console.begin(f"New {one}")
        console.enter(**fields)
        console.press("Save")
        expect(page.locator("tbody tr")).to_have_count(1)
        assert total(api, sku) == due
    console.begin(f"Delete {coupon}")
    console.press("Delete")
    console.shows("None matches")
    assert total(api, sku) == "40.00"


def test_an_import_names_its_bad_rows_and_an_export_has_the_good_ones(console, api):
    api.set(pricing={"currency": "CNY"})
    page, sku = console.open("feeds"), unique()
    console.enter(File=upload("skus.csv", f"id;price;colour\n{sku};4,20;red\n{unique()};<b>cheap;red\n".encode()))
    for button in ("Import", "Check"):
        console.press(button)
        console.shows({"Import": "Nothing was imported", "Check": "Ignored columns: colour"}[button])
        expect(page.locator("tr", has_text="<b>cheap").first.locator("td")).to_contain_text(["3", "price"])
    console.look("feeds")
    assert "cheap" in saved(console, "Download the bad rows").read_text()
    page.get_by_label("Import the good rows").check()
    console.press("Import")
    console.shows("New records without a currency are in CNY.")
    assert re.search(f"{sku},.*4.20", saved(console, "Export CSV").read_text())


def test_an_import_asks_about_a_doubtful_column_and_price_and_a_rule_that_reaches_nothing_is_told(console, api):
    sku = unique()
    apply(api, {"skus": [{"id": sku, "price": "50", "currency": "EUR"}]})
    page = console.open("feeds")
    console.enter(File=upload("skus.csv", f"id,price,Cost price\n{sku},4,1\n".encode()))
    console.press("Check")
    console.shows('Columns: in this file of skus, the column "Cost price" may hold a price')
    console.enter(Columns="Cost price =")
    console.press("Check")
    console.shows("falls more than tenfold, from 50; if that is meant, tick")
    page.get_by_label("Take prices that move").check()
    console.press("Check")
    expect(page.locator("table", has_text="Largest drops")).to_contain_text("50.00 → 4.00 EUR")
    console.look("feed-check")
    page.goto(f"{api.url}/console#/records/activities")
    console.begin("New activity")
    console.enter(Id=unique(), SKU=sku.upper(), Price="40")
    console.press("Save")
    console.shows(f'did you mean "{sku}"?')
    console.look("record-warning")
