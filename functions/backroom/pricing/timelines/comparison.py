"""Reads for a comparison site: prices by a SKU's URL or listing, and one product's offers. Cheapest come first."""

from collections.abc import Iterable
from decimal import Decimal

from pydantic_core import from_json

from backroom.backbone import limits
from backroom.backbone.errors import invalid_field
from backroom.backbone.models import Page
from backroom.pricing.rules.display.quotes import Price
from backroom.pricing.rules.inputs.offers import marketplace_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.values import barcodes
from backroom.pricing.settings import WithTimeZone
from backroom.pricing.store.records import catalogue
from backroom.pricing.timelines import prices
from backroom.pricing.timelines.prices import Prices


class Offer(Price):
    title: str | None
    shop: str | None
    marketplace: str
    listing: str | None
    url: str | None


def by_field(field: str, value: str, when: str | None, track: str, region: str, zoned: WithTimeZone) -> Prices:
    found = _cheapest_first(list(_skus(field, [value])), when, track, region, zoned)
    return Prices(prices=found, missing=[] if found else [value])


def offers(
    product: str, currency: str | None, when: str | None, track: str, region: str, zoned: WithTimeZone
) -> Page[Offer]:
    skus = _skus("product", barcodes.spellings(product))
    wanted = [sku for sku, record in skus.items() if currency is None or record["currency"] == currency.upper()]
    found = _cheapest_first(wanted, when, track, region, zoned)
    return Page(items=[_offer(price, skus[price.sku]) for price in found])


def _offer(price: Price, sku: Fields) -> Offer:
    described = {field: sku.get(field) for field in ("title", "shop", "listing", "url")}
    return Offer.from_fields(price, **described, marketplace=marketplace_of(sku))


def _skus(field: str, values: Iterable[str]) -> dict[str, Fields]:
    rows = [row for value in values for row in catalogue.page("skus", {field: value}, "", limits.SKUS_COMPARED + 1)]
    if len(rows) > limits.SKUS_COMPARED:
        raise invalid_field(field, f"more than {limits.SKUS_COMPARED:,} SKUs have it; read them by `sku`")
    return {row.key: from_json(row.record) for row in rows}


def _cheapest_first(skus: list[str], when: str | None, track: str, region: str, zoned: WithTimeZone) -> list[Price]:
    """Amounts in different currencies cannot be compared, so each currency's prices stay together."""
    found = prices.read(skus, when, track, region, zoned).prices if skus else []
    return sorted(found, key=lambda price: (price.currency, Decimal(price.total), price.sku))
