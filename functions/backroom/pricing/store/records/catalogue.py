"""The SQL of the catalogue: the lists of records, and the marketplaces' policies."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from pydantic_core import to_json

from backroom.backbone.stores import database as db
from backroom.backbone.stores import search
from backroom.pricing.rules.inputs import marketplaces as policies
from backroom.pricing.rules.inputs.marketplaces import Marketplace
from backroom.pricing.rules.inputs.offers import end_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.terms import code_key, region_key
from backroom.pricing.rules.values import times, urls
from backroom.pricing.store.bulk import JSON_TEXT, in_list, json_list, select_json, upsert


class StoredRecord(NamedTuple):
    record: Fields
    deleted: bool
    updated_at: str | None


class ListedRecord(NamedTuple):
    key: str
    record: str  # JSON
    updated_at: str | None


# Records that are not written yet, as {list name: {key: record}}. A reader sees them in place of the stored ones.
Overlay = Mapping[str, Mapping[str, StoredRecord]]


# For each list, the fields that are copied into table columns of their own, so that queries can filter by them.
SEARCHED = {
    "skus": ("marketplace", "listing", "shop", "url", "product"),
    "coupons": ("code",),
    "relations": ("coupon", "scope", "target"),
    "blocks": ("coupon", "scope", "target"),
    "activities": ("sku",),
    "taxes": ("sku", "category", "region"),
    "freights": ("shop", "region"),
    "history": ("sku",),
}
TIMED = ("coupons", "activities")
# The lists that are searched by name, and the fields that count as names.
NAMED, _NAMES = ("skus", *TIMED), ("id", "title", "code", "sku", "listing", "product")
# SQL for the start of a coupon or activity, in microseconds like the column `ends_at`.
STARTS_AT = "coalesce(extract(epoch FROM CAST(CAST(record AS json)->>'starts_at' AS timestamptz)) * 1000000, 0)"
State = Literal["live", "coming", "ended"]
_STATES: dict[State, str] = {
    "live": f"ends_at > :now AND {STARTS_AT} <= :now",
    "coming": f"ends_at > :now AND {STARTS_AT} > :now",
    "ended": "ends_at <= :now",
}
CURRENCY = "CAST(record AS json)->>'currency'"  # SQL for a SKU's currency. This expression has an index


def searched_value(record: Fields, column: str) -> str | int | None:
    """The value to store for this record in a column that queries filter by, such as one of `SEARCHED`.

    It is normalised: a URL loses its tracking parameters, a region or a code is case-folded, the scope `all` has
    the target "", and `ends_at` is in microseconds.
    """
    if column == "ends_at":
        return end_of(record)
    if column == "search_key":
        return search.key(" ".join([record[name] for name in _NAMES if name in record]))
    value: str | None = record.get(column)
    if value is None:
        return "" if column == "target" and record.get("scope") == "all" else None
    if column == "code":
        return code_key(value)
    if column == "url" or (column == "target" and record.get("scope") == "url"):
        return urls.without_tracking(value)
    return region_key(value) if column == "region" else value


def stored(name: str, keys: Iterable[str]) -> dict[str, StoredRecord]:
    row = "concat('[', to_json(key), ',', record, ',', to_json(deleted), ',', to_json(coalesce(updated_at, '')), ']')"
    found = select_json(row, f"FROM pricing_{name} WHERE {in_list('key', 'keys')}", keys=json_list(keys))
    return {key: StoredRecord(record, deleted, updated_at or None) for key, record, deleted, updated_at in found}


def any_key_starting(name: str, prefix: str) -> str | None:
    sql = f"SELECT key FROM pricing_{name} WHERE NOT deleted AND starts_with(key, :prefix) LIMIT 1"
    key: str | None = db.value(sql, prefix=prefix)
    return key


def write(name: str, records: Mapping[str, StoredRecord]) -> None:
    searched = dict.fromkeys(SEARCHED[name], "text") | ({"ends_at": "bigint"} if name in TIMED else {})
    if name in NAMED:
        searched["search_key"] = "text"
    if name == "skus":
        searched["categories"] = "jsonb"
    columns = {"key": "text", "record": JSON_TEXT, "deleted": "boolean", "updated_at": "text"}
    rows = [
        (key, to_json(record).decode(), deleted, updated_at, *[searched_value(record, each) for each in searched])
        for key, (record, deleted, updated_at) in records.items()
    ]
    upsert(f"pricing_{name}", columns | searched, rows)


def page(
    name: str, filters: Mapping[str, str], after: str, limit: int, words: str = "", state: State | None = None
) -> list[ListedRecord]:
    """The records that pass the filters, have each of the words in their names, and are in this state."""
    conditions = "".join(
        " AND categories ? :categories" if column == "categories" else f" AND {column} IN (:{column}, :plain_{column})"
        for column in filters
    )
    patterns = [search.pattern(word) for word in words.split()]
    conditions += " AND search_key LIKE ALL(CAST(:patterns AS text[]))" if patterns else ""
    conditions += f" AND {_STATES[state]}" if state else ""
    plain = {f"plain_{column}": searched_value({"scope": "url", **filters}, column) for column in filters}
    sql = f"SELECT * FROM pricing_{name} WHERE NOT deleted AND key > :after{conditions} ORDER BY key LIMIT :limit"
    return db.records(
        ListedRecord, sql, after=after, limit=limit, patterns=patterns, now=times.now(), **filters, **plain
    )


def dependents(name: str, key: str) -> dict[str, list[Fields]]:
    """The records that refer to this coupon or SKU, as {list name: records}."""
    about = {
        "coupons": dict.fromkeys(("relations", "blocks"), "coupon = :key"),
        "skus": dict.fromkeys(("relations", "blocks"), "scope = 'sku' AND target = :key")
        | dict.fromkeys(("activities", "taxes", "history"), "sku = :key"),
    }
    found = about.get(name, {}).items()
    return {other: select_json("record", f"FROM pricing_{other} WHERE {where}", key=key) for other, where in found}


def some_currencies() -> set[str]:
    """Up to two of the SKUs' currencies, which is enough to tell whether all SKUs have the same."""
    ends = db.rows(f"SELECT min({CURRENCY}), max({CURRENCY}) FROM pricing_skus WHERE NOT deleted")[0]
    return set(filter(None, ends))


def marketplaces() -> dict[str, Marketplace]:
    return with_built_in(db.pairs("SELECT id, policy FROM pricing_marketplaces"))


def with_built_in(own: Mapping[str, Fields]) -> dict[str, Marketplace]:
    """The built-in marketplaces, and the user's own from their stored policies."""
    return policies.built_in() | {
        name: Marketplace.model_validate(policy | {"id": name}) for name, policy in own.items()
    }


def save_marketplace(name: str, policy: Marketplace) -> None:
    db.run(
        """INSERT INTO pricing_marketplaces VALUES (:id, :policy)
           ON CONFLICT (id) DO UPDATE SET policy = excluded.policy""",
        id=name,
        policy=policy.model_dump(mode="json"),
    )


def delete_marketplace(name: str) -> None:
    db.run("DELETE FROM pricing_marketplaces WHERE id = :id", id=name)


def any_sku_of(marketplace: str) -> str | None:
    sku: str | None = db.value(
        "SELECT key FROM pricing_skus WHERE marketplace = :name AND NOT deleted LIMIT 1", name=marketplace
    )
    return sku


def count(name: str) -> int:
    return int(db.value(f"SELECT count(*) FROM pricing_{name} WHERE NOT deleted"))
