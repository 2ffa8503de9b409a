"""The command `backroom prices cart`."""

import re
from collections.abc import Iterator
from typing import Annotated

import typer

from backroom.backbone.models import JsonObject
from backroom.local.commands.options import Json, with_target
from backroom.local.commands.prices.options import At, TimeZone, zone_field
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table


@with_target
def cart(
    target: Target,
    lines: Annotated[list[str], typer.Argument(metavar="SKU[=QUANTITY]...")],
    code: Annotated[list[str] | None, typer.Option(help="A coupon's code. Repeat it for more")] = None,
    track: Annotated[list[str] | None, typer.Option(help="A group that the customer is in. Repeat it for more")] = None,
    region: Annotated[str | None, typer.Option(help="For tax and freight")] = None,
    customer: Annotated[str | None, typer.Option(help="For coupons that each customer may use only so often")] = None,
    at: At = None,
    time_zone: TimeZone = None,
    json: Json = False,
) -> None:
    """What a basket costs, line by line, and why each code or coupon that lost did."""
    request = {"lines": [*map(_line, lines)], "codes": code or [], "tracks": track or []}
    with target.connect("pricing") as client:
        priced = client.post(
            "/v1/pricing/carts", request | {"region": region, "customer": customer, "at": at} | zone_field(time_zone)
        )
    if json:
        print_json(priced)
    else:
        print_table(("item", "quantity", priced["currency"], "why"), rows(priced))
        for note in notes(priced):
            print(note)


def _line(text: str) -> JsonObject:
    found = re.fullmatch(r"(.+)=(-?\d+)", text)
    return {"sku": found[1], "quantity": int(found[2])} if found else {"sku": text}


def rows(priced: JsonObject) -> Iterator[tuple[str, str, str, str]]:
    """(item, quantity, amount, why) for each line, each shop's freight, and the total. The amounts are aligned."""
    width = len(priced["total"])
    for line in priced["lines"]:
        yield line["sku"], str(line["quantity"]), line["total"].rjust(width), line["formula"]
    for freight in priced["freights"]:
        why = [f"less {step['amount'][1:]} ({step['id']})" for step in freight["steps"][1:]]
        if freight["missing_for_free"]:
            why.append(f"add {freight['missing_for_free']} more for free shipping")
        yield "freight", "", freight["total"].rjust(width), "; ".join([f"from {freight['shop']}", *why])
    deposit = f"; {priced['deposit']} as a deposit, then {priced['balance']}" if priced["deposit"] else ""
    yield "total", "", priced["total"], f"of which {priced['tax']} is tax{deposit}"


def notes(priced: JsonObject) -> Iterator[str]:
    for lost in priced["rejected"]:
        yield f"not used: {lost['given_code'] or lost['coupon']}: {lost['reason']}"
    if not priced["exact"]:
        yield "the search was cut short, so another combination might cost less"
