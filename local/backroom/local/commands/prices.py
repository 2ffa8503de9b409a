"""The commands of `backroom prices`: import, show, export and verify."""

import codecs
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from json import loads
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

import typer
import tzlocal

from backroom.backbone import limits
from backroom.backbone.errors import FieldError
from backroom.local.client import Client, Refused
from backroom.local.commands.options import Json, pairs, read_json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, print_table, progress

app = typer.Typer(help="Import pricing records, and read, export and verify prices.", no_args_is_help=True)

ListName = Literal["skus", "coupons", "relations", "blocks", "activities", "taxes", "freights"]
At = Annotated[str | None, typer.Option(help="A time or a date", show_default="now")]
Track = Annotated[Literal["normal", "member", "first_order", "new_user"], typer.Option(help="Whose price")]
Region = Annotated[str | None, typer.Option(help="For freight")]
TimeZone = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of times without an offset", show_default="pricing.time_zone, else your own"),
]


_OPTION_FOR_FIELD = {
    "list": "--list",
    "columns": "--column NAME=FIELD, or --ignore-column NAME",
    "defaults": "--default FIELD=VALUE",
    "max_delete_percent": "--max-delete-percent",
    "encoding": "--encoding",
    "sheet": "--sheet",
    "time_zone": "--time-zone",
}
_ADVICE_FOR_ROW = {
    "ambiguous_number": "say which is the decimal mark with --decimal",
    "ambiguous_date": "say which with --date-order",
    "large_change": "if that is meant, give --confirm-large-changes",
    "missing_currency": "add a column, give --default currency=CODE, or set pricing.currency",
}


@app.command("import")
@with_target
def import_(
    target: Target,
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="CSV (or .csv.gz), XLSX or JSON")],
    list_name: Annotated[ListName | None, typer.Option("--list", help="When the columns do not tell")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FIELD", help="The field that a column holds")
    ] = None,
    ignore_column: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column to leave unread")] = None,
    default: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="For a missing column or an empty cell")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete the list's records that the file lacks")] = False,
    max_delete_percent: Annotated[
        float | None, typer.Option(min=0, max=100, help="The most that --replace may delete")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Apply the good rows, and write the others to a file")
    ] = False,
    confirm_large_changes: Annotated[
        bool, typer.Option("--confirm-large-changes", help="Take prices that move more than tenfold, or to zero")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change")] = False,
    force: Annotated[bool, typer.Option("--force", help="Announce prices even where they did not change")] = False,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="When the file does not tell 1,299 from 1.299")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="When it does not tell what 01/02 is")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="When the file does not tell, such as cp1252 or gbk")] = None,
    sheet: Annotated[str | None, typer.Option(help="When several sheets hold records")] = None,
    time_zone: TimeZone = None,
    json: Json = False,
) -> None:
    """Apply each file as one change, all or nothing, and wait until its prices can be read."""
    common = {name: True for name, chosen in {"dry_run": dry_run, "force": force}.items() if chosen}
    options = {
        "list": list_name,
        "columns": pairs(column, "--column") | dict.fromkeys(ignore_column or ()),
        "defaults": pairs(default, "--default"),
        "replace": replace,
        "max_delete_percent": max_delete_percent,
        "skip_bad_rows": skip_bad_rows,
        "confirm_large_changes": confirm_large_changes,
        "decimal": decimal,
        "date_order": date_order,
        "encoding": encoding,
        "sheet": sheet,
    }
    given = {
        name: value for name, value in options.items() if value or (name == "max_delete_percent" and value is not None)
    }
    done = []
    with target.connect("pricing") as client:
        for file in files:
            body = read_json(file) if file.suffix.lower() == ".json" else {"source": client.upload(file)}
            try:
                with progress.status(f"Importing {file.name}"):
                    done.append(apply(client, body | given | common | _zone(time_zone)))
            except Refused as refusal:
                raise Failed(f"{file}: {_explain(refusal)}") from refusal
            except Failed as failure:
                raise Failed(f"{file}: {failure}") from failure
            if bad_rows := done[-1]["bad_rows"]:
                client.download(bad_rows["url"], kept := _bad_rows_path(file, files))
                progress.print(
                    f"{file}: the rows that were skipped are in {kept}, each with its reason", style="yellow"
                )
            if not json:
                _report(file, done[-1])
    if json:
        print_json(done)


def _zone(given: str | None) -> dict[str, str]:
    """The request's time zone: `--time-zone`, or else this machine's zone, which `pricing.time_zone` overrides."""
    if given:
        return {"time_zone": given}
    with suppress(LookupError, ValueError):  # the system's zone has no name; a change's report says which was used
        return {"user_time_zone": ZoneInfo(tzlocal.get_localzone_name() or "UTC").key}
    return {}


def _explain(refusal: Refused) -> str:
    """One line for each error, in the terms of the file and of this command's options."""
    if not refusal.errors:
        return str(refusal)
    return "\n  ".join([f"nothing was applied ({refusal.code})", *map(_explain_error, refusal.errors)])


def _explain_error(error: FieldError) -> str:
    if error.path in _OPTION_FOR_FIELD:
        return f"{error.detail} ({_OPTION_FOR_FIELD[error.path]})"
    if error.path == "rows":
        return error.detail
    row = re.fullmatch(r"rows\[(\d+)](?:\.(.*))?", error.path, re.DOTALL)
    if row is None:  # a record of a JSON file
        return f"{error.path}: {error.detail}"
    column = f', column "{row[2]}"' if row[2] else ""
    advice = f"; {_ADVICE_FOR_ROW[error.code]}" if error.code in _ADVICE_FOR_ROW else ""
    return f"row {row[1]}{column}: {error.detail}{advice}"


def _bad_rows_path(file: Path, files: list[Path]) -> Path:
    """`feed.bad-rows.csv` for `feed.csv.gz`. Files whose names start alike, such as `feed.de.csv`, get a number."""
    stem = file.name.partition(".")[0]
    namesakes = [each for each in files if each.name.partition(".")[0].casefold() == stem.casefold()]
    number = f"-{namesakes.index(file) + 1}" if len(namesakes) > 1 else ""
    return Path(f"{stem}.bad-rows{number}.csv")


def _report(file: Path, change: dict[str, Any]) -> None:
    report = change["report"]
    counts = [
        f"{report[effect]:,} {effect}"
        for effect in ("created", "updated", "deleted", "unchanged", "stale", "bad")
        if report.get(effect)
    ]
    end = (
        f"{report['skus_changed']:,} SKU{'s' * (report['skus_changed'] != 1)} would change price; "
        "a dry run, so nothing was applied"
        if change["dry_run"]
        else f"{change['skus']:,} SKU{'s' * (change['skus'] != 1)} calculated"
    )
    print(f"{file}: {report.get('list', 'records')}: {', '.join(counts) or 'none'}; {end}")
    if currency := report.get("assumed_currency"):
        print(f"  a new record without a currency is in {currency}")
    elif report.get("currencies"):
        print(f"  new records are in {', '.join(report['currencies'])}")
    print(f"  times without an offset are in {report['time_zone']}")
    if report.get("ignored_columns"):
        print(f"  ignored columns: {', '.join(report['ignored_columns'])}")
    if not report.get("encoding", "utf").startswith(("utf", "ascii")):
        print(f"  read as {report['encoding']}; if that is wrong, give --encoding")
    for example in report.get("examples", ()):
        fields = ", ".join(f"{name} {old} → {new}" for name, (old, new) in example["fields"].items())
        print(f"  {example['effect']} {_key(example)}{f': {fields}' if example['effect'] == 'updated' else ''}")
    for drop in report.get("largest_drops", ()):
        whose = "" if drop["track"] == "normal" else f" for {drop['track']}"
        when = f" from {drop['at']}" if drop["at"] else ""
        print("  drops {percent}%: {sku} {before} → {after} {currency}".format_map(drop) + whose + when)
    if report.get("skus_not_compared"):
        print(f"  {report['skus_not_compared']:,} more SKUs are touched, and were not compared")
    for warning in report["warnings"]:
        print(f"  warning: {warning['detail']}")


def _key(example: dict[str, Any]) -> str:
    """A record's key for display. The API gives a key of several fields as a JSON array."""
    several = example["list"] in ("relations", "blocks", "freights")
    return " ".join(filter(None, loads(example["key"]))) if several else str(example["key"])


@app.command()
@with_target
def show(
    target: Target,
    skus: Annotated[list[str], typer.Argument(metavar="SKU...")],
    at: At = None,
    track: Track = "normal",
    region: Region = None,
    timeline: Annotated[bool, typer.Option("--timeline", help="Every interval, not one moment")] = False,
    time_zone: TimeZone = None,
    json: Json = False,
) -> None:
    """What SKUs cost, and why."""
    found: dict[str, list[Any]] = {"prices": [], "missing": []}
    with target.connect("pricing") as client:
        for start in range(0, len(skus), limits.SKUS_PER_READ):
            some = skus[start : start + limits.SKUS_PER_READ]
            read = client.get("/v1/prices", sku=some, at=at, track=track, region=region, **_zone(time_zone))
            found = {name: found[name] + read[name] for name in found}
        if timeline:
            found["prices"] = [
                each
                for price in found["prices"]
                for each in intervals(client, price["sku"], track=track, region=region)
            ]
    if json:
        print_json(found)
    elif found["prices"]:
        rows = [
            (p["sku"], f"{p['total']} {p['currency']}", p["starts_at"], p["ends_at"], p["formula"], _notes(p))
            for p in found["prices"]
        ]
        print_table(("sku", "total", "from", "until", "why", "also"), rows)
    if found["missing"]:
        raise Failed(f"there is no SKU {', '.join(found['missing'])}")


def _notes(price: dict[str, Any]) -> str:
    notes = {
        "stock_up": "{stock_up} each for {stock_up_quantity}",
        "top_up": "{top_up} in a full basket",
        "upcoming": "{upcoming[total]} from {upcoming[starts_at]}",
    }
    shown = [note.format_map(price) for name, note in notes.items() if price[name]]
    return "; ".join([*_against_prior_price(price), *shown])


def _against_prior_price(price: dict[str, Any]) -> Iterator[str]:
    if price["goods"] != price["total"]:
        yield f"{price['goods']} without freight"
    if price["reduction_percent"] is not None:
        yield f"was {price['prior_price']} (−{price['reduction_percent']}%)"
    elif price["prior_price"]:
        yield f"no reduction: the lowest before it is {price['prior_price']}"


@app.command()
@with_target
def export(
    target: Target,
    at: At = None,
    track: Track = "normal",
    region: Region = None,
    changed_since: Annotated[str | None, typer.Option(help="Only SKUs whose prices changed from this time on")] = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="A file for Excel", show_default="stdout")] = None,
    time_zone: TimeZone = None,
) -> None:
    """Every price, as CSV."""
    request = {"at": at, "track": track, "region": region, "changed_since": changed_since} | _zone(time_zone)
    with target.connect("pricing") as client, TemporaryDirectory() as scratch:
        with progress.status("Exporting"):
            job = client.finish("/v1/jobs", client.post("/v1/pricing/exports", request))
            client.download(job["result"]["files"][0]["url"], path := out or Path(scratch) / "prices.csv")
            client.call("DELETE", f"/v1/jobs/{job['id']}")
        if not out:
            with path.open("rb") as file:
                file.seek(len(codecs.BOM_UTF8))  # skip the byte order mark, which other programs trip over
                sys.stdout.buffer.writelines(file)


@app.command()
@with_target
def verify(
    target: Target,
    repair: Annotated[bool, typer.Option("--repair", help="Store the fresh prices")] = False,
    json: Json = False,
) -> None:
    """Calculate every SKU again, and report those whose stored prices differ."""
    with target.connect("pricing") as client, progress.status("Calculating every SKU"):
        change = client.finish(
            "/v1/pricing/changes", client.post("/v1/pricing/recalibrations", {"dry_run": not repair})
        )
    drifted, examples = change["report"]["drifted"], change["report"]["examples"]
    print_json(change) if json else print(
        f"{change['skus']:,} checked, {drifted:,} {'repaired' if repair else 'drifted'}", *examples, sep="\n"
    )
    if drifted and not repair:
        raise typer.Exit(1)


def apply(client: Client, change: dict[str, Any]) -> Any:
    return client.finish("/v1/pricing/changes", client.post("/v1/pricing/changes", change))


def intervals(client: Client, sku: str, **query: str | None) -> Any:
    return client.get(f"/v1/prices/{quote(sku, safe='')}/timeline", **query)["intervals"]
