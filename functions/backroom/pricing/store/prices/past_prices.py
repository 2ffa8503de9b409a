"""The SQL of prices that were charged and have ended. A SKU's present price is in its timeline's row."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.values import times
from backroom.pricing.store.bulk import in_list, json_list

_REMOVED_AT_ONCE = 200_000


class PastPrice(NamedTuple):
    sku: str
    starts_at: int
    ends_at: int
    currency: str
    goods: int


def add(prices: Iterable[PastPrice]) -> None:
    db.copy("pricing_past_prices", prices)


def newest(sku: str, before: int, limit: int) -> list[PastPrice]:
    sql = """SELECT sku, starts_at, ends_at, currency, CAST(goods AS text) AS goods FROM pricing_past_prices
             WHERE sku = :sku AND starts_at < :before ORDER BY starts_at DESC LIMIT :limit"""
    found = db.records(PastPrice, sql, sku=sku, before=before, limit=limit)
    return [each._replace(goods=int(each.goods)) for each in found]


def erase(skus: Collection[str]) -> None:
    db.run(f"DELETE FROM pricing_past_prices WHERE {in_list('sku', 'skus')}", skus=json_list(skus))


def remove_ended(days: int) -> int:
    sql = f"""WITH removed AS (DELETE FROM pricing_past_prices WHERE ctid = ANY(ARRAY(
                  SELECT ctid FROM pricing_past_prices WHERE ends_at < :before LIMIT {_REMOVED_AT_ONCE})) RETURNING 1)
              SELECT count(*) FROM removed"""
    return int(db.value(sql, before=times.now() - days * times.DAY))
