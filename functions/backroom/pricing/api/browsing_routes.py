"""The routes that help to plan a promotion."""

from backroom.backbone.http.routes import Limit, Routes, Search
from backroom.backbone.models import Page
from backroom.pricing.changes import browsing
from backroom.pricing.changes.browsing import Calendar, Reach, ReachRequest, SkuGroup
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.records.browsing import Grouping
from backroom.pricing.timelines import prices

routes = Routes("pricing", "pricing")


@routes.get("/v1/pricing/groups")
def list_sku_groups(by: Grouping, q: Search = "", limit: Limit = 50) -> Page[SkuGroup]:
    """The shops, categories, marketplaces or currencies that SKUs have: an exact match, then the largest."""
    return browsing.groups(by, q, limit)


@routes.post("/v1/pricing/reach")
def count_reach(request: ReachRequest) -> Reach:
    """How many SKUs a coupon with these relations, blocks and fields would apply to. It stores nothing."""
    return browsing.reach(request)


@routes.get("/v1/pricing/calendar")
def read_calendar(since: str, until: str) -> Calendar:
    """The coupons and activities that are live at some time between two times or dates."""
    zone = PricingSettings.current().time_zone
    return browsing.calendar(
        prices.parse_time(since, zone, "since"), prices.parse_time(until, zone, "until", closing=True)
    )
