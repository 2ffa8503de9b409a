"""The rows of an export: each SKU's price at one moment, or a list's records. Read them in one snapshot."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from backroom.pricing.feeds.jobs import ExportJob
from backroom.pricing.feeds.parsing.headers.columns import AMOUNTS
from backroom.pricing.feeds.parsing.values import categories, cells
from backroom.pricing.rules.display.quotes import Quoter
from backroom.pricing.rules.inputs.records import LISTS, Fields
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.values import money, times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import imports
from backroom.pricing.store.prices import timelines
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue_reader import CatalogueReader
from backroom.pricing.timelines import prices

Row = dict[str, Any]

_COLUMNS = ("sku", "title", "track", "total", "currency", "starts_at", "ends_at", "prior_price", "formula")
# These follow `deleted`, so that the columns of earlier releases keep their places.
_LAST_COLUMNS = ("goods", "reduction_percent")
_OF_A_SALE = {"sale_price": "price", "sale_starts_at": "starts_at", "sale_ends_at": "ends_at"}
_PAGE = 2000


class PricedSku(NamedTuple):
    id: str
    record: Fields
    quoter: Quoter | None  # None if the SKU has been deleted
    at: int


def priced_skus(request: ExportJob) -> Iterator[PricedSku]:
    days = PricingSettings.current().prior_price_days  # this query starts the snapshot, so take `now` after it
    after, now = "", times.now()
    at = request.at or now
    while rows := timelines.page(after, _PAGE, request.changed_since, now):
        after, records = rows[-1].sku, catalogue.stored("skus", (row.sku for row in rows))
        rows = [row for row in rows if _is_chosen(records[row.sku].record, request)] if request.only else rows
        decoder = Decoder(timelines.rule_documents(rows))
        found = prices.covering({row.sku: each for row in rows if (each := row.decoded(decoder))}, at)
        for row in rows:
            stored = found.get(row.sku)
            quoter = stored and Quoter(*stored, request.track, request.region, lambda: days, with_conditional=False)
            yield PricedSku(row.sku, records[row.sku].record, quoter or None, at)


def _is_chosen(sku: Fields, request: ExportJob) -> bool:
    return ({"marketplace": "generic"} | sku).items() >= request.only.items()


def of_prices(request: ExportJob) -> tuple[Sequence[str], Iterator[Row]]:
    return [*_COLUMNS, *["deleted"] * (request.changed_since is not None), *_LAST_COLUMNS], _prices(request)


def _prices(request: ExportJob) -> Iterator[Row]:
    for sku, record, quoter, at in priced_skus(request):
        if quoter:
            prior_price, reduction_percent = quoter.reduction(at)
            yield {
                **quoter.interval(quoter.timeline.segment(at)),
                "sku": sku,
                "title": record.get("title"),
                "track": request.track,
                "currency": quoter.timeline.sku.currency,
                "prior_price": prior_price,
                "reduction_percent": reduction_percent,
                "deleted": "false",
            }
        elif request.changed_since is not None:
            yield {"sku": sku, "deleted": "true"}


def of_records(request: ExportJob) -> tuple[Sequence[str], Iterator[Row]]:
    """SKUs come with the sales that files gave them, since importing a SKU's price without its sale would end that."""
    list_name = request.list_name or ""
    own = [field for field in LISTS[list_name].model_fields if field not in ("deleted", "updated_at")]
    return [*own, *(_OF_A_SALE if list_name == "skus" else ()), "updated_at"], _records(list_name, request)


def _records(list_name: str, request: ExportJob) -> Iterator[Row]:
    after = ""
    while page := catalogue.page(list_name, {}, after, _PAGE):
        after, sales = page[-1].key, {}
        if list_name == "skus":
            found = CatalogueReader().live("activities", "key", (imports.sale_id(each.key) for each in page))
            sales = {sale["sku"]: {name: sale.get(field) for name, field in _OF_A_SALE.items()} for sale in found}
        for each in page:
            row = from_json(each.record) | sales.get(each.key, {}) | {"updated_at": each.updated_at}
            if _is_chosen(row, request):
                yield _as_cells(row)


def _as_cells(row: Row) -> Row:
    if "categories" in row:
        row["categories"] = categories.write(row["categories"])
    if currency := row.get("currency"):
        row |= {name: money.to_text(money.to_minor(row[name], currency), currency) for name in AMOUNTS if row.get(name)}
    return {name: cells.escaped(value) if isinstance(value, str) else value for name, value in row.items()}
