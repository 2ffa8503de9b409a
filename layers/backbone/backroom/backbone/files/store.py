"""The SQL of files, their uses, the trash and slow hosts.

A "holder" is something that uses a file, such as a job or a template. The table `file_uses` links the two.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from backroom.backbone.models import File
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects

# A backup holds this advisory lock while it copies objects, and nothing is purged from the bucket meanwhile.
BACKUP_LOCK = int.from_bytes(b"backup")
_UNUSED = """NOT EXISTS (SELECT FROM file_uses WHERE file_id = files.id)
             AND NOT EXISTS (SELECT FROM links WHERE file_id = files.id)"""


@dataclass(frozen=True)
class StoredFile:
    """A row of `files`. An upload has an `owner`, a job's result has a `job_id`, and a group's ZIP file has neither."""

    id: str
    name: str
    size: int
    object_key: str
    media_type: str = "application/octet-stream"
    owner: str | None = None  # the id of the key that uploaded it
    job_id: str | None = None
    scope: str | None = None  # API keys with this scope may use the file. Of uploads, only visitors' have one
    arrived: bool = True  # False until an upload's bytes have been seen in the bucket

    def show(self) -> File:
        url = objects.download_url(self.object_key, self.media_type, self.name)
        return File(id=self.id, name=self.name, size=self.size, url=url)


@dataclass(frozen=True)
class UploadRow:
    id: str
    position: int
    name: str
    size: int
    key_id: str
    by_visitor: bool
    arrived: bool
    in_use: bool
    created_at: datetime


@dataclass(frozen=True)
class FileUse:
    holder: str  # a job's id, or a description such as 'the template "mug"'
    file_name: str


def add(file: StoredFile) -> None:
    db.run(
        db.Prepared(
            """INSERT INTO files (id, name, size, object_key, media_type, owner, job_id, scope, arrived)
               VALUES (:id, :name, :size, :object_key, :media_type, :owner, :job_id, :scope, :arrived)"""
        ),
        **asdict(file),
    )


def find(file_ids: Collection[str]) -> list[StoredFile]:
    return db.records(StoredFile, db.Prepared("SELECT * FROM files WHERE id = ANY(:ids)"), ids=list(file_ids))


def mark_arrived(file_id: str) -> None:
    db.run(db.Prepared("UPDATE files SET arrived = true WHERE id = :id"), id=file_id)


def delete(file_id: str) -> None:
    db.run("DELETE FROM files WHERE id = :id", id=file_id)


def keys_in_use(object_keys: Sequence[str]) -> set[str]:
    return set(db.column("SELECT object_key FROM files WHERE object_key = ANY(:keys)", keys=list(object_keys)))


def lock_against_deletion(file_ids: Collection[str]) -> set[str]:
    """Keep these files from being deleted until the transaction ends. Returns the ids that exist."""
    return set(
        db.column(
            db.Prepared("SELECT id FROM files WHERE id = ANY(:ids) ORDER BY id FOR KEY SHARE"), ids=list(file_ids)
        )
    )


def lock_for_deletion(file_ids: Collection[str], of_jobs: Sequence[str] = ()) -> None:
    """Lock these files, and those that these jobs made or use. One statement locks all by id, to avoid deadlocks."""
    db.run(
        """SELECT FROM files WHERE id = ANY(ARRAY(
               SELECT id FROM files WHERE job_id = ANY(:jobs)
               UNION SELECT file_id FROM file_uses WHERE holder = ANY(:jobs)
               UNION SELECT unnest(CAST(:ids AS text[]))
           )) ORDER BY id FOR UPDATE""",
        jobs=list(of_jobs),
        ids=list(file_ids),
    )


def use_of_file(file_id: str) -> FileUse | None:
    return _first_use("files.id = :id", id=file_id)


def use_of_results(job_ids: Sequence[str]) -> FileUse | None:
    """A use of one of these jobs' results by some other holder, or None."""
    return _first_use("files.job_id = ANY(:jobs) AND holder <> ALL(:jobs)", jobs=list(job_ids))


def _first_use(condition: str, **values: object) -> FileUse | None:
    """One use of a matching file that is still needed, or None. Uses by jobs that have ended do not count."""
    return db.record(
        FileUse,
        f"""SELECT holder, files.name AS file_name FROM files JOIN file_uses ON file_id = files.id
            LEFT JOIN jobs ON jobs.id = holder WHERE {condition} AND needed AND jobs.ended_at IS NULL LIMIT 1""",
        **values,
    )


def replace_uses(holder: str, file_ids: Collection[str]) -> None:
    # Earlier uses are marked as not needed but kept, so that their files are still deleted together with the holder.
    db.run("UPDATE file_uses SET needed = false WHERE holder = :holder", holder=holder)
    db.run(
        """INSERT INTO file_uses SELECT id, :holder, true FROM files WHERE id = ANY(:ids)
           ON CONFLICT (file_id, holder) DO UPDATE SET needed = true""",
        holder=holder,
        ids=list(file_ids),
    )


def delete_uses(holders: Sequence[str]) -> list[str]:
    """Delete these holders' uses, and the uploads that nothing else uses. Returns those uploads' object keys."""
    # Lock the files first. Otherwise, if two holders of a file were deleted at once, each would keep it for the other.
    used = db.column(
        """SELECT id FROM files WHERE id IN (SELECT file_id FROM file_uses WHERE holder = ANY(:holders))
           ORDER BY id FOR UPDATE""",
        holders=list(holders),
    )
    db.run("DELETE FROM file_uses WHERE holder = ANY(:holders)", holders=list(holders))
    return db.column(
        """DELETE FROM files WHERE id = ANY(:used) AND job_id IS NULL
           AND NOT EXISTS (SELECT FROM file_uses WHERE file_id = files.id)
           AND NOT EXISTS (SELECT FROM links WHERE file_id = files.id AND expires_at > now()) RETURNING object_key""",
        used=used,
    )


def newest_uploads(key_id: str | None, before: int, limit: int) -> list[UploadRow]:
    return db.records(
        UploadRow,
        f"""SELECT *, owner AS key_id, scope IS NOT NULL AS by_visitor, NOT ({_UNUSED}) AS in_use
            FROM files WHERE owner {"= :key" if key_id else "IS NOT NULL"} AND position < :before
            ORDER BY position DESC LIMIT :limit""",
        key=key_id,
        before=before or db.MAX_POSITION,
        limit=limit,
    )


def unconfirmed_uploads(limit: int) -> dict[str, bool]:
    """Uploads whose bytes have not been seen yet, as a map from the id to whether the upload is overdue.

    A visitor's upload is listed at once, and is overdue after an hour. Any other is listed only when overdue, after a
    day.
    """
    return db.pairs(
        """SELECT id, created_at < now() - CAST(CASE WHEN scope IS NULL THEN '1 day' ELSE '1 hour' END AS interval)
           FROM files WHERE NOT arrived AND (scope IS NOT NULL OR created_at < now() - interval '1 day')
           ORDER BY random() LIMIT :limit""",
        limit=limit,
    )


def delete_unconfirmed_uploads(file_ids: Sequence[str]) -> list[str]:
    return _delete_unused_uploads("id = ANY(:ids) AND NOT arrived", None, ids=list(file_ids))


def delete_unused_uploads_of(key_id: str) -> list[str]:
    return _delete_unused_uploads("owner = :key", None, key=key_id)


def delete_unordered_visitor_uploads(limit: int) -> list[str]:
    return _delete_unused_uploads("scope IS NOT NULL AND created_at < now() - interval '30 days'", limit)


def _delete_unused_uploads(condition: str, limit: int | None, **values: object) -> list[str]:
    """Delete the unused uploads that match, and return their object keys. Call it in a transaction."""
    locked = db.column(
        f"""SELECT id FROM files WHERE owner IS NOT NULL AND {condition} AND {_UNUSED}
            LIMIT :limit FOR UPDATE SKIP LOCKED""",
        limit=limit,
        **values,
    )
    # Check again that they are unused: an order may have started to use one just before it was locked.
    return db.column(f"DELETE FROM files WHERE id = ANY(:ids) AND {_UNUSED} RETURNING object_key", ids=locked)


def add_to_trash(prefixes: Iterable[str], *, purged: bool = False) -> None:
    """With `purged`, only the final purge is still due."""
    db.run(
        """INSERT INTO trash (prefix, purged)
           SELECT DISTINCT unnest(CAST(:prefixes AS text[])), CAST(:purged AS boolean)
           ON CONFLICT (prefix) DO UPDATE SET added_at = now(), purged = excluded.purged""",
        prefixes=list(prefixes),
        purged=purged,
    )


def is_in_trash(prefix: str) -> bool:
    return bool(db.value("SELECT true FROM trash WHERE prefix = :prefix", prefix=prefix))


def mark_purged(prefix: str) -> None:
    db.run("UPDATE trash SET purged = true WHERE prefix = :prefix", prefix=prefix)


def trash_to_purge(final_after_minutes: int, limit: int) -> dict[str, bool]:
    """The prefixes that are due for a purge, as a map from the prefix to whether this purge is its last."""
    return db.pairs(
        """SELECT prefix, added_at < now() - make_interval(mins => :minutes) FROM trash
           WHERE NOT purged OR added_at < now() - make_interval(mins => :minutes)
           ORDER BY purged, added_at LIMIT :limit""",
        minutes=final_after_minutes,
        limit=limit,
    )


def remove_from_trash(prefixes: Sequence[str]) -> None:
    db.run("DELETE FROM trash WHERE prefix = ANY(:prefixes)", prefixes=list(prefixes))


def is_backup_running() -> bool:
    return not db.value("SELECT pg_try_advisory_xact_lock_shared(:lock)", lock=BACKUP_LOCK)


def jobs_waiting_for(host: str, limit: int) -> int:
    """How many unfinished jobs have found this host slow. The count stops at `limit`."""
    sql = "SELECT true FROM jobs WHERE slow_host = :host AND ended_at IS NULL LIMIT :limit"
    return len(db.rows(sql, host=host, limit=limit))
