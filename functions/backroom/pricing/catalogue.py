"""The SQL of the record lists: writing them, finding the SKUs that a record touches, and reading a SKU's rules."""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from backroom.backbone import database as db
from backroom.pricing.records import Fields


class Stored(NamedTuple):
    record: Fields
    deleted: bool
    updated_at: datetime | None


_SCOPE_COLUMNS = {"sku": "key", "listing": "listing", "shop": "shop", "url": "url"}


def stored(name: str, keys: Collection[str]) -> dict[str, Stored]:
    sql = f"SELECT key, record, deleted, updated_at FROM pricing_{name} WHERE key = ANY(:keys)"
    return {key: Stored(*rest) for key, *rest in db.rows(sql, keys=list(keys))}


def write(name: str, records: Mapping[str, Stored]) -> None:
    db.run(
        f"""INSERT INTO pricing_{name} (key, record, deleted, updated_at)
            SELECT * FROM json_to_recordset(:records)
                AS given (key text, record jsonb, deleted boolean, updated_at timestamptz)
            ON CONFLICT (key) DO UPDATE
            SET record = excluded.record, deleted = excluded.deleted, updated_at = excluded.updated_at""",
        records=json.dumps([{"key": key, **each._asdict()} for key, each in records.items()], default=str),
    )


def mark_dirty(
    version: int, skus: Collection[str], coupons: Collection[str], scopes: Collection[tuple[str, str]]
) -> int:
    """Owe a calculation to these SKUs, to those in these scopes, and to those that these coupons reach."""
    in_scope = " UNION ".join(
        f"SELECT key FROM pricing_skus JOIN scopes ON scope = '{scope}' AND target = {column} WHERE NOT deleted"
        for scope, column in _SCOPE_COLUMNS.items()
    )
    marked: int = db.value(
        f"""WITH scopes AS (
                SELECT * FROM unnest(CAST(:scopes AS text[]), CAST(:targets AS text[])) AS given (scope, target)
                UNION SELECT scope, target FROM pricing_relations WHERE coupon = ANY(:coupons) AND NOT deleted
            ), marked AS (
                INSERT INTO pricing_dirty (version, sku)
                SELECT :version, key FROM (SELECT unnest(CAST(:skus AS text[])) AS key UNION {in_scope}) dirty
                RETURNING sku
            ) SELECT count(*) FROM marked""",
        version=version,
        skus=list(skus),
        coupons=list(coupons),
        scopes=[scope for scope, _ in scopes],
        targets=[target for _, target in scopes],
    )
    return marked


def skus_with_rules(skus: Sequence[str]) -> Sequence[db.Row]:
    """Each live SKU's record, its activities and tax, and the ids of its related and unblocked coupons."""
    matches = "(scope, target) IN (('sku', s.key), ('listing', s.listing), ('shop', s.shop), ('url', s.url))"
    return db.rows(
        f"""SELECT s.record AS sku,
                (SELECT record FROM pricing_taxes WHERE key = s.key AND NOT deleted) AS tax,
                (SELECT jsonb_agg(record) FROM pricing_activities WHERE sku = s.key AND NOT deleted) AS activities,
                (SELECT jsonb_agg(DISTINCT r.coupon) FROM pricing_relations r WHERE NOT deleted AND {matches}
                 AND NOT EXISTS (SELECT FROM pricing_blocks b WHERE b.coupon = r.coupon AND NOT deleted
                                 AND (scope IS NULL OR {matches}))) AS coupons
            FROM pricing_skus s WHERE key = ANY(:skus) AND NOT deleted""",
        skus=list(skus),
    )
