"""Reads what a SKU really cost, and when: the prices that were in force, and before those the imported ones."""

from typing import Literal

from pydantic import Field

from backroom.backbone.errors import not_found
from backroom.backbone.models import Model, Page
from backroom.backbone.stores import database as db
from backroom.pricing.rules import history, imported_history
from backroom.pricing.rules.display.quotes import Timestamp
from backroom.pricing.rules.history import Period
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.values import money, times
from backroom.pricing.store.prices import past_prices, timelines
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

Source = Literal["charged", "imported"]


class ChargedPrice(Model):
    goods: str = Field(description="The `normal` price with tax, and without freight")
    currency: str
    starts_at: str | None = Timestamp
    ends_at: str | None = Timestamp
    source: Source


def read(sku: str, after: int, limit: int) -> Page[ChargedPrice]:
    """Newest first. `after` is the start of the last price on the page before, or 0."""
    before = after or times.NEVER
    with db.transaction(snapshot=True):
        row = timelines.stored([sku]).get(sku)
        if row is None or row.history is None:
            raise not_found("SKU", sku)
        decoded = row.decoded(Decoder(timelines.rule_documents([row])))
        ended = past_prices.newest(sku, before, limit + 1)
        records = CatalogueReader().live("history", "sku", [sku])
    found: list[tuple[Period, Source]] = [(Period(*each[1:]), "charged") for each in ended]
    if decoded:
        # Nothing is written when a rule starts or ends, so the prices since the last write come from the timeline.
        *passed, present = history.periods(decoded[1], decoded[0], times.now())
        found += [(each, "charged") for each in (*passed, present._replace(ends_at=times.NEVER))]
    if past := decoded[1] if decoded else formats.decode_history_alone(row.history):
        found += [(each, "imported") for each in imported_history.periods(records, past.currency, past.first_sent)]
    newest = sorted((each for each in found if each[0].starts_at < before), reverse=True)
    return Page(
        items=[_show(*each) for each in newest[:limit]],
        next=str(newest[limit - 1][0].starts_at) if len(newest) > limit else None,
    )


def _show(period: Period, source: Source) -> ChargedPrice:
    return ChargedPrice(
        goods=money.to_text(period.goods, period.currency),
        currency=period.currency,
        starts_at=times.to_text(period.starts_at),
        ends_at=times.to_text(period.ends_at),
        source=source,
    )
