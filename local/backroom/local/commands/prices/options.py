"""The options that the commands of `backroom prices` share."""

from contextlib import suppress
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import typer
import tzlocal

ListName = Literal["skus", "coupons", "relations", "blocks", "activities", "taxes", "freights", "history"]
At = Annotated[str | None, typer.Option(help="A time or a date", show_default="now")]
Track = Annotated[str, typer.Option(help="Whose price: a customer group, such as member")]
Region = Annotated[str | None, typer.Option(help="For freight")]
TimeZone = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of times without an offset", show_default="pricing.time_zone, else your own"),
]


def zone_field(given: str | None) -> dict[str, str]:
    """The request's time zone: `--time-zone`, or else this machine's zone, which `pricing.time_zone` overrides."""
    if given:
        return {"time_zone": given}
    with suppress(LookupError, ValueError):  # the system's zone has no name; a change's report says which was used
        return {"user_time_zone": ZoneInfo(tzlocal.get_localzone_name() or "UTC").key}
    return {}
