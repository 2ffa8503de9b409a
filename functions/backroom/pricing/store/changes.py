"""The SQL of changes, and of their parts that wait to be applied."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from backroom.backbone.models import Error
from backroom.backbone.monitoring.health import Health
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.monitoring.store import hours
from backroom.backbone.stores import database as db
from backroom.pricing.rules.records import Fields
from backroom.pricing.store import batches, bulk

Part = dict[str, list[Fields]]

# A file that is only being tried out holds nothing up.
_UNAPPLIED = "ended_at IS NULL AND (stage = 'applying' OR stage = 'reading' AND NOT dry_run)"
# Until there has been a recalibration, the time counts from the first change. The clock remembers removed ones.
_RECALIBRATED_AT = """coalesce(
    (SELECT max(created_at) FROM pricing_changes WHERE kind = 'recalibration' AND NOT dry_run),
    (SELECT recalibrated_at FROM pricing_clock),
    (SELECT created_at FROM pricing_changes ORDER BY position LIMIT 1))"""
_REMOVED_AT_ONCE = 20_000
_ENDED = "id, kind, status, error, metadata"


def add(
    change_id: str,
    kind: str,
    stage: str,
    *,
    small: bool = False,
    force: bool = False,
    dry_run: bool = False,
    metadata: Mapping[str, Any] | None = None,
    report: Mapping[str, Any] | None = None,
) -> None:
    db.run(
        """INSERT INTO pricing_changes
               (id, kind, stage, small, force, dry_run, metadata, report, correlation_id)
           VALUES (:id, :kind, :stage, :small, :force, :dry_run, :metadata, :report, :origin)""",
        id=change_id,
        kind=kind,
        stage=stage,
        small=small,
        force=force,
        dry_run=dry_run,
        metadata=metadata or {},
        report=report,
        origin=logger.get_correlation_id(),
    )


def get(change_id: str) -> db.Row | None:
    return db.row("SELECT * FROM pricing_changes WHERE id = :id", id=change_id)


def by_id(change_ids: Sequence[str]) -> dict[str, db.Row]:
    return {row.id: row for row in db.rows("SELECT * FROM pricing_changes WHERE id = ANY(:ids)", ids=list(change_ids))}


def newest(kind: str | None, before: int, most: int) -> Sequence[db.Row]:
    sql = """SELECT * FROM pricing_changes WHERE position < :before AND kind = coalesce(:kind, kind)
             ORDER BY position DESC LIMIT :most"""
    return db.rows(sql, kind=kind, before=before or 2**63 - 1, most=most)


def update(change_id: str, **columns: object) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    db.run(f"UPDATE pricing_changes SET {assignments} WHERE id = :id", id=change_id, **columns)


def oldest_unapplied(*, small: bool = False) -> db.Row | None:
    return db.row(
        f"SELECT * FROM pricing_changes WHERE {_UNAPPLIED} {'AND small' if small else ''} ORDER BY position LIMIT 1"
    )


def is_catching_up() -> bool:
    """Whether lists that were sent a moment ago are next to be applied."""
    sql = f"""SELECT kind = 'records' AND created_at > now() - interval '10 seconds'
              FROM pricing_changes WHERE {_UNAPPLIED} ORDER BY position LIMIT 1"""
    return bool(db.value(sql))


def add_part(change_id: str, part: Part) -> None:
    db.run(
        "INSERT INTO pricing_parts (change_id, lists) VALUES (:id, :lists)", id=change_id, lists=to_json(part).decode()
    )


def take_part(change_id: str) -> tuple[Part, bool]:
    """The change's next part, and whether it is the last."""
    found = db.row(
        """DELETE FROM pricing_parts WHERE position = (SELECT min(position) FROM pricing_parts WHERE change_id = :id)
           RETURNING lists, position = (SELECT max(position) FROM pricing_parts WHERE change_id = :id) AS last""",
        id=change_id,
    )
    return (from_json(found.lists), found.last) if found else ({}, True)


def drop_parts(change_id: str) -> None:
    db.run("DELETE FROM pricing_parts WHERE change_id = :id", id=change_id)


def add_drift(change_id: str, skus: Sequence[str]) -> None:
    db.run(
        """UPDATE pricing_changes SET report = jsonb_build_object(
               'drifted', CAST(report->'drifted' AS bigint) + :count,
               'examples', jsonb_path_query_array(report->'examples' || CAST(:skus AS jsonb), '$[0 to 19]'))
           WHERE id = :id""",
        id=change_id,
        count=len(skus),
        skus=bulk.json_list(skus[:20]),
    )


def fail(change_id: str, error: Error) -> Sequence[db.Row]:
    return db.rows(
        f"""UPDATE pricing_changes SET error = :error, ended_at = clock_timestamp()
            WHERE id = :id AND ended_at IS NULL RETURNING {_ENDED}""",
        id=change_id,
        error=error.model_dump(),
    )


def complete_calculated() -> Sequence[db.Row]:
    return db.rows(
        f"""UPDATE pricing_changes SET ended_at = clock_timestamp() WHERE id = ANY(ARRAY(
                SELECT id FROM pricing_changes c WHERE ended_at IS NULL AND stage = 'calculating'
                AND NOT EXISTS (SELECT FROM pricing_batches WHERE change_id = c.id) ORDER BY id FOR NO KEY UPDATE))
            RETURNING {_ENDED}"""
    )


def remove_ended(days: int) -> int:
    """Changes that ended longer ago than this. One stays while its file's job does, which could be retried."""
    with db.transaction():
        expired = db.value(
            f"""SELECT json_agg(id) FROM (
                    SELECT id FROM pricing_changes c WHERE ended_at < now() - make_interval(days => :days)
                    AND NOT EXISTS (SELECT FROM jobs WHERE group_id = c.id)
                    AND NOT EXISTS (SELECT FROM pricing_batches WHERE change_id = c.id)
                    ORDER BY ended_at LIMIT {_REMOVED_AT_ONCE}) found""",
            days=days,
        )
        if expired:
            db.run(f"UPDATE pricing_clock SET recalibrated_at = {_RECALIBRATED_AT}")
            db.run(f"DELETE FROM pricing_changes WHERE {bulk.in_list('id', 'ids')}", ids=bulk.json_list(expired))
    return len(expired or ())


def recalibrated_longer_ago_than(hours: int) -> bool:
    return bool(db.value(f"SELECT {_RECALIBRATED_AT} < now() - make_interval(hours => :hours)", hours=hours))


def has_work() -> bool:
    sql = """SELECT EXISTS (SELECT FROM pricing_changes WHERE ended_at IS NULL AND stage <> 'reading')
                 OR EXISTS (SELECT FROM pricing_batches)"""
    return bool(db.value(sql))


def health() -> Health:
    recent = "FROM pricing_changes WHERE ended_at > now() - interval '1 day'"
    ((backlog, p95),) = db.rows(
        f"""SELECT (SELECT count(*) FROM pricing_changes WHERE ended_at IS NULL),
                   (SELECT round(1000 * extract(epoch FROM
                        percentile_disc(0.95) WITHIN GROUP (ORDER BY ended_at - created_at)))
                    {recent} AND status = 'completed' AND kind <> 'recalibration')"""
    )
    failures = db.pairs(f"SELECT error->>'code', count(*) {recent} AND status = 'failed' GROUP BY 1")
    ended = hours(f"SELECT ended_at, status = 'completed' AS completed {recent}")
    return Health(backlog=backlog, workers=batches.workers(), p95_ms=p95, failures=failures, hours=ended)


def reopen(change_id: str) -> None:
    db.run("UPDATE pricing_changes SET error = NULL, ended_at = NULL, position = DEFAULT WHERE id = :id", id=change_id)
