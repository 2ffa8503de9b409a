"""`backroom prices show`, `history`, `offers` and `verify`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from backroom.backbone import limits
from backroom.local.commands.options import Json, with_target
from backroom.local.commands.prices.api import CHANGES, intervals
from backroom.local.commands.prices.options import At, Region, TimeZone, Track, zone_field
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, print_table, progress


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
    asked = {"at": at, "track": track, "region": region} | zone_field(time_zone)
    with target.connect("pricing") as client:
        for start in range(0, len(skus), limits.SKUS_PER_POSTED_READ):
            some = skus[start : start + limits.SKUS_PER_POSTED_READ]
            read = client.post("/v1/prices", {"skus": some} | asked)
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


@with_target
def history(target: Target, sku: str, json: Json = False) -> None:
    """What a SKU really cost, newest first."""
    with target.connect("pricing") as client:
        found = list(client.items("/v1/prices/history", sku=sku))
    rows = [(f"{p['goods']} {p['currency']}", p["starts_at"], p["ends_at"], p["source"]) for p in found]
    print_json(found) if json else print_table(("price", "from", "until", "source"), rows)


@with_target
def offers(
    target: Target,
    product: Annotated[str, typer.Argument(help="The SKUs' `product`, such as a GTIN")],
    at: At = None,
    track: Track = "normal",
    region: Region = None,
    time_zone: TimeZone = None,
    json: Json = False,
) -> None:
    """One product's offers across shops, cheapest first."""
    query = {"product": product, "at": at, "track": track, "region": region} | zone_field(time_zone)
    with target.connect("pricing") as client:
        found = client.get("/v1/prices/offers", **query)["items"]
    if not found and not json:
        raise Failed(f"no SKU has the product {product}")
    rows = [(p["shop"], p["sku"], f"{p['total']} {p['currency']}", p["formula"], p["url"]) for p in found]
    print_json(found) if json else print_table(("shop", "sku", "total", "why", "url"), rows)


@with_target
def verify(
    target: Target,
    repair: Annotated[bool, typer.Option("--repair", help="Store the fresh prices")] = False,
    json: Json = False,
) -> None:
    """Calculate every SKU again, and report those whose stored prices differ."""
    with target.connect("pricing") as client, progress.status("Calculating every SKU"):
        change = client.finish(CHANGES, client.post("/v1/pricing/recalibrations", {"dry_run": not repair}))
    drifted, examples = change["report"]["drifted"], change["report"]["examples"]
    print_json(change) if json else print(
        f"{change['skus']:,} checked, {drifted:,} {'repaired' if repair else 'drifted'}", *examples, sep="\n"
    )
    if drifted and not repair:
        raise typer.Exit(1)
