"""Uploads: what anonymous visitors may send with a publishable key, and listing and cleaning them all."""

import time
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from backroom.backbone import limits
from backroom.backbone.errors import Problem
from backroom.backbone.files import stored_files, trash
from backroom.backbone.http import rate_limits
from backroom.backbone.models import Model
from backroom.backbone.settings import Section
from backroom.backbone.stores import database as db

_DAY_SECONDS = 24 * 3600
_LEAST_KILOBYTES = 256  # an upload counts as at least this, so that the quota also bounds their number
_UNUSED = """NOT EXISTS (SELECT FROM file_uses WHERE file_id = files.id)
             AND NOT EXISTS (SELECT FROM links WHERE file_id = files.id)"""


class UploadSettings(Section):
    section = "uploads"

    visitor_mb_per_day: int = Field(
        default=500, ge=0, le=1_000_000, description="What one visitor may upload with a publishable key"
    )
    total_mb_per_day: int = Field(
        default=10_000, ge=0, le=1_000_000, description="What all the visitors of one publishable key may upload"
    )


class StoredUpload(Model):
    id: str
    name: str
    size: int
    key_id: str = Field(description="The key that sent it")
    by_visitor: bool = Field(description="That key is a publishable one")
    arrived: bool = Field(description="False until its bytes have been seen")
    in_use: bool = Field(description="A job, a template or a link uses it")
    created_at: datetime


def charge_visitor(key_id: str, client: str, size: int) -> None:
    """Call it in the transaction that reserves the file, so that a refused upload costs nothing."""
    settings, kilobytes = UploadSettings.current(), max(_LEAST_KILOBYTES, size // 1024)
    quotas = [
        (f"uploads {key_id} {client}", settings.visitor_mb_per_day, "one visitor"),
        (f"uploads {key_id}", settings.total_mb_per_day, "all visitors together"),
    ]
    for name, megabytes, who in quotas:
        if rate_limits.add(name, kilobytes, _DAY_SECONDS) * 1024 > megabytes * limits.MB:
            wait = {"Retry-After": str(_DAY_SECONDS - int(time.time()) % _DAY_SECONDS)}
            raise Problem(429, "upload_quota", f"{who} may upload {megabytes} MB a day; try again tomorrow", wait)


def newest(key_id: str | None, before: int, most: int) -> Sequence[db.Row]:
    return db.rows(
        f"""SELECT id, position, name, size, owner AS key_id, scope IS NOT NULL AS by_visitor, arrived, created_at,
                   NOT ({_UNUSED}) AS in_use
            FROM files WHERE owner {"= :key" if key_id else "IS NOT NULL"} AND position < :before
            ORDER BY position DESC LIMIT :most""",
        key=key_id,
        before=before or 2**63 - 1,
        most=most,
    )


def erase_unused(key_id: str) -> int:
    """Delete the key's uploads that nothing uses. The sweep purges the objects that are not purged at once."""
    erased = _delete_unused("owner = :key", most=None, key=key_id)
    trash.purge(erased[:200])
    return len(erased)


def drop_abandoned() -> int:
    """Forget the uploads whose bytes never came, and visitors' that are no pictures or led to no order."""
    doomed = []
    awaited = db.rows(
        """SELECT id, created_at < now() - CAST(CASE WHEN scope IS NULL THEN '1 day' ELSE '1 hour' END AS interval)
           FROM files WHERE NOT arrived AND (scope IS NOT NULL OR created_at < now() - interval '1 day')
           ORDER BY random() LIMIT 500"""
    )
    found = stored_files.find([file_id for file_id, _ in awaited])
    for file_id, is_overdue in awaited:
        try:
            if file_id in found and not stored_files.confirm_arrival(found[file_id]) and is_overdue:
                doomed.append(file_id)
        except Problem:
            doomed.append(file_id)
    dropped = _delete_unused("id = ANY(:ids) AND NOT arrived", most=None, ids=doomed) if doomed else []
    unordered = _delete_unused("scope IS NOT NULL AND created_at < now() - interval '30 days'", most=500)
    return len(dropped) + len(unordered)


def _delete_unused(where: str, most: int | None, **values: object) -> list[str]:
    with db.transaction():
        # Locked first, and looked at again: an order may have taken one since this statement began.
        locked = db.column(
            f"""SELECT id FROM files WHERE owner IS NOT NULL AND {where} AND {_UNUSED}
                LIMIT :most FOR UPDATE SKIP LOCKED""",
            most=most,
            **values,
        )
        keys = db.column(f"DELETE FROM files WHERE id = ANY(:ids) AND {_UNUSED} RETURNING object_key", ids=locked)
        trash.add(keys)
    return keys
