"""The SQL of changes, of the calculations that they are owed, and of timelines."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from backroom.backbone import database as db
from backroom.backbone.models import Error, Health

_LEASE = "2 minutes"  # longer than the calculator's timeout


def add_change(
    change_id: str, records: Mapping[str, Any], force: bool, metadata: dict[str, Any], origin: str | None
) -> None:
    db.run(
        """INSERT INTO pricing_changes (id, records, force, metadata, correlation_id)
           VALUES (:id, :records, :force, :metadata, :origin)""",
        id=change_id,
        records=records,
        force=force,
        metadata=metadata,
        origin=origin,
    )


def change(change_id: str) -> db.Row | None:
    sql = "SELECT id, status, error, skus, metadata, created_at, ended_at FROM pricing_changes WHERE id = :id"
    return db.row(sql, id=change_id)


def begin_oldest_change() -> str | None:
    """Count a try at the oldest waiting change. It is committed first, so that a crash leaves it counted."""
    change_id: str | None = db.value(
        """UPDATE pricing_changes SET tries = tries + 1 WHERE id =
           (SELECT id FROM pricing_changes WHERE ended_at IS NULL AND status = 'pending' ORDER BY position LIMIT 1)
           RETURNING id"""
    )
    return change_id


def waiting_change(change_id: str) -> db.Row:
    (found,) = db.rows("SELECT * FROM pricing_changes WHERE id = :id", id=change_id)
    return found


def next_version() -> int:
    return int(db.value("UPDATE pricing_clock SET version = version + 1 RETURNING version"))


def version() -> int:
    return int(db.value("SELECT version FROM pricing_clock"))


def mark_applied(change_id: str, version: int, skus: int) -> None:
    db.run(
        """UPDATE pricing_changes SET status = 'processing', records = NULL, version = :version, skus = :skus
           WHERE id = :id""",
        id=change_id,
        version=version,
        skus=skus,
    )


def fail(change_id: str, error: Error) -> Sequence[db.Row]:
    return db.rows(
        """UPDATE pricing_changes SET status = 'failed', error = :error, records = NULL, ended_at = now()
           WHERE id = :id AND ended_at IS NULL RETURNING id, status, error, metadata""",
        id=change_id,
        error=error.model_dump(),
    )


def complete_settled() -> Sequence[db.Row]:
    return db.rows(
        """UPDATE pricing_changes SET status = 'completed', ended_at = clock_timestamp() WHERE id IN (
               SELECT id FROM pricing_changes c WHERE ended_at IS NULL AND status = 'processing'
               AND NOT EXISTS (SELECT FROM pricing_dirty WHERE version = c.version) ORDER BY id)
           AND ended_at IS NULL AND visible_at <= now() RETURNING id, status, error, metadata"""
    )


def open_changes() -> Sequence[db.Row]:
    """The smallest first, so that a large change does not hold up the others."""
    return db.rows(
        """SELECT id, version, force, metadata, correlation_id FROM pricing_changes
           WHERE ended_at IS NULL AND status = 'processing' ORDER BY skus, position"""
    )


def has_work() -> bool:
    return bool(db.value("SELECT true FROM pricing_changes WHERE ended_at IS NULL LIMIT 1"))


def lease_dirty(version: int, most: int) -> Sequence[db.Row]:
    return db.rows(
        """UPDATE pricing_dirty SET tries = tries + 1, leased_until = now() + CAST(:lease AS interval)
           WHERE version = :version AND sku = ANY(ARRAY(
               SELECT sku FROM pricing_dirty WHERE version = :version AND leased_until < now()
               LIMIT :most FOR UPDATE SKIP LOCKED))
           RETURNING sku, tries""",
        version=version,
        most=most,
        lease=_LEASE,
    )


def settle_dirty(version: int, skus: Sequence[str]) -> None:
    db.run("DELETE FROM pricing_dirty WHERE version = :version AND sku = ANY(:skus)", version=version, skus=list(skus))


def delay_completion(change_id: str, seconds: int) -> None:
    sql = "UPDATE pricing_changes SET visible_at = now() + make_interval(secs => :seconds) WHERE id = :id"
    db.run(sql, id=change_id, seconds=seconds)


def write_timelines(version: int, documents: Mapping[str, str | None]) -> list[str]:
    """Store what is not older than the stored, and return the SKUs whose timelines differ from before.

    The version advances even when nothing else does, or a late, older result would win.
    """
    values = {"version": version, "documents": json.dumps(documents)}
    # Rows are made and locked in one order, so two batches cannot deadlock or both see the same "before".
    db.run(
        """INSERT INTO pricing_timelines SELECT key, 0, NULL FROM json_each_text(:documents) ORDER BY key
           ON CONFLICT (sku) DO UPDATE SET version = 0 WHERE false""",
        documents=json.dumps(dict.fromkeys(documents)),
    )
    return db.column(
        """WITH written AS (
               UPDATE pricing_timelines new SET version = :version, document = given.value
               FROM json_each_text(:documents) given JOIN pricing_timelines old ON old.sku = given.key
               WHERE new.sku = given.key AND new.version < :version
               RETURNING new.sku, old.document IS DISTINCT FROM given.value AS differs
           ) SELECT sku FROM written WHERE differs ORDER BY sku""",
        **values,
    )


def timelines(skus: Sequence[str]) -> dict[str, str]:
    sql = "SELECT sku, document FROM pricing_timelines WHERE sku = ANY(:skus) AND document IS NOT NULL"
    return db.pairs(sql, skus=list(skus))


def health() -> Health:
    recent = "FROM pricing_changes WHERE ended_at > now() - interval '1 day'"
    ((backlog, workers, p95),) = db.rows(
        f"""SELECT (SELECT count(*) FROM pricing_changes WHERE ended_at IS NULL),
                   (SELECT count(DISTINCT leased_until) FROM pricing_dirty WHERE leased_until > now()),
                   (SELECT round(1000 * extract(epoch FROM
                        percentile_disc(0.95) WITHIN GROUP (ORDER BY ended_at - created_at)))
                    {recent} AND status = 'completed')"""
    )
    failures = db.pairs(f"SELECT error->>'code', count(*) {recent} AND status = 'failed' GROUP BY 1")
    return Health(backlog=backlog, workers=workers, p95_ms=p95, failures=failures)


def drop_dirty(version: int) -> None:
    db.run("DELETE FROM pricing_dirty WHERE version = :version", version=version)
