"""The SQL of changes and their parts. A part is a chunk of a change's patches, applied in one transaction."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic_core import from_json, to_json

from backroom.backbone.models import Error, JsonObject, Model, Status
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.store.bulk import in_list, json_list

Kind = Literal["records", "file", "marketplace", "recalibration", "upgrade", "redemption"]
Stage = Literal["reading", "applying", "calculating"]
Part = dict[str, list[Fields]]  # patches, by the name of their list

# Matches changes that are not fully applied, which later ones wait for. A file's dry run is left out while it is read.
_UNAPPLIED = "ended_at IS NULL AND (stage = 'applying' OR stage = 'reading' AND NOT dry_run)"
# When the last recalibration started or, if there was none, the first change. The one-row table pricing_clock keeps
# this time when old changes are deleted.
_RECALIBRATED_AT = """coalesce(
    (SELECT max(created_at) FROM pricing_changes WHERE kind = 'recalibration' AND NOT dry_run),
    (SELECT recalibrated_at FROM pricing_clock),
    (SELECT created_at FROM pricing_changes ORDER BY position LIMIT 1))"""
_REMOVED_AT_ONCE = 20_000
_DRIFT_EXAMPLES = 20


class ChangeOptions(Model):
    force: bool = False
    dry_run: bool = False
    metadata: JsonObject = {}


class ChangeRow(Model):
    id: str
    position: int  # in the order of acceptance
    kind: Kind
    stage: Stage
    status: Status
    small: bool  # it may overtake a large change; see overtakers.py
    keeps_its_turn: bool  # True if it may not overtake after all, because it may depend on an older change
    force: bool
    dry_run: bool
    metadata: JsonObject
    correlation_id: str | None
    tries: int  # how often applying its next part has been started
    skus: int
    report: Report | None
    bad_rows: str | None  # a file's id
    error: Error | None
    created_at: datetime
    ended_at: datetime | None


class EndedChange(Model):
    """Also the data of the events `pricing_change.completed` and `pricing_change.failed`."""

    id: str
    kind: Kind
    status: Status
    error: Error | None
    metadata: JsonObject


def add(
    change_id: str,
    kind: Kind,
    stage: Stage,
    options: ChangeOptions | None = None,
    *,
    small: bool = False,
    report: Report | None = None,
) -> None:
    db.run(
        """INSERT INTO pricing_changes (id, kind, stage, small, force, dry_run, metadata, report, correlation_id)
           VALUES (:id, :kind, :stage, :small, :force, :dry_run, :metadata, :report, :correlation_id)""",
        id=change_id,
        kind=kind,
        stage=stage,
        small=small,
        report=_to_json(report),
        correlation_id=logger.get_correlation_id(),
        **(options or ChangeOptions()).model_dump(),
    )


def _to_json(report: Report | None) -> str | None:
    return None if report is None else to_json(report).decode()


def get(change_id: str) -> ChangeRow | None:
    return db.record(ChangeRow, "SELECT * FROM pricing_changes WHERE id = :id", id=change_id)


def by_id(change_ids: Sequence[str]) -> dict[str, ChangeRow]:
    found = db.records(ChangeRow, "SELECT * FROM pricing_changes WHERE id = ANY(:ids)", ids=list(change_ids))
    return {change.id: change for change in found}


def newest(kind: Kind | None, before: int, limit: int) -> list[ChangeRow]:
    sql = """SELECT * FROM pricing_changes WHERE position < :before AND kind = coalesce(:kind, kind)
             ORDER BY position DESC LIMIT :limit"""
    return db.records(ChangeRow, sql, kind=kind, before=before or db.MAX_POSITION, limit=limit)


def oldest_unapplied(*, small: bool = False) -> ChangeRow | None:
    where = f"{_UNAPPLIED} AND small" if small else _UNAPPLIED
    return db.record(ChangeRow, f"SELECT * FROM pricing_changes WHERE {where} ORDER BY position LIMIT 1")


def is_receiving_records() -> bool:
    """Whether the next change to apply is of the kind `records`, and was sent in the last 10 seconds."""
    sql = f"""SELECT kind = 'records' AND created_at > now() - interval '10 seconds'
              FROM pricing_changes WHERE {_UNAPPLIED} ORDER BY position LIMIT 1"""
    return bool(db.value(sql))


def count_try(change_id: str) -> None:
    db.run("UPDATE pricing_changes SET tries = tries + 1 WHERE id = :id", id=change_id)


def forbid_overtaking(change_id: str) -> None:
    db.run("UPDATE pricing_changes SET keeps_its_turn = true, tries = 0 WHERE id = :id", id=change_id)


def mark_file_read(change_id: str, report: Report | None, bad_rows: str | None) -> None:
    sql = "UPDATE pricing_changes SET stage = 'applying', report = :report, bad_rows = :bad_rows WHERE id = :id"
    db.run(sql, id=change_id, report=_to_json(report), bad_rows=bad_rows)


def mark_part_applied(change_id: str, report: Report | None, *, was_last: bool) -> None:
    """Record that a part has been applied. If `report` is None, the stored report stays."""
    db.run(
        """UPDATE pricing_changes SET tries = 0, stage = :stage, report = coalesce(CAST(:report AS jsonb), report)
           WHERE id = :id""",
        id=change_id,
        stage="calculating" if was_last else "applying",
        report=_to_json(report),
    )


def erase_file_quotes(change_id: str) -> None:
    """Remove the report and the error's texts, which quote the imported file."""
    db.run(
        """UPDATE pricing_changes SET report = NULL,
               error = (error - 'errors') || jsonb_build_object('detail', 'erased with its job') WHERE id = :id""",
        id=change_id,
    )


def reopen(change_id: str) -> None:
    """Reopen a failed change for a retry. It gets a new position, behind every change accepted so far."""
    db.run("UPDATE pricing_changes SET error = NULL, ended_at = NULL, position = DEFAULT WHERE id = :id", id=change_id)


def add_part(change_id: str, part: Part) -> None:
    sql = "INSERT INTO pricing_parts (change_id, lists) VALUES (:id, :lists)"
    db.run(sql, id=change_id, lists=to_json(part).decode())


def take_part(change_id: str) -> tuple[Part, bool]:
    """Delete and return the change's next part, and whether it is the last."""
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
        f"""UPDATE pricing_changes SET report = jsonb_build_object(
                'drifted', CAST(report->'drifted' AS bigint) + :count,
                'examples', jsonb_path_query_array(
                    report->'examples' || CAST(:skus AS jsonb), '$[0 to {_DRIFT_EXAMPLES - 1}]'))
            WHERE id = :id""",
        id=change_id,
        count=len(skus),
        skus=json_list(skus[:_DRIFT_EXAMPLES]),
    )


def fail(change_id: str, error: Error) -> list[EndedChange]:
    """Mark a change as failed, and return it in a list. The list is empty if the change had already ended."""
    sql = """UPDATE pricing_changes SET error = :error, ended_at = clock_timestamp()
             WHERE id = :id AND ended_at IS NULL RETURNING *"""
    return db.records(EndedChange, sql, id=change_id, error=error.model_dump())


def complete_calculated() -> list[EndedChange]:
    """End the changes that have been applied and have no batch left."""
    return db.records(
        EndedChange,
        """UPDATE pricing_changes SET ended_at = clock_timestamp() WHERE id = ANY(ARRAY(
               SELECT id FROM pricing_changes c WHERE ended_at IS NULL AND stage = 'calculating'
               AND NOT EXISTS (SELECT FROM pricing_batches WHERE change_id = c.id) ORDER BY id FOR NO KEY UPDATE))
           RETURNING id, kind, status, error, metadata""",
    )


def remove_ended(days: int) -> int:
    """Delete changes that ended over `days` ago. An import stays as long as its job, which may be retried."""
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
            db.run(f"DELETE FROM pricing_changes WHERE {in_list('id', 'ids')}", ids=json_list(expired))
    return len(expired or ())


def recalibrated_longer_ago_than(hours: int) -> bool:
    return bool(db.value(f"SELECT {_RECALIBRATED_AT} < now() - make_interval(hours => :hours)", hours=hours))


def next_recalibration(hours: int) -> datetime | None:
    """None before the first change."""
    due_at: datetime | None = db.value(f"SELECT {_RECALIBRATED_AT} + make_interval(hours => :hours)", hours=hours)
    return due_at


def has_work() -> bool:
    sql = """SELECT EXISTS (SELECT FROM pricing_changes WHERE ended_at IS NULL AND stage <> 'reading')
                 OR EXISTS (SELECT FROM pricing_batches)"""
    return bool(db.value(sql))
