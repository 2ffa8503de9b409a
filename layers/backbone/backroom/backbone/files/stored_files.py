"""Files: what users upload, and what jobs produce. A row names an object and says who may read it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.files import trash
from backroom.backbone.http.keys import Key
from backroom.backbone.models import File
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects


@dataclass(frozen=True)
class StoredFile:
    id: str
    name: str
    size: int
    object_key: str
    media_type: str = "application/octet-stream"
    owner: str | None = None  # an upload's key
    job_id: str | None = None  # a result's job
    scope: str | None = None  # and that job's pipeline, or the one that may use a visitor's upload
    arrived: bool = True

    def show(self) -> File:
        url = objects.download_url(self.object_key, self.media_type, self.name)
        return File(id=self.id, name=self.name, size=self.size, url=url)


_COLUMNS = "id, name, size, object_key, media_type, owner, job_id, scope, arrived"
_PICTURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|BM....\0{4}|II[*+]\0|MM\0[*+]|RIFF....WEBP|....ftyp(he[iv][cmsx]|m[is]f1|avi[fs])",
    re.DOTALL,
)


def upload_key(file_id: str) -> str:
    return f"uploads/{file_id}"


def add(file: StoredFile) -> None:
    db.run(
        f"""INSERT INTO files ({_COLUMNS})
            VALUES (:id, :name, :size, :object_key, :media_type, :owner, :job_id, :scope, :arrived)""",
        **asdict(file),
    )


def find(file_ids: Collection[str]) -> dict[str, StoredFile]:
    if not file_ids:
        return {}
    found = db.rows(f"SELECT {_COLUMNS} FROM files WHERE id = ANY(:ids)", ids=list(file_ids))
    return {file.id: StoredFile(*file) for file in found}


def with_files(result: dict[str, Any]) -> dict[str, Any]:
    """A job's result with each of its `files` that is still there in the place of its id."""
    kept = find(result["files"])
    return result | {"files": [kept[file_id].show() for file_id in result["files"] if file_id in kept]}


def get(file_id: str, key: Key) -> StoredFile:
    """A result needs its pipeline's scope; an upload, the key that sent it."""
    file = find([file_id]).get(file_id)
    if file is None:
        raise not_found("file", file_id)
    if file.owner != key.id:
        key.require(file.scope or "admin")
    return file


def require_arrival(file: StoredFile) -> None:
    if not (file.arrived or confirm_arrival(file)):
        raise Problem(409, "upload_incomplete", f'the bytes of "{file.name}" have not been PUT to its upload URL')


def confirm_arrival(file: StoredFile) -> bool:
    size = objects.size(file.object_key)
    if size is None:
        return False
    if file.scope:
        require_picture(file.name, objects.first_bytes(file.object_key, 32) if size else b"")
    mark_arrived(file.id)
    return True


def require_picture(name: str, content: bytes) -> None:
    """For a visitor's upload. Only its signature is checked here; the renderer reads the rest."""
    if not _PICTURE.match(content):
        detail = f'"{name}" is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP picture; upload one of those'
        raise Problem(422, "unsupported_type", detail)


def mark_arrived(file_id: str) -> None:
    db.run("UPDATE files SET arrived = true WHERE id = :id", id=file_id)


def lock(file_ids: Collection[str]) -> None:
    """Keep these files from being deleted until the transaction ends, or refuse if one already is."""
    sql = "SELECT id FROM files WHERE id = ANY(:ids) ORDER BY id FOR KEY SHARE"
    if file_ids and (gone := set(file_ids) - set(db.column(sql, ids=list(file_ids)))):
        raise Problem(422, "unknown_source", f"the file {min(gone)} has been deleted; upload it again")


def lock_of_jobs(job_ids: Sequence[str], others: Collection[str]) -> None:
    """Lock for deletion what these jobs made and use, and `others`. One statement keeps them in the lock order."""
    db.run(
        """SELECT FROM files WHERE id = ANY(ARRAY(
               SELECT id FROM files WHERE job_id = ANY(:jobs)
               UNION SELECT file_id FROM file_uses WHERE holder = ANY(:jobs)
               UNION SELECT unnest(CAST(:others AS text[]))
           )) ORDER BY id FOR UPDATE""",
        jobs=list(job_ids),
        others=list(others),
    )


def require_results_unused(job_ids: Sequence[str]) -> None:
    """By anything but these jobs themselves."""
    _require_unused("files.job_id = ANY(:jobs) AND holder <> ALL(:jobs)", jobs=list(job_ids))


def _require_unused(condition: str, **values: object) -> None:
    if use := db.row(
        f"""SELECT holder, files.name FROM files JOIN file_uses ON file_id = files.id LEFT JOIN jobs ON jobs.id = holder
            WHERE {condition} AND needed AND jobs.ended_at IS NULL LIMIT 1""",
        **values,
    ):
        raise Problem(409, "file_in_use", f'{use.holder} still needs "{use.name}"; delete that first')


def hold(holder: str, file_ids: Collection[str]) -> None:
    """Record that a job or a template uses these files, in place of those it used before."""
    lock(file_ids)
    # Those it used before may now be deleted, and otherwise go when it does.
    db.run("UPDATE file_uses SET needed = false WHERE holder = :holder", holder=holder)
    db.run(
        """INSERT INTO file_uses SELECT id, :holder, true FROM files WHERE id = ANY(:ids)
           ON CONFLICT (file_id, holder) DO UPDATE SET needed = true""",
        holder=holder,
        ids=list(file_ids),
    )


def release(holders: Sequence[str]) -> list[str]:
    """Erase the uploads that only these holders used. Returns their keys, which are now in the trash."""
    # Locked first: otherwise two holders that leave at once would each keep the file for the other.
    used = db.column(
        """SELECT id FROM files WHERE id IN (SELECT file_id FROM file_uses WHERE holder = ANY(:holders))
           ORDER BY id FOR UPDATE""",
        holders=list(holders),
    )
    db.run("DELETE FROM file_uses WHERE holder = ANY(:holders)", holders=list(holders))
    unused = db.column(
        """DELETE FROM files WHERE id = ANY(:used) AND job_id IS NULL
           AND NOT EXISTS (SELECT FROM file_uses WHERE file_id = files.id)
           AND NOT EXISTS (SELECT FROM links WHERE file_id = files.id AND expires_at > now()) RETURNING object_key""",
        used=used,
    )
    trash.add(unused)
    return unused


def erase(file: StoredFile) -> None:
    with db.transaction():
        db.run("SELECT FROM files WHERE id = :id FOR UPDATE", id=file.id)
        _require_unused("files.id = :id", id=file.id)
        db.run("DELETE FROM files WHERE id = :id", id=file.id)
        trash.add([file.object_key])
    trash.purge([file.object_key])
