"""Temporary tables for one import, so that memory does not grow with the file. They last until the commit."""

from collections.abc import Iterable
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.records import Fields
from backroom.pricing.store.bulk import select_json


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


def add_seen(rows: Iterable[SeenRow]) -> None:
    db.copy("in_file", rows)


def conflicts(limit: int) -> list[Conflict]:
    """Keys that have rows with different values. A different `updated_at` is no conflict: the newer row wins."""
    db.run("ANALYZE in_file")
    sql = """SELECT key, min(row) AS first_row, max(row) AS last_row FROM in_file WHERE digest IS NOT NULL
             GROUP BY key, updated_at HAVING min(digest) <> max(digest) ORDER BY 2 LIMIT :limit"""
    return db.records(Conflict, sql, limit=limit)


def collect_absent(list_name: str, change_position: int) -> int:
    """Put the stored records that the file lacks into the temporary table `absent`, and return their number.

    Whether a record exists is judged as it was before any newer change overtook this import.
    """
    db.run(
        f"""CREATE TEMPORARY TABLE absent ON COMMIT DROP AS SELECT row_number() OVER () AS number, record
            FROM pricing_{list_name} stored LEFT JOIN (
                SELECT DISTINCT ON (key) key, was_live FROM pricing_overtakers
                WHERE list = :list AND change_position > :after ORDER BY key, change_position, position
            ) overtaken USING (key)
            WHERE coalesce(was_live, NOT deleted) AND NOT EXISTS (SELECT FROM in_file WHERE key = stored.key)""",
        list=list_name,
        after=change_position,
    )
    db.run("CREATE INDEX ON absent (number)")
    return int(db.value("SELECT count(*) FROM absent"))


def absent(offset: int, limit: int) -> list[Fields]:
    return select_json(
        "record", "FROM absent WHERE number > :start AND number <= :end", start=offset, end=offset + limit
    )
