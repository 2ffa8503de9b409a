"""A shop's files in and out, through the stack. Each test keeps to a shop of its own."""

import io
import re
from datetime import datetime
from xml.etree import ElementTree

import openpyxl
import pytest

from backroom.backbone.stores import database as db
from backroom.local import project
from backroom.local.commands.prices.api import apply
from support import documents
from support.api import unique
from support.pricing import CHANGES, days_from_now, ended, price, total

EXAMPLES = project.ROOT / "examples/shops"


@pytest.fixture
def shop():
    return unique("shop")


@pytest.fixture
def load(api, shop):
    def run(content, name="feed", **options):
        source = api.send(content if isinstance(content, bytes) else content.encode(), name)
        given = {"source": source, "defaults": {"currency": "EUR", "shop": shop}} | options
        return ended(api, api.post(CHANGES, given))

    return run


def export(api, **asked):
    return api.fetch(api.finish("/v1/jobs", api.post("/v1/pricing/exports", asked))["result"]["files"][0])


def ids(api, shop):
    return [sku["id"] for sku in api.items("/v1/pricing/skus", shop=shop)]


def items(feed):
    found = ({child.tag.partition("}")[2]: child.text for child in item} for item in ElementTree.XML(feed).iter("item"))
    return {item.pop("id"): item for item in found}


def test_a_sale_ends_and_a_draft_goes_with_the_next_shopify_export(api, shop, load):
    # The manual imports the same example, so its ids are made this test's own.
    digits = str(int(shop.removeprefix("shop"), 16))
    mug, enamel, tea = (each + digits for each in ("00731", "ENAMEL-L", "green-tea"))
    export = re.sub("00731|ENAMEL-L|green-tea", rf"\g<0>{digits}", (EXAMPLES / "shopify.csv").read_text())
    report = load(export)["report"]
    assert (report["format"], report["skipped"], report["sales"]["created"]) == (
        "shopify",
        {"picture": 1, "draft": 3},
        1,
    )
    assert (ids(api, shop), total(api, mug)) == ([mug, enamel, tea], "12.00")
    assert load(export)["skus"] == 0

    tomorrow = export.replace("12.00,15.00", "15.00,").replace("6.50,6.50,,,,,,,,,active", "6.50,6.50,,,,,,,,,draft")
    assert load(tomorrow, dry_run=True)["report"]["skus_changed"] == 2
    assert load(tomorrow)["report"]["sales"]["deleted"] == 1
    assert (ids(api, shop), total(api, mug)) == ([mug, enamel], "15.00")


def test_a_sale_ends_when_a_file_gives_the_price_alone_or_lacks_the_sku(api, shop, load):
    on_sale = f"ID,SKU,Sale price,Regular price\n1,{shop},39.99,49.99\n"
    load(on_sale)
    load(f"id,purchase_limit,url\n{shop},3,\n")
    assert total(api, shop) == "39.99"
    load(f"id\tprice\n{shop}\t49.99 EUR\n")
    assert total(api, shop) == "49.99"
    load(on_sale)
    assert price(api, shop)["reduction_percent"] is None  # it cost as little a moment ago
    load("id,price\n", replace=True, max_delete_percent=100, within={"shop": shop})
    apply(api, {"skus": [{"id": shop}]})
    assert total(api, shop) == "49.99"


def test_a_row_with_a_bad_sale_changes_neither_price(api, shop, load):
    load(f"id,price\n{shop},50\n")
    done = load(f"id,price,sale_price\n{shop},60,0.39\n", skip_bad_rows=True)
    assert [(each["path"], each["code"]) for each in done["report"]["row_errors"]] == [
        ("rows[2].sale_price", "large_change")
    ]
    assert total(api, shop) == "50.00"


def test_replacing_keeps_to_the_files_shop(api, shop, load):
    other = unique()
    load(f"id,price,shop\n{shop}a,1,{shop}\n{shop}b,1,{shop}\n{other},1,{other}\n")
    feed = f"id,price,shop\n{shop}a,2,{shop}\n"
    assert f'1 of the 2 skus of the shop "{shop}"' in load(feed, replace=True)["error"]["detail"]
    assert load(feed, replace=True, max_delete_percent=50)["report"]["within"] == {"shop": shop}
    assert (ids(api, shop), ids(api, other)) == ([f"{shop}a"], [other])
    assert "give it another" in load(f"id,price\n{other},2\n", within={"shop": shop})["error"]["detail"]
    whole = load(feed, replace=True, within={}, dry_run=True, max_delete_percent=0)
    assert whole["error"]["code"] == "too_many_deletions"

    apply(api, {"activities": [{"id": each, "sku": each, "price": "0.5"} for each in (f"{shop}a", other)]})
    options = {"replace": True, "max_delete_percent": 100, "within": {"shop": shop}, "defaults": {}}
    load("id,sku,price,ends_at\n", **options)
    assert (total(api, f"{shop}a"), total(api, other)) == ("2.00", "0.50")


def test_bad_rows_come_back_in_their_files_form_and_import_once_mended(api, shop, load):
    def bad_rows(content, **options):
        file = load(content, skip_bad_rows=True, **options)["bad_rows"]
        return file["name"], api.fetch(file)

    name, content = bad_rows(
        f"Artikelnummer;Preis;Bezeichnung\n{shop};frei;Größe\n".encode("cp1252"), encoding="cp1252"
    )
    assert (name, content.decode("cp1252").split("\r\n")[1].split(";")[:3]) == ("bad-rows.csv", [shop, "frei", "Größe"])

    book = openpyxl.Workbook()
    for row in (["id", "price", "purchase_limit"], [501, 4.2, "=x"]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["C2"].data_type = "00000", "s"
    name, content = bad_rows(documents.saved(book))
    cells = openpyxl.load_workbook(io.BytesIO(content)).active[2]
    assert (name, cells[0].number_format, cells[1].value, cells[2].data_type) == ("bad-rows.xlsx", "00000", 4.2, "s")

    feed = (EXAMPLES / "google.xml").read_text().replace("89.00", "ask")
    name, content = bad_rows(feed)
    assert (name, load(content.replace(b"ask EUR", b"89 EUR"))["report"]["created"]) == ("bad-rows.xml", 1)

    variants = f"Handle,Title,Variant SKU,Variant Price\nmug,Mug,{shop}s,1\nmug,,{shop}m,ask\n"
    load(bad_rows(variants)[1].replace(b",ask,", b",2,"))
    assert api.get(f"/v1/pricing/skus/{shop}m")["title"] == "Mug"


def test_mended_bad_rows_of_blocks_are_not_taken_for_relations(api, shop, load):
    file = load(f"coupon,scope,target\n{shop},shelf,x\n", list="blocks", defaults={}, skip_bad_rows=True)["bad_rows"]
    mended = api.fetch(file).replace(b",shelf,", b",sku,")
    assert load(mended, file["name"], defaults={}, dry_run=True)["report"]["list"] == "blocks"


def test_a_workbook_has_ids_as_text_prices_as_numbers_and_local_times(api, shop):
    sku = {"id": f"00{abs(hash(shop))}", "price": "12.5", "currency": "EUR", "shop": shop, "title": "=1+1"}
    sale = {"id": shop, "sku": sku["id"], "price": "10", "ends_at": "2099-07-01T10:00:00Z"}
    apply(api, {"skus": [sku], "activities": [sale]})
    content = export(api, format="xlsx", shop=shop, time_zone="Europe/Berlin")
    names, cells = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    row = {name.value: cell for name, cell in zip(names, cells, strict=True)}
    assert [(row[name].value, row[name].data_type) for name in ("sku", "title", "total", "ends_at", "time_zone")] == [
        (sku["id"], "s"),
        ("=1+1", "s"),
        (10, "n"),
        (datetime.fromisoformat("2099-07-01 12:00"), "d"),
        ("Europe/Berlin", "s"),
    ]
    assert b";10,00;EUR;" in export(api, shop=shop, decimal=",")


@pytest.mark.parametrize("form", [{"format": "csv"}, {"decimal": ","}, {"format": "xlsx"}], ids=str)
def test_exported_records_import_again_unchanged(api, shop, load, form):
    odd = {"title": '=A1, "Größe"\n2', "categories": ["A > B", "x, y"], "product": "00123", "purchase_limit": 2}
    skus = [
        {"id": f"-{shop}", "price": "1.25", "currency": "KWD", "shop": shop, "updated_at": "2027-10-31T01:30:00Z"}
        | odd,
        {"id": f"{shop}yen", "price": "1000", "currency": "JPY", "shop": shop, "categories": ["Tea", "Cups"]},
        {"id": f"{shop}x", "price": "1", "currency": "EUR", "shop": shop, "title": '="x"', "listing": "'007"},
        {"id": f"{shop}y", "price": "1", "currency": "EUR", "shop": shop, "title": "Null", "categories": ["null"]},
    ]
    apply(api, {"skus": skus})
    load(f"id,price,sale_price,ends_at\n{shop},1299,999.5,2099-01-31\n")
    content = export(api, list="skus", shop=shop, time_zone="Europe/Berlin", **form)
    report = load(content, defaults={}, replace=True)["report"]
    assert (report["rows"], report["unchanged"], report["sales"]["unchanged"]) == (5, 5, 1)


def test_a_feeds_link_stays_current_until_it_is_deleted(api, inside, shop, load):
    skus = [
        {"id": shop + name, "price": "50", "currency": "EUR", "shop": shop, "title": "A & <B>\x01"} for name in "ab"
    ]
    next_sale = {"id": shop, "sku": f"{shop}a", "price": "40", "starts_at": "2099-11-27", "ends_at": "2099-11-29"}
    apply(api, {"skus": skus, "activities": [next_sale], "freights": [{"shop": shop, "amount": "5"}]})
    feed = api.post("/v1/pricing/feeds", {"shop": shop, "time_zone": "Europe/Berlin"})
    period = "2099-11-27T01:00:00+0100/2099-11-30T01:00:00+0100"
    regular = {"title": "A & <B> ", "price": "50.00 EUR"}
    assert items(api.fetch(feed)) == {
        f"{shop}a": regular | {"sale_price": "40.00 EUR", "sale_price_effective_date": period},
        f"{shop}b": regular,
    }
    for sale_price in ("30", "20"):
        apply(api, {"activities": [{"id": f"{shop}b", "sku": f"{shop}b", "price": sale_price}]})
        assert items(content := api.fetch(feed))[f"{shop}b"] == regular | {"sale_price": f"{sale_price}.00 EUR"}
    assert load(content, dry_run=True)["report"]["skus_changed"] == 0
    assert ElementTree.XML(content).findtext("channel/link") == api.url

    def jobs():
        return db.value("SELECT count(*) FROM jobs WHERE metadata->>'feed' = :id", id=feed["id"])

    assert jobs() == 2
    api.call("DELETE", f"/v1/pricing/feeds/{feed['id']}")
    assert (api.raw("GET", feed["url"], keyed=False).status_code, jobs()) == (404, 0)


def test_a_preview_shows_the_guess_and_what_an_import_would_refuse(api):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")
    for row in (["Price list"], ["Nr", "Preis", "Club price"], ["007", 4.2, 4]):
        book.active.append(row)
    request = {"source": api.send(documents.saved(book))}
    unknown = api.post("/v1/pricing/previews", request)
    assert (unknown["sheets"], unknown["header_row"], unknown["rows"]) == (["Sheet", "Notes"], 2, [["007", "4.2", "4"]])
    assert (unknown["list"], "has no header" in unknown["error"]["detail"]) == (None, True)
    mapped = api.post("/v1/pricing/previews", request | {"columns": {"Nr": "id", "Club price": None}})
    assert ([each["field"] for each in mapped["columns"]], mapped["error"]) == (["id", "price", None], None)


def test_a_file_of_history_makes_the_prior_price_right_from_the_first_day(api, shop, load):
    days = {ago: days_from_now(-ago)[:10] for ago in (60, 20, 10)}
    past = f"Artikelnummer;Datum;Preis\n{shop};{days[60]};100\n{shop};{days[20]};90\n{shop};{days[10]};100\n"
    assert load(past, "Preisverlauf.csv", defaults={})["report"]["list"] == "history"
    load(f"id,price,sale_price\n{shop},100,81\n")
    assert [price(api, shop)[field] for field in ("prior_price", "reduction_percent")] == ["90.00", 10]
