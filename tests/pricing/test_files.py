"""Imports and exports through the stack. How cells are read is in tests/rules/test_cells.py."""

import csv
import gzip
import io
from contextlib import closing
from datetime import UTC, datetime

import openpyxl
import pytest

from backroom.local.commands.prices import apply, intervals
from backroom.local.stack.stack import Stack
from backroom.pricing import intake
from backroom.pricing.settings import PricingSettings
from support import documents, worlds
from support.api import Api, unique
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

    tonight = load(api, "\n".join([*lines[:-2], "11998;1,00;杯子;7"]), **options)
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
        ("id,price\na,$4.20\n", "“$4.20” is in $, and its record in CNY"),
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
        assert intake.apply_next(PricingSettings())
    api.set(pricing={"paused": False})
    assert [ended(api, each)["error"] for each in (file, small)] == [None, None]
    assert totals(api) == {"x": "90.00", "back": "100.00", "new": "5.00"}
    assert api.get("/v1/pricing/skus/x")["title"] == "renamed"
