"""`backroom prices export` and `backroom prices feed`."""

import codecs
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from backroom.local.commands.options import Json, with_target
from backroom.local.commands.prices.options import At, ListName, Region, TimeZone, Track, zone_field
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, print_table, progress

Shop = Annotated[str | None, typer.Option(help="Only this shop's SKUs")]
Marketplace = Annotated[str | None, typer.Option(help="Only this marketplace's SKUs")]
Currency = Annotated[str | None, typer.Option(metavar="CODE", help="Only the SKUs in this currency")]

_FEEDS = "/v1/pricing/feeds"
_FORMAT_OF_SUFFIX = {".xlsx": "xlsx", ".xml": "google"}


@with_target
def export(
    target: Target,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Such as prices.xlsx", show_default="stdout")] = None,
    file_format: Annotated[
        Literal["csv", "xlsx", "google"] | None, typer.Option("--format", show_default="by the name of --out, else csv")
    ] = None,
    list_name: Annotated[ListName | None, typer.Option("--list", help="These records, in place of prices")] = None,
    at: At = None,
    track: Track = "normal",
    region: Region = None,
    shop: Shop = None,
    marketplace: Marketplace = None,
    currency: Currency = None,
    changed_since: Annotated[str | None, typer.Option(help="Only SKUs whose prices changed from this time on")] = None,
    decimal: Annotated[Literal[".", ","], typer.Option(help="With a comma, CSV cells are split by semicolons")] = ".",
    time_zone: TimeZone = None,
) -> None:
    """Every price, or a list's records, as CSV, XLSX or a Google Merchant feed."""
    chosen = file_format or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "", "csv")
    if chosen == "xlsx" and not out and sys.stdout.isatty():
        raise Failed("a workbook cannot be shown here; give --out prices.xlsx")
    request = {"format": chosen, "list": list_name, "at": at, "changed_since": changed_since, "decimal": decimal}
    request |= {"track": track, "region": region, "shop": shop, "marketplace": marketplace, "currency": currency}
    with target.connect("pricing") as client, TemporaryDirectory() as scratch:
        with progress.status("Exporting"):
            job = client.finish("/v1/jobs", client.post("/v1/pricing/exports", request | zone_field(time_zone)))
            client.download(job["result"]["files"][0]["url"], path := out or Path(scratch) / "export")
            client.call("DELETE", f"/v1/jobs/{job['id']}")
        if not out:
            with path.open("rb") as file:
                if chosen == "csv":
                    file.seek(len(codecs.BOM_UTF8))  # skip the byte order mark, which other programs trip over
                sys.stdout.buffer.writelines(file)


@with_target
def feed(
    target: Target,
    shop: Shop = None,
    marketplace: Marketplace = None,
    currency: Currency = None,
    track: Track = "normal",
    region: Annotated[str | None, typer.Option(help="For tax")] = None,
    time_zone: TimeZone = None,
    show_all: Annotated[bool, typer.Option("--list", help="List the feeds, and make none")] = False,
    delete: Annotated[str | None, typer.Option(metavar="ID", help="Delete this feed, and make none")] = None,
    json: Json = False,
) -> None:
    """Make a lasting link to a Google Merchant price feed that stays current."""
    with target.connect("pricing") as client:
        if delete:
            client.call("DELETE", f"{_FEEDS}/{quote(delete, safe='')}")
        elif show_all:
            found = list(client.items(_FEEDS))
            columns = ("id", "shop", "marketplace", "currency", "region", "created_at")
            print_json(found) if json else print_table(columns, [[each[name] for name in columns] for each in found])
        else:
            request = {"track": track, "region": region, "shop": shop, "marketplace": marketplace, "currency": currency}
            made = client.post(_FEEDS, request | zone_field(time_zone))
            print_json(made) if json else print(made["url"])
