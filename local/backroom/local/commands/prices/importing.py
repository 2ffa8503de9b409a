"""`backroom prices import`."""

import itertools
import re
from json import loads
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from backroom.backbone.errors import FieldError
from backroom.local.client import Refused
from backroom.local.commands.options import Json, pairs, read_json, with_target
from backroom.local.commands.prices.api import apply
from backroom.local.commands.prices.options import ListName, TimeZone, zone_field
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, progress

_FORMATS = {"shopify": "a Shopify export", "woocommerce": "a WooCommerce export", "google": "a Google Merchant feed"}
_SKIPPED = {"picture": "only a picture", "parent": "parent products", "draft": "not published", "no_price": "no price"}
_IGNORED_SHOWN = 12
_OPTION_FOR_FIELD = {
    "within": "--shop, --marketplace",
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
    "missing_currency": "add a column, give --currency CODE, or set pricing.currency",
}


@with_target
def import_(
    target: Target,
    files: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="CSV, XLSX, XML or JSON, or a shop's export")
    ],
    list_name: Annotated[ListName | None, typer.Option("--list", help="When the columns do not tell")] = None,
    currency: Annotated[str | None, typer.Option(metavar="CODE", help="When the file does not name one")] = None,
    shop: Annotated[str | None, typer.Option(help="Whose file it is. --replace leaves the other shops alone")] = None,
    marketplace: Annotated[str | None, typer.Option(help="Likewise, for a marketplace")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FIELD", help="The field that a column holds")
    ] = None,
    ignore_column: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column to leave unread")] = None,
    default: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="For a missing column or an empty cell")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete the list's records that the file lacks")] = False,
    all_shops: Annotated[
        bool, typer.Option("--all-shops", help="Let --replace delete other shops' records, though the file names one")
    ] = False,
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
        "defaults": pairs(default, "--default") | ({"currency": currency} if currency else {}),
        "within": {field: value for field, value in {"shop": shop, "marketplace": marketplace}.items() if value},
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
    if all_shops:
        given.setdefault("within", {})
    done = []
    with target.connect("pricing") as client:
        for file in files:
            body = read_json(file) if file.suffix.lower() == ".json" else {"source": client.upload(file)}
            try:
                with progress.status(f"Importing {file.name}"):
                    done.append(apply(client, body | given | common | zone_field(time_zone)))
            except Refused as refusal:
                raise Failed(f"{file}: {_explain(refusal)}") from refusal
            except Failed as failure:
                raise Failed(f"{file}: {failure}") from failure
            if bad_rows := done[-1]["bad_rows"]:
                client.download(bad_rows["url"], kept := _bad_rows_path(file, files, bad_rows["name"]))
                progress.print(
                    f"{file}: the rows that were skipped are in {kept}, each with its reason", style="yellow"
                )
            if not json:
                _report(file, done[-1])
    if json:
        print_json(done)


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


def _bad_rows_path(file: Path, files: list[Path], api_name: str) -> Path:
    """`feed.bad-rows.csv` for `feed.csv.gz`. Files whose names start alike, such as `feed.de.csv`, get a number.

    It is never one of `files`, which may be bad rows that the user has partly mended.
    """
    stem = file.name.partition(".")[0]
    namesakes = [each for each in files if each.name.partition(".")[0].casefold() == stem.casefold()]
    path = Path(f"{stem}.{api_name.removeprefix(f'{stem}.')}")
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    candidates = numbered if len(namesakes) > 1 else itertools.chain([path], numbered)
    free = (each for each in candidates if not (each.exists() and any(map(each.samefile, files))))
    return next(itertools.islice(free, namesakes.index(file), None))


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
    if "format" in report:
        skipped = ", ".join(f"{_SKIPPED[reason]} {count:,}" for reason, count in report["skipped"].items())
        print(f"  read as {_FORMATS[report['format']]}{f'; rows left out: {skipped}' if skipped else ''}")
    if "sales" in report:
        print(
            "  sales: {created:,} new, {updated:,} changed, {deleted:,} ended, {unchanged:,} unchanged".format_map(
                report["sales"]
            )
        )
    if within := report.get("within"):
        print(f"  replaced only within {' and '.join(f'the {field} {value}' for field, value in within.items())}")
    if currency := report.get("assumed_currency"):
        print(f"  a new record without a currency is in {currency}")
    elif report.get("currencies"):
        print(f"  new records are in {', '.join(report['currencies'])}")
    print(f"  times without an offset are in {report['time_zone']}")
    if ignored := report.get("ignored_columns"):
        more = len(ignored) - _IGNORED_SHOWN if "format" in report else 0  # a shop's export has dozens
        print(
            f"  ignored columns: {', '.join([*ignored[:_IGNORED_SHOWN], f'and {more} more'] if more > 0 else ignored)}"
        )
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
    several = example["list"] not in ("skus", "coupons", "activities") and example["key"].startswith("[")
    return " ".join(filter(None, loads(example["key"]))) if several else str(example["key"])
