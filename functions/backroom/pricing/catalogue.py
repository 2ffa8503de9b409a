"""The SQL of the record lists and the marketplaces."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from backroom.backbone import database as db
from backroom.pricing.bulk import JSON_TEXT, among, gather, listed, upsert
from backroom.pricing.rules import marketplaces as policies
from backroom.pricing.rules.marketplaces import Marketplace
from backroom.pricing.rules.offers import Offers, scopes_of
from backroom.pricing.rules.records import Fields, key_of


class Stored(NamedTuple):
    record: Fields
    deleted: bool
    updated_at: str | None


Overlay = Mapping[str, Mapping[str, Stored]]

# The fields that have columns of their own, to search by.
SEARCHED = {
    "skus": ("marketplace", "listing", "shop", "url"),
    "coupons": (),
    "relations": ("coupon", "scope", "target"),
    "blocks": ("coupon", "scope", "target"),
    "activities": ("sku",),
    "taxes": (),
    "freights": ("shop", "region"),
}


def stored(name: str, keys: Iterable[str]) -> dict[str, Stored]:
    row = "concat('[', to_json(key), ',', record, ',', to_json(deleted), ',', to_json(coalesce(updated_at, '')), ']')"
    found = gather(row, f"FROM pricing_{name} WHERE {among('key', 'keys')}", keys=listed(keys))
    return {key: Stored(record, deleted, updated_at or None) for key, record, deleted, updated_at in found}


def write(name: str, records: Mapping[str, Stored]) -> None:
    searched = SEARCHED[name]
    columns = {"key": "text", "record": JSON_TEXT, "deleted": "boolean", "updated_at": "text"}
    rows = [
        (key, to_json(record).decode(), deleted, updated_at, *map(record.get, searched))
        for key, (record, deleted, updated_at) in records.items()
    ]
    upsert(f"pricing_{name}", columns | dict.fromkeys(searched, "text"), rows)


def page(name: str, filters: Mapping[str, str], after: str, most: int) -> Sequence[db.Row]:
    conditions = "".join(f" AND {column} = :{column}" for column in filters)
    sql = f"SELECT * FROM pricing_{name} WHERE NOT deleted AND key > :after{conditions} ORDER BY key LIMIT :most"
    return db.rows(sql, after=after, most=most, **filters)


def offers(skus: Collection[str], overlay: Overlay | None = None) -> Offers:
    """These SKUs with all that bears on them, as it would be if `overlay` had been written."""

    def live(name: str, column: str, wanted: Iterable[str]) -> list[Fields]:
        where = f"FROM pricing_{name} WHERE {among(column, 'wanted')} AND NOT deleted"
        found = gather("record", where, wanted=listed(wanted))
        if not overlay or name not in overlay:
            return found
        kept = [record for record in found if key_of(name, record) not in overlay[name]]
        return kept + [each.record for each in overlay[name].values() if not each.deleted]

    records = live("skus", "key", skus)
    # By target alone, which is one plain index scan. `Offers` tells a shop from a SKU of the same name.
    targets = {target for record in records for _, target in scopes_of(record)}
    relations = live("relations", "target", targets)
    coupons = {relation["coupon"] for relation in relations}
    everywhere = [key_of("blocks", {"coupon": coupon}) for coupon in coupons]
    lists = {
        "skus": records,
        "relations": relations,
        "coupons": live("coupons", "key", coupons),
        "blocks": live("blocks", "target", targets) + live("blocks", "key", everywhere),
        "activities": live("activities", "sku", skus),
        "taxes": live("taxes", "key", skus),
        "freights": live("freights", "shop", {record["shop"] for record in records if "shop" in record}),
    }
    return Offers(lists, marketplaces())


def marketplaces() -> dict[str, Marketplace]:
    own = db.pairs("SELECT id, policy FROM pricing_marketplaces")
    return policies.built_in() | {name: Marketplace(**policy | {"id": name}) for name, policy in own.items()}


def save_marketplace(name: str, policy: Marketplace) -> None:
    db.run(
        """INSERT INTO pricing_marketplaces VALUES (:id, :policy)
           ON CONFLICT (id) DO UPDATE SET policy = excluded.policy""",
        id=name,
        policy=policy.model_dump(mode="json"),
    )


def delete_marketplace(name: str) -> None:
    db.run("DELETE FROM pricing_marketplaces WHERE id = :id", id=name)


def a_sku_of(marketplace: str) -> str | None:
    sku: str | None = db.value(
        "SELECT key FROM pricing_skus WHERE marketplace = :name AND NOT deleted LIMIT 1", name=marketplace
    )
    return sku


def count(name: str) -> int:
    return int(db.value(f"SELECT count(*) FROM pricing_{name} WHERE NOT deleted"))
