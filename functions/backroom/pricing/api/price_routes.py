"""The routes that read prices."""

from typing import Annotated
from urllib.parse import parse_qs

from aws_lambda_powertools.event_handler.openapi.params import Query

from backroom.backbone import limits
from backroom.backbone.errors import invalid_field
from backroom.backbone.http.routes import Routes
from backroom.backbone.models import Page
from backroom.pricing.rules.display.quotes import Price
from backroom.pricing.rules.terms import Track
from backroom.pricing.settings import TimeZone, WithTimeZone
from backroom.pricing.timelines import prices, simulation
from backroom.pricing.timelines.prices import Intervals, Prices
from backroom.pricing.timelines.simulation import AppliedCoupon

routes = Routes("pricing", "pricing:read")

At = Annotated[str | None, Query(description="A time or a date; now by default")]
Region = Annotated[str, Query(description="For freight; the shop's default applies to any other")]


@routes.get("/v1/prices")
def read_prices(
    sku: Annotated[list[str], Query(description="Repeat it for each SKU")],
    at: At = None,
    track: Track = "normal",
    region: Region = "",
    time_zone: Annotated[TimeZone | None, Query(description="Of an `at` without an offset; else the setting")] = None,
    user_time_zone: Annotated[TimeZone | None, Query(description="Counts only while the setting is not set")] = None,
) -> Prices:
    # Parse the raw query. API Gateway joins repeated keys with commas, and a SKU's id may contain a comma too.
    sku = parse_qs(routes.current_event.raw_query_string).get("sku", [])
    if not 1 <= len(sku) <= limits.SKUS_PER_READ:
        raise invalid_field("sku", f"give between 1 and {limits.SKUS_PER_READ}")
    return prices.read(sku, at, track, region, WithTimeZone(time_zone=time_zone, user_time_zone=user_time_zone))


@routes.get("/v1/prices/<sku>/timeline")
def read_timeline(sku: str, track: Track = "normal", region: Region = "") -> Intervals:
    return prices.intervals(sku, track, region)


@routes.get("/v1/prices/<sku>/lowest")
def read_lowest_price(
    sku: str, at: At = None, until: str | None = None, track: Track = "normal", region: Region = ""
) -> Price:
    """The first interval with the lowest total from `at` on, announced or not."""
    return prices.lowest(sku, at, until, track, region)


@routes.get("/v1/prices/<sku>/coupons")
def read_coupons_of_sku(sku: str, at: At = None, track: Track = "normal") -> Page[AppliedCoupon]:
    """The SKU's related coupons: those in its price, then the others, each with the reason why it was not used."""
    return Page(items=simulation.coupons_of(sku, at, track))
