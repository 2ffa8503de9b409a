"""Temporary tables for one import, so that memory does not grow with the file. They last until the commit."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.records import LISTS, Fields
from backroom.pricing.store.bulk import select_json

SALE_PREFIX = "file-sale:"  # starts the id of each activity that a file of SKUs made
_LONGEST_SKU = 180  # with the prefix, it still fits an id


class SeenRow(NamedTuple):
    key: str
    updated_at: str | None
    digest: int | None  # a hash of the row's values; None for a bad row
    number: int


class Conflict(NamedTuple):
    key: str
    first_row: int
    last_row: int


def begin() -> None:
    db.run("CREATE TEMPORARY TABLE in_file (key text, updated_at text, digest bigint, row integer) ON COMMIT DROP")
    db.run("CREATE TEMPORARY TABLE withdrawn (key text) ON COMMIT DROP")


def sale_id(sku: str) -> str:
    return SALE_PREFIX + (sku if len(sku) <= _LONGEST_SKU else hashlib.sha256(sku.encode()).hexdigest())


def has_sales() -> bool:
    sql = "SELECT true FROM pricing_activities WHERE key LIKE :pattern AND NOT deleted LIMIT 1"
    return bool(db.value(sql, pattern=f"{SALE_PREFIX}%"))


def add_withdrawn(skus: Iterable[str]) -> None:
    """Note SKUs that the file says are not for sale."""
    db.copy("withdrawn", ([sku] for sku in skus))


def add_seen(rows: Iterable[SeenRow]) -> None:
    db.copy("in_file", rows)


def conflicts(limit: int) -> list[Conflict]:
    """Keys that have rows with different values. A different `updated_at` is no conflict: the newer row wins."""
    db.run("ANALYZE in_file")
    sql = """SELECT key, min(row) AS first_row, max(row) AS last_row FROM in_file WHERE digest IS NOT NULL
             GROUP BY key, updated_at HAVING min(digest) <> max(digest) ORDER BY 2 LIMIT :limit"""
    return db.records(Conflict, sql, limit=limit)


def collect_withdrawn(change_position: int) -> int:
    """Like `collect_absent`, for the withdrawn SKUs. A draft's SKU stays if a product that is for sale has it too."""
    found = _collect("skus", change_position, "key IN (SELECT key FROM withdrawn)", {})
    db.run("INSERT INTO in_file (key) SELECT key FROM withdrawn")  # so that `collect_absent` leaves them out
    return found


def collect_absent(list_name: str, change_position: int, within: Mapping[str, str]) -> int:
    """Put the stored records that the file lacks into the temporary table `absent`, and return their number.

    Whether a record exists is judged as it was before any newer change overtook this import.
    """
    return _collect(list_name, change_position, _replaceable(list_name, within), within)


def count_replaceable(list_name: str, within: Mapping[str, str]) -> int:
    sql = f"SELECT count(*) FROM pricing_{list_name} stored WHERE NOT deleted AND {_replaceable(list_name, within)}"
    return int(db.value(sql, **within))


def _replaceable(list_name: str, within: Mapping[str, str]) -> str:
    """SQL for a record being of this shop and marketplace, or of a SKU that is. A file's sales go with their SKUs."""
    conditions = [f"NOT starts_with(stored.key, '{SALE_PREFIX}')" if list_name == "activities" else "true"]
    for field in within:
        of_sku = "coalesce(marketplace, 'generic')" if field == "marketplace" else field
        if list_name == "skus":
            conditions.append(f"{of_sku} = :{field}")
        elif field in LISTS[list_name].model_fields:
            conditions.append(f"CAST(record AS json)->>'{field}' = :{field}")
        else:
            conditions.append(f"stored.sku IN (SELECT key FROM pricing_skus WHERE {of_sku} = :{field})")
    return " AND ".join(conditions)


def _collect(list_name: str, change_position: int, condition: str, values: Mapping[str, str]) -> int:
    db.run("DROP TABLE IF EXISTS pg_temp.absent")
    db.run(
        f"""CREATE TEMPORARY TABLE absent ON COMMIT DROP AS SELECT row_number() OVER () AS number, record
            FROM pricing_{list_name} stored LEFT JOIN (
                SELECT DISTINCT ON (key) key, was_live FROM pricing_overtakers
                WHERE list = :list AND change_position > :after ORDER BY key, change_position, position
            ) overtaken USING (key)
            WHERE coalesce(was_live, NOT deleted) AND {condition}
            AND NOT EXISTS (SELECT FROM in_file WHERE key = stored.key)""",
        list=list_name,
        after=change_position,
        **values,
    )
    db.run("CREATE INDEX ON absent (number)")
    return int(db.value("SELECT count(*) FROM absent"))


def absent(offset: int, limit: int) -> list[Fields]:
    return select_json(
        "record", "FROM absent WHERE number > :start AND number <= :end", start=offset, end=offset + limit
    )
