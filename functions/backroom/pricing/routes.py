from typing import Annotated
from urllib.parse import parse_qs

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from backroom.backbone import limits
from backroom.backbone.api import Routes, Wait, accepted
from backroom.backbone.errors import Problem
from backroom.backbone.models import Accepted
from backroom.pricing import changes, prices
from backroom.pricing.changes import Change
from backroom.pricing.price import Track
from backroom.pricing.prices import Intervals, Prices
from backroom.pricing.records import ChangeRequest

changing = Routes("pricing", "pricing")
reading = Routes("pricing", "pricing:read")


@changing.post("/v1/pricing/changes", status_code=202)
def create_change(request: ChangeRequest) -> Response[Accepted]:
    """All of it is applied, or nothing."""
    return accepted("/v1/pricing/changes", changes.accept(request, changing.call))


@changing.get("/v1/pricing/changes/<change_id>")
def read_change(change_id: str, wait: Wait = 0) -> Change:
    return changes.get(change_id, wait)


@reading.get("/v1/prices")
def read_prices(
    sku: Annotated[list[str], Query(description="Repeat it for each SKU")],
    at: Annotated[str | None, Query(description="A time or a date; now by default")] = None,
    track: Track = "normal",
) -> Prices:
    # API Gateway joins a repeated key with commas, which an id may hold too.
    sku = parse_qs(reading.current_event.raw_query_string).get("sku", [])
    if not 1 <= len(sku) <= limits.SKUS_PER_READ:
        raise Problem(422, "invalid_request", f"sku: give between 1 and {limits.SKUS_PER_READ}")
    return prices.at(sku, at, track)


@reading.get("/v1/prices/<sku>/timeline")
def read_timeline(sku: str, track: Track = "normal") -> Intervals:
    return prices.over_time(sku, track)
