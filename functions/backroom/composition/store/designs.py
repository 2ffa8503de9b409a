"""The SQL of shoppers' saved designs, and of the frozen versions of templates that they were made from."""

from collections.abc import Collection
from datetime import datetime

from backroom.backbone import limits
from backroom.backbone.models import JsonObject, Model
from backroom.backbone.stores import database as db
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance

_IS_CURRENT = """(EXISTS (SELECT FROM templates WHERE templates.id = template AND updated_at = template_updated_at)
                  AND coalesce(stale_at > now(), true))"""
_IS_UNUSED = f"NOT {_IS_CURRENT} AND NOT EXISTS (SELECT FROM designs WHERE version = template_versions.id)"
_IS_DRAFT = "(draft.series = design.series OR draft.photos && design.photos)"
_VERSIONS = f"SELECT id, template, design, {_IS_CURRENT} AS is_current FROM template_versions"


class VersionRow(Model):
    id: str
    template: str
    design: TemplateDesign
    is_current: bool


class DesignRow(Model):
    id: str
    version: str
    key_id: str
    series: str | None
    instance: Instance
    expires_at: datetime


def add_version(
    version: VersionRow, template_updated_at: datetime, pictures: JsonObject, stale_at: datetime | None
) -> None:
    db.run(
        """INSERT INTO template_versions (id, template, template_updated_at, design, pictures, stale_at)
           VALUES (:id, :template, :updated_at, :design, :pictures, :stale_at)""",
        id=version.id,
        template=version.template,
        updated_at=template_updated_at,
        design=version.design.model_dump(),
        pictures=pictures,
        stale_at=stale_at,
    )


def find_version(version_id: str) -> VersionRow | None:
    return db.record(VersionRow, f"{_VERSIONS} WHERE id = :id", id=version_id)


def current_version(template_id: str) -> VersionRow | None:
    return db.record(VersionRow, f"{_VERSIONS} WHERE template = :id AND {_IS_CURRENT} LIMIT 1", id=template_id)


def pictures_of(version_id: str) -> JsonObject | None:
    pictures: JsonObject | None = db.value("SELECT pictures FROM template_versions WHERE id = :id", id=version_id)
    return pictures


def delete_unused_versions(limit: int) -> list[str]:
    """Delete outdated versions that no design uses, and return their ids. Call it in a transaction."""
    sql = f"SELECT id FROM template_versions WHERE {_IS_UNUSED} LIMIT :limit FOR UPDATE SKIP LOCKED"
    # Check again: a design may have been saved just before its version was locked.
    ids = db.column(sql, limit=limit)
    return db.column(f"DELETE FROM template_versions WHERE id = ANY(:ids) AND {_IS_UNUSED} RETURNING id", ids=ids)


def add(
    design_id: str, version_id: str, key_id: str, series: str | None, instance: Instance, photos: Collection[str]
) -> DesignRow | None:
    """Returns None if the version is gone. A design ends with its oldest photo, so that no photo is kept for ever."""
    return db.record(
        DesignRow,
        """INSERT INTO designs (id, version, key_id, series, instance, photos, expires_at)
           SELECT :id, id, :key, :series, :instance, :photos, least(
               now() + make_interval(days => :days),
               (SELECT min(created_at) FROM files WHERE id = ANY(:photos)) + make_interval(days => :photo_days)
           ) FROM template_versions WHERE id = :version FOR KEY SHARE RETURNING *""",
        id=design_id,
        version=version_id,
        key=key_id,
        series=series,
        instance=instance.model_dump(),
        photos=list(photos),
        days=limits.DESIGN_DAYS,
        photo_days=limits.DESIGN_PHOTO_DAYS,
    )


def find(design_id: str) -> DesignRow | None:
    return db.record(DesignRow, "SELECT * FROM designs WHERE id = :id AND expires_at > now()", id=design_id)


def mark_ordered(design_ids: Collection[str], submission_id: str) -> set[str]:
    """Have these designs deleted together with the submission. Returns their photos."""
    sql = """UPDATE designs SET submission_id = submission.id
             FROM (SELECT id FROM submissions WHERE id = :submission FOR KEY SHARE) submission
             WHERE designs.id IN (SELECT id FROM designs WHERE id = ANY(:ids) FOR UPDATE SKIP LOCKED)
             RETURNING photos"""
    return {photo for photos in db.column(sql, ids=list(design_ids), submission=submission_id) for photo in photos}


def delete_with_drafts(design_id: str) -> list[list[str]]:
    """Delete a design, and all that share its series or a photo. Returns the photos of each."""
    sql = f"""DELETE FROM designs draft USING designs design
              WHERE design.id = :id AND (draft.id = design.id OR {_IS_DRAFT}) RETURNING draft.photos"""
    return db.column(sql, id=design_id)


def delete_drafts_of_submission(submission_id: str) -> list[list[str]]:
    """Returns the photos of each. A design that was saved after the order may be in a new basket, so it stays."""
    sql = f"""DELETE FROM designs draft USING designs design, submissions
              WHERE submissions.id = :id AND design.submission_id = :id AND {_IS_DRAFT}
                AND draft.submission_id IS NULL AND draft.created_at <= submissions.created_at
              RETURNING draft.photos"""
    return db.column(sql, id=submission_id)


def delete_expired(limit: int) -> list[list[str]]:
    """Returns the photos of each deleted design."""
    sql = """DELETE FROM designs WHERE id IN (
                 SELECT id FROM designs WHERE expires_at <= now() LIMIT :limit FOR UPDATE SKIP LOCKED
             ) RETURNING photos"""
    return db.column(sql, limit=limit)


def in_no_design(photos: Collection[str]) -> list[str]:
    sql = """SELECT photo FROM unnest(CAST(:photos AS text[])) photo
             WHERE NOT EXISTS (SELECT FROM designs WHERE photos @> ARRAY[photo])"""
    return db.column(sql, photos=list(photos))
