"""`backroom prices`."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from backroom.backbone import limits
from backroom.local.client import Client
from backroom.local.commands.options import Json, read_json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, print_table

app = typer.Typer(help="Send pricing records, and read prices.", no_args_is_help=True)


@app.command("import")
@with_target
def import_(
    target: Target,
    files: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="JSON, as POST /v1/pricing/changes takes it")
    ],
    json: Json = False,
) -> None:
    """Apply each file as one change, and wait until its prices can be read."""
    changes = [read_json(file) for file in files]
    with target.connect("pricing") as client:
        for file, change in zip(files, changes, strict=True):
            try:
                applied = apply(client, change)
            except Failed as failure:
                raise Failed(f"{file}: {failure}") from failure
            print_json(applied) if json else print(
                f"{file}: {applied['skus']:,} SKU{'s' * (applied['skus'] != 1)} calculated"
            )


@app.command()
@with_target
def show(
    target: Target,
    skus: Annotated[list[str], typer.Argument(metavar="SKU...")],
    at: Annotated[str | None, typer.Option(help="A time or a date", show_default="now")] = None,
    track: Annotated[str, typer.Option(help="normal, member, first_order or new_user")] = "normal",
    timeline: Annotated[bool, typer.Option("--timeline", help="Every interval, not one moment")] = False,
    json: Json = False,
) -> None:
    """What SKUs cost, and why."""
    found: dict[str, list[Any]] = {"prices": [], "missing": []}
    with target.connect("pricing") as client:
        for start in range(0, len(skus), limits.SKUS_PER_READ):
            read = client.get("/v1/prices", sku=skus[start : start + limits.SKUS_PER_READ], at=at, track=track)
            found = {name: found[name] + read[name] for name in found}
        if timeline:
            found["prices"] = [each for price in found["prices"] for each in intervals(client, price["sku"], track)]
    if json:
        print_json(found)
    elif found["prices"]:
        rows = [
            (p["sku"], f"{p['total']} {p['currency']}", p["starts_at"], p["ends_at"], p["formula"])
            for p in found["prices"]
        ]
        print_table(("sku", "total", "from", "until", "why"), rows)
    if found["missing"]:
        raise Failed(f"there is no SKU {', '.join(found['missing'])}")


def apply(client: Client, change: dict[str, Any]) -> Any:
    return client.finish("/v1/pricing/changes", client.post("/v1/pricing/changes", change))


def intervals(client: Client, sku: str, track: str = "normal") -> Any:
    return client.get(f"/v1/prices/{quote(sku, safe='')}/timeline", track=track)["intervals"]
