"""The SQL that sums up the catalogue: SKUs by group, those that some scopes reach, and promotions by their time."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.offers import Scope
from backroom.pricing.store.bulk import select_json
from backroom.pricing.store.queue import batches
from backroom.pricing.store.records.catalogue import CURRENCY, STARTS_AT

Grouping = Literal["shop", "category", "marketplace", "currency"]

_MARKETPLACE = batches.SCOPE_COLUMNS["marketplace"]
_GROUPS: dict[Grouping, str] = {
    "shop": "shop",
    "category": "jsonb_array_elements_text(categories)",
    "marketplace": _MARKETPLACE,
    "currency": CURRENCY,
}


class SkuCount(NamedTuple):
    marketplace: str
    currency: str
    skus: int


class PromotionRow(NamedTuple):
    id: str
    title: str | None
    starts_at: str | None
    ends_at: str | None
    records: int


def skus_by(grouping: Grouping) -> dict[str, int]:
    found = f"""FROM (SELECT name, count(*) FROM (SELECT {_GROUPS[grouping]} AS name FROM pricing_skus
                      WHERE NOT deleted) named WHERE name IS NOT NULL GROUP BY name) counted"""
    return dict(select_json("CAST(json_build_array(name, count) AS text)", found))


def skus_in(scopes: Iterable[Scope], excluded: Iterable[Scope]) -> list[SkuCount]:
    (inside, values), (outside, others) = batches.in_scopes(scopes), batches.in_scopes(excluded, prefix="not_")
    sql = f"""SELECT {_MARKETPLACE} AS marketplace, {CURRENCY} AS currency, count(*) AS skus FROM pricing_skus
              WHERE NOT deleted AND ({inside}) AND ({outside}) IS NOT TRUE GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"""
    return db.records(SkuCount, sql, **values, **others)


def promotions(name: str, since: int, until: int, limit: int) -> list[PromotionRow]:
    """The coupons or activities that are live at some time between the two, earliest first.

    Those with one title and window are one row, since a sale may have a record for each SKU or for each code.
    """
    alone = "CASE WHEN code IS NULL THEN key END" if name == "coupons" else "CAST(NULL AS text)"
    sql = f"""SELECT min(key) AS id, title, starts_at, ends_at, count(*) AS records FROM (
                  SELECT key, {alone} AS alone, CAST(record AS json)->>'title' AS title,
                         CAST(record AS json)->>'starts_at' AS starts_at, CAST(record AS json)->>'ends_at' AS ends_at
                  FROM pricing_{name} WHERE NOT deleted AND ends_at > :since AND {STARTS_AT} < :until
              ) live GROUP BY alone, title, starts_at, ends_at ORDER BY starts_at NULLS FIRST, id LIMIT :limit"""
    return db.records(PromotionRow, sql, since=since, until=until, limit=limit)
