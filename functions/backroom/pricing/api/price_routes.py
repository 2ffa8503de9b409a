"""The routes that read prices. A SKU in a path may also be given as `?sku=`, which takes any id unharmed."""

from typing import Annotated
from urllib.parse import parse_qs

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from backroom.backbone import limits
from backroom.backbone.errors import invalid_field
from backroom.backbone.http.routes import After, Limit, Routes
from backroom.backbone.models import Page
from backroom.pricing.rules.display.quotes import Price
from backroom.pricing.rules.inputs.records import Id
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.values.times import Moment
from backroom.pricing.settings import TimeZone, WithTimeZone
from backroom.pricing.timelines import charged_prices, comparison, prices, simulation
from backroom.pricing.timelines.charged_prices import ChargedPrice
from backroom.pricing.timelines.comparison import Offer
from backroom.pricing.timelines.prices import Intervals, Prices
from backroom.pricing.timelines.simulation import AppliedCoupon

routes = Routes("pricing", "pricing:read")

At = Annotated[str | None, Query(description="A time or a date; now by default")]
Region = Annotated[str, Query(description="For freight; the shop's default applies to any other")]
Zone = Annotated[TimeZone | None, Query(description="Of an `at` without an offset; else the setting")]
UserZone = Annotated[TimeZone | None, Query(description="Counts only while the setting is not set")]


class PricesRequest(WithTimeZone):
    skus: list[Id] = Field(min_length=1, max_length=limits.SKUS_PER_POSTED_READ)
    at: Moment | None = None
    track: Track = "normal"
    region: str | None = Field(default=None, max_length=200, description="For tax and freight")


@routes.get("/v1/prices")
def read_prices(
    sku: Annotated[list[str] | None, Query(description="Repeat it for each SKU")] = None,
    url: Annotated[str | None, Query(description="In place of `sku`: the SKUs of this page, cheapest first")] = None,
    listing: Annotated[str | None, Query(description="In place of `sku`: its SKUs, cheapest first")] = None,
    at: At = None,
    track: Track = "normal",
    region: Region = "",
    time_zone: Zone = None,
    user_time_zone: UserZone = None,
) -> Prices:
    given, zoned = _raw_query(), WithTimeZone(time_zone=time_zone, user_time_zone=user_time_zone)
    if url or listing:
        field = "url" if url else "listing"
        if sum(len(given.get(name, ())) for name in ("sku", "url", "listing")) != 1:
            raise invalid_field(field, "give one `url`, one `listing`, or SKUs")
        return comparison.by_field(field, given[field][0], at, track, region, zoned)
    sku = given.get("sku", [])
    if not 1 <= len(sku) <= limits.SKUS_PER_READ:
        raise invalid_field("sku", f"give between 1 and {limits.SKUS_PER_READ}, or a `url` or a `listing`")
    return prices.read(sku, at, track, region, zoned)


@routes.post("/v1/prices")
def read_many_prices(request: PricesRequest) -> Prices:
    """`GET /v1/prices` for more SKUs than fit in a URL. It stores nothing."""
    return prices.read(request.skus, request.at, request.track, request.region or "", request)


@routes.get("/v1/prices/offers")
def read_offers(
    product: Annotated[str, Query(min_length=1, description="The SKUs' `product`, such as a GTIN")],
    currency: Annotated[str | None, Query(description="Only the offers in this currency")] = None,
    at: At = None,
    track: Track = "normal",
    region: Region = "",
    time_zone: Zone = None,
    user_time_zone: UserZone = None,
) -> Page[Offer]:
    """One product's offers across shops. In each currency, the lowest total with freight comes first."""
    zoned = WithTimeZone(time_zone=time_zone, user_time_zone=user_time_zone)
    return comparison.offers(_raw_query().get("product", [product])[0], currency, at, track, region, zoned)


def _raw_query() -> dict[str, list[str]]:
    """API Gateway joins repeated keys with commas, and an id or a URL may contain a comma too."""
    return parse_qs(routes.current_event.raw_query_string)


@routes.get("/v1/prices/history")
@routes.get("/v1/prices/<sku>/history")
def read_price_history(sku: str, limit: Limit = 200, after: After = 0) -> Page[ChargedPrice]:
    """What the SKU really cost and when, newest first. Later changes to the records never rewrite it."""
    return charged_prices.read(sku, after, limit)


@routes.get("/v1/prices/timeline")
@routes.get("/v1/prices/<sku>/timeline")
def read_timeline(sku: str, track: Track = "normal", region: Region = "") -> Intervals:
    return prices.intervals(sku, track, region)


@routes.get("/v1/prices/lowest")
@routes.get("/v1/prices/<sku>/lowest")
def read_lowest_price(
    sku: str, at: At = None, until: str | None = None, track: Track = "normal", region: Region = ""
) -> Price:
    """The first interval with the lowest total from `at` on, announced or not."""
    return prices.lowest(sku, at, until, track, region)


@routes.get("/v1/prices/coupons")
@routes.get("/v1/prices/<sku>/coupons")
def read_coupons_of_sku(sku: str, at: At = None, track: Track = "normal") -> Page[AppliedCoupon]:
    """The SKU's related coupons: those in its price, then the others, each with the reason why it was not used."""
    return Page(items=simulation.coupons_of(sku, at, track))
