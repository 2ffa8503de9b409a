"""Imports and exports through the stack. How cells are read is in test_parsing.py."""

import csv
import gzip
import io
from contextlib import closing
from datetime import UTC, datetime

import openpyxl
import pytest

from backroom.backbone import limits
from backroom.backbone.stores import database as db
from backroom.local.commands.prices.api import apply, intervals
from backroom.local.stack.stack import Stack
from backroom.pricing.changes import applying
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.prices import timelines
from support import documents, worlds
from support.api import Api, eventually, unique
from support.pricing import CHANGES, ended, total


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("feeds"), pipelines=["pricing"]) as running:
        yield running


@pytest.fixture
def api(own_stack):
    """A catalogue without SKUs, since a replacing file and an export see all of it."""
    with closing(Api(own_stack.client.url, own_stack.client.key)) as client:
        client.reset_settings()
        load(client, "id,price\n", replace=True, max_delete_percent=100)
        with worlds.of_stack(own_stack):  # or a SKU would come back with the fields that an earlier test gave it
            for name in ("skus", "activities"):
                db.run(f"DELETE FROM pricing_{name}")
        yield client


def load(api, content, name="feed.csv", **options):
    source = api.send(content if isinstance(content, bytes) else content.encode(), name)
    return ended(api, api.post(CHANGES, {"source": source, **options}))


def rows_of(api, file):
    return list(csv.DictReader(io.StringIO(api.fetch(file).decode("utf-8-sig"), newline="")))


def export(api, **asked):
    return rows_of(api, api.finish("/v1/jobs", api.post("/v1/pricing/exports", asked))["result"]["files"][0])


def totals(api, **asked):
    return {row["sku"]: row["total"] for row in export(api, **asked)}


def test_a_nightly_feed_works_as_it_is(api):
    lines = ["每日价格", "", "货号;售价;名称;库存", *(f"{n:05};{n},20;杯子;7" for n in range(12_000))]
    options = {"columns": {"货号": "id"}, "defaults": {"marketplace": "jd"}, "replace": True}
    report = load(api, gzip.compress("\r\n".join(lines).encode("gbk")), "feed.csv.gz", **options)["report"]
    assert (report["list"], report["created"], report["ignored_columns"]) == ("skus", 12_000, ["库存"])
    assert api.get("/v1/pricing/skus/00501") == {
        "id": "00501",
        "price": "501.20",
        "title": "杯子",
        "marketplace": "jd",
        "currency": "CNY",
    }

    tonight = load(api, "\n".join([*lines[:-2], "11998;9999,00;杯子;7"]), **options)
    assert ([tonight["report"][each] for each in ("updated", "deleted", "unchanged")], tonight["skus"]) == (
        [1, 1, 11_998],
        2,
    )
    assert api.get("/v1/prices", sku=["11998", "11999"])["missing"] == ["11999"]


def test_replacing_refuses_to_delete_more_than_its_share(api):
    load(api, "id,price\n" + "".join(f"{n},1\n" for n in range(10)))
    cut_off = "id,price\n" + "".join(f"{n},2\n" for n in range(8))
    error = load(api, cut_off, replace=True)["error"]
    assert (error["code"], "lacks 2 of the 10 skus" in error["detail"]) == ("too_many_deletions", True)
    assert list(totals(api).values()) == ["1.00"] * 10
    assert load(api, cut_off, replace=True, max_delete_percent=20)["report"]["deleted"] == 2


def test_one_bad_row_stops_the_whole_file_unless_bad_rows_are_to_be_skipped(api):
    load(api, "id,price\nb,9\n")
    feed = "id,Price,note\n" + "".join(f"a{n},1,\n" for n in range(6000)) + "b,=cheap,kept\nc,1.234,\nd,,\n"
    error = load(api, feed)["error"]
    assert error["detail"].startswith('row 6002, column "Price": “=cheap” is not a number; row 6003, column "Price"')
    assert totals(api) == {"b": "9.00"}

    done = load(api, feed, skip_bad_rows=True, replace=True)
    assert (done["report"]["created"], done["report"]["bad"], total(api, "b")) == (6000, 3, "9.00")
    first, _, last = rows_of(api, done["bad_rows"])
    assert (first["Price"], first["note"], last["error"]) == (
        "'=cheap",
        "kept",
        'row 6004, column "Price": it is missing',
    )


def test_a_dry_run_of_a_file_shows_the_differences_and_applies_none(api):
    load(api, "id,price\na,1\nb,1\n")
    report = load(api, "id,price\na,2\nc,3\n", dry_run=True, replace=True, max_delete_percent=50)["report"]
    assert [(each["key"], each["effect"], each["fields"]["price"]) for each in report["examples"]] == [
        ("a", "updated", ["1", "2"]),
        ("c", "created", [None, "3"]),
        ("b", "deleted", ["1", None]),
    ]
    assert totals(api) == {"a": "1.00", "b": "1.00"}


@pytest.mark.parametrize(
    ("feed", "said"),
    [
        ("id,price\na,1\nb,1\na,2\n", 'rows 2 and 4 both are "a"'),
        ("id,price\na,$4.20\n", "the file's currency sign may stand for several"),
        ("id,price,currency\na,$4.20,CNY\n", "“$4.20” is in $, and its record in CNY"),
    ],
)
def test_what_only_the_whole_file_or_the_catalogue_shows_to_be_wrong_is_refused(api, feed, said):
    assert said in load(api, feed)["error"]["detail"]


def test_files_and_changes_that_are_not_waited_for_keep_their_order(api):
    api.set(pricing={"paused": True})
    bodies = [
        {"source": api.send(b"id,price\na,1\nb,1\n")},
        {"skus": [{"id": "a", "price": "2"}]},
        {"source": api.send(b"id,shop\na,x\nb,x\n")},
    ]
    accepted = [api.post(CHANGES, body) for body in bodies]
    api.set(pricing={"paused": False})
    assert [ended(api, each)["error"] for each in accepted] == [None] * 3
    assert [(sku["price"], sku["shop"]) for sku in api.items("/v1/pricing/skus")] == [("2.00", "x"), ("1.00", "x")]


def test_a_failed_import_is_retried_as_a_job_and_erased_with_it(api, mock):
    mock.replies["/feed.csv"] = [(200, {}, b"id,price\ncanary,1\n")]
    change = ended(api, api.post(CHANGES, {"source": f"{mock.url}/feed.csv", "dry_run": True}))
    assert change["error"]["code"] == "address_refused"
    api.set(outbound={"allow": [mock.address]})
    job = api.get("/v1/jobs", kind="pricing")["items"][0]
    api.post(f"/v1/jobs/{job['id']}/retry")
    assert "canary" in str(ended(api, change)["report"])
    api.call("DELETE", f"/v1/jobs/{job['id']}")
    assert "canary" not in str(ended(api, change))


def test_a_file_and_the_api_read_one_date_alike(api):
    api.set(pricing={"time_zone": "Europe/Berlin"})
    window = {"price": "1", "starts_at": "2027-03-27 09:00", "ends_at": "2027-03-28"}
    apply(
        api,
        {"skus": [{"id": name, "price": "2"} for name in "ab"], "activities": [{"id": "by api", "sku": "a", **window}]},
    )
    load(api, "id;sku;price;Start date;End date\nby file;b;1;27.03.2027 09:00;28.03.2027\n")
    by_api, by_file = ([each["ends_at"] for each in intervals(api, name)] for name in "ab")
    assert by_api == by_file == ["2027-03-27T08:00:00Z", "2027-03-28T22:00:00Z", None]


def test_an_export_is_for_a_time_a_track_or_what_changed_and_is_safe_to_open(api):
    odd, sale = (
        f"=HYPERLINK({unique()})",
        {"id": unique(), "sku": "sale", "price": "5", "track": "member", "starts_at": "2099-01-01"},
    )
    skus = [{"id": name, "price": "9", "title": '@SUM(1), "杯"\n'} for name in (odd, "sale", "gone")]
    apply(api, {"skus": skus, "activities": [sale]})
    assert {(row["sku"], row["title"]) for row in export(api)} == {
        (name, '\'@SUM(1), "杯"\n') for name in (f"'{odd}", "sale", "gone")
    }
    assert [
        totals(api, **asked)["sale"] for asked in ({"at": "2099-01-02"}, {"at": "2099-01-02", "track": "member"})
    ] == ["9.00", "5.00"]

    since = datetime.now(UTC).isoformat()
    apply(
        api,
        {"skus": [{"id": odd, "title": "no new price"}, {"id": "sale", "price": "8"}, {"id": "gone", "deleted": True}]},
    )
    assert [(row["sku"], row["total"], row["deleted"]) for row in export(api, changed_since=since)] == [
        ("gone", "", "true"),
        ("sale", "8.00", "false"),
    ]


@pytest.mark.parametrize(
    ("heading", "form", "refused"),
    [
        ("Price (USD)", "General", True),
        ("price", '"$"#,##0.00', True),
        ("price", r"0.00\ [$€-407]", True),
        ("价格（元）", "[$-804]0.00", False),
    ],
)
def test_a_currency_in_a_heading_or_a_cells_format_must_be_the_records(api, heading, form, refused):
    apply(api, {"skus": [{"id": "a", "price": "4"}]})
    book = openpyxl.Workbook()
    book.active.append(["id", heading])
    book.active.append(["a", 4.2])
    book.active["B2"].number_format = form
    assert ("its record in CNY" in str(load(api, documents.saved(book))["error"])) == refused


def test_skipping_takes_contradicting_rows_but_not_one_whose_record_would_then_be_deleted(api):
    feed = "id,price,updated_at\na,5,2027-01-01\na,6,2027-01-01\nb,7,2027-01-02\nb,8,2027-01-01\n"
    assert load(api, feed)["error"]["code"] == "invalid_rows"
    assert (load(api, feed, skip_bad_rows=True)["report"]["bad"], totals(api)) == (2, {"b": "7.00"})
    rounded = load(api, "id,price\n1.1E+17,1\n", skip_bad_rows=True, replace=True, max_delete_percent=100)
    assert "would delete its record" in rounded["error"]["detail"]
    ended(api, api.call("DELETE", "/v1/pricing/skus/b"))
    assert load(api, "id,price,updated_at\nb,1,2020-01-01\n")["report"]["created"] == 1


def test_changes_that_go_before_a_file_end_as_if_they_had_waited(api, own_stack):
    def stamped(day, **fields):
        return fields | {"updated_at": f"2027-01-0{day}"}

    apply(api, {"skus": [stamped(2, id=name, price="100") for name in ("x", "gone", "back")]})
    api.set(pricing={"paused": True})
    source = api.send(b"id,price,updated_at\nx,90,2027-01-03\n")
    file = api.post(CHANGES, {"source": source, "replace": True, "max_delete_percent": 100})
    patches = [
        stamped(4, id="x", title="renamed"),
        stamped(1, id="gone", price="1"),
        {"id": "back"},
        {"id": "new", "price": "5"},
    ]
    small = api.post(CHANGES, {"skus": patches})
    with worlds.of_stack(own_stack):
        assert applying.apply_next(PricingSettings(currency="CNY"))
    api.set(pricing={"paused": False})
    assert [ended(api, each)["error"] for each in (file, small)] == [None, None]
    assert totals(api) == {"x": "90.00", "back": "100.00", "new": "5.00"}
    assert api.get("/v1/pricing/skus/x")["title"] == "renamed"


def stored_currencies(api):
    return {sku["id"]: sku["currency"] for sku in api.items("/v1/pricing/skus")}


@pytest.mark.parametrize(
    ("feed", "expected"),
    [
        ("sku;price\na;1 299 Kč\nb;5\n", {"a": "CZK", "b": "CZK"}),
        ("sku;Price in EUR\na;4\n", {"a": "EUR"}),
        ("sku;price;currency\na;4;\nb;5;zł\n", {"a": "PLN", "b": "PLN"}),
        ("sku;price\na;£4\nb;5 EUR\n", {"a": "GBP", "b": "EUR"}),
        ("sku;price\na;$4\nb;5 CAD\n", {"a": "CAD", "b": "CAD"}),
        ("sku;price;marketplace\na;¥4;jd\n", {"a": "CNY"}),
        ("TOP offers, all prices in CHF\n\nsku;price\na;4\n", {"a": "CHF"}),
        ("sku;price\na;4\n", None),
        ("sku;price\na;4 kr\n", None),
        ("sku;price\na;5M\n", None),
        ("sku;price\na;£4\nb;5 EUR\nc;6\n", None),
    ],
)
def test_a_new_record_takes_its_files_currency_and_an_ambiguous_sign_is_not_guessed(api, feed, expected):
    api.set(pricing={"currency": None})
    done = load(api, feed)
    assert stored_currencies(api) == (expected or {})
    assert expected or "set `pricing.currency`" in done["error"]["detail"]


def test_an_ordinary_word_in_a_heading_is_no_currency_and_a_zone_there_is_the_files(api):
    load(api, "id;Price per cup\na;4\n", columns={"Price per cup": "price"})
    sale = f"id;sku;price;Start date (GMT+8)\n{unique()};a;3;2099-02-01 10:00\n"
    assert load(api, sale, user_time_zone="Europe/Berlin")["report"]["time_zone"] == "Etc/GMT-8"
    assert (stored_currencies(api), intervals(api, "a")[1]["starts_at"]) == ({"a": "CNY"}, "2099-02-01T02:00:00Z")


@pytest.mark.parametrize("early", ["shop;amount\n{0};99 Kč\n", "id;sku;price;subsidy\n{0};{0};39 Kč;no\n"])
def test_a_sign_on_a_record_that_comes_before_its_sku_is_held_against_it(api, early):
    load(api, early.format(name := unique()))
    assert "is in CZK" in load(api, f"id;price;shop\n{name};50 €;{name}\n")["error"]["detail"]
    assert load(api, f"id;price;shop\n{name};50 Kč;{name}\n")["error"] is None


def test_a_currency_comes_from_the_marketplace_then_the_setting_then_the_other_skus(api):
    def send(name, **fields):
        return ended(api, api.post(CHANGES, {"skus": [{"id": name, "price": "1", **fields}]}))

    api.set(pricing={"currency": None})
    assert "`currency` is missing" in send("first")["error"]["detail"]
    simulation = {"sku": "a", "changes": {"skus": [{"id": "a", "price": "1"}]}}
    assert "`currency` is missing" in api.refusal("POST", "/v1/pricing/simulate", simulation).detail
    send("euros", currency="EUR")
    assert send("like the others")["report"]["assumed_currency"] == "EUR"
    send("on tmall", marketplace="tmall")
    assert send("in doubt")["error"]["code"] == "invalid_record"
    api.set(pricing={"currency": "USD"})
    for name, fields in [("set", {}), ("on jd", {"marketplace": "jd"}), ("euros", {"currency": None})]:
        send(name, **fields)
    expected = {"euros": "EUR", "like the others": "EUR", "on tmall": "CNY", "set": "USD", "on jd": "CNY"}
    assert stored_currencies(api) == expected


def test_a_price_that_moves_more_than_tenfold_or_to_zero_is_a_bad_row_until_it_is_confirmed(api):
    load(api, "id,price\n" + "".join(f"{name},20\n" for name in "abcde"))
    feed = "id,price\na,200.01\nb,1.99\nc,0\nd,200\ne,2\n"
    errors = load(api, feed, skip_bad_rows=True)["report"]["errors"]
    assert [each.split("” ")[1].split(",")[0] for each in errors] == [
        "rises more than tenfold",
        "falls more than tenfold",
        "falls to zero",
    ]
    assert list(totals(api).values()) == ["20.00", "20.00", "20.00", "200.00", "2.00"]
    sale = f"id,sku,price,ends_at\n{unique()},d,19.99,2020-01-01\n"
    assert "falls more than tenfold, from 200" in load(api, sale)["error"]["detail"]
    assert load(api, feed, confirm_large_changes=True)["report"]["updated"] == 3


def test_a_file_is_reviewed_as_lists_are(api):
    shop, coupon = unique(), unique()
    load(api, f"id,price,shop\na,10,{shop}\nb,40,{shop}\nc,5,\n")
    load(api, f"id,layer,amount\n{coupon},gift,4\n")
    feed = f"coupon,scope,target\n{coupon},shop,{shop}\n{coupon},sku,C\n"
    report = load(api, feed, dry_run=True, time_zone="Asia/Tokyo")["report"]
    assert [(drop["sku"], drop["percent"]) for drop in report["largest_drops"]] == [("a", 40), ("b", 10)]
    assert (report["skus_changed"], report["time_zone"]) == (2, "Asia/Tokyo")
    assert [each["detail"].rpartition("; ")[2] for each in report["warnings"]] == ['did you mean "c"?']


def test_a_file_that_would_pass_the_limit_on_live_coupons_applies_nothing(api):
    names = [unique() for _ in range(limits.LIVE_COUPONS + 1)]
    load(api, f"id,price\n{names[0]},500\n")
    load(api, "id,layer,amount\n" + "".join(f"{name},gift,1\n" for name in names))
    failed = load(api, "coupon,scope,target\n" + "".join(f"{name},sku,{names[0]}\n" for name in names))
    assert (failed["error"]["code"], total(api, names[0])) == ("too_many_coupons", "500.00")


def test_polling_for_what_changed_misses_no_price_that_was_being_stored(api, own_stack):
    apply(api, {"skus": [{"id": "slow", "price": "1"}]})
    since = datetime.now(UTC).isoformat()
    with worlds.of_stack(own_stack), db.transaction():
        db.run("UPDATE pricing_timelines SET changed_at = :now WHERE sku = 'slow'", now=timelines.begin_write())
        job = api.post("/v1/pricing/exports", {"changed_since": since})
        eventually(lambda: db.value("SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
    assert [row["sku"] for row in rows_of(api, api.finish("/v1/jobs", job)["result"]["files"][0])] == ["slow"]


def test_bad_rows_have_paths_until_their_job_is_erased(api):
    feed = f"sep=;\nid;Price\n{unique()};1,299\n{unique()};cheap\n"
    expected = [
        {"path": "rows[3].Price", "code": "ambiguous_number", "detail": "“1,299” may be 1299 or 1.299"},
        {"path": "rows[4].Price", "code": "invalid_value", "detail": "“cheap” is not a number"},
    ]
    assert load(api, feed, skip_bad_rows=True)["report"]["row_errors"] == expected
    failed = load(api, feed)
    assert failed["error"]["errors"] == expected
    api.call("DELETE", f"/v1/jobs/{api.get('/v1/jobs', kind='pricing')['items'][0]['id']}")
    assert ended(api, failed)["error"] == {"code": "invalid_rows", "detail": "erased with its job"}
