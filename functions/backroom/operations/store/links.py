"""The table `links`. Only the hash of a link's token is stored."""

from dataclasses import dataclass
from datetime import datetime

from backroom.backbone.stores import database as db


@dataclass(frozen=True)
class LinkRow:
    id: str
    position: int
    expires_at: datetime


def add(link_id: str, token_hash: str, file_id: str, seconds: int) -> None:
    db.run(
        """INSERT INTO links (id, hash, file_id, expires_at)
           VALUES (:id, :hash, :file, now() + make_interval(secs => :seconds))""",
        id=link_id,
        hash=token_hash,
        file=file_id,
        seconds=seconds,
    )


def get(link_id: str) -> LinkRow | None:
    return db.record(LinkRow, "SELECT * FROM links WHERE id = :id", id=link_id)


def unexpired(file_id: str, after: int, limit: int) -> list[LinkRow]:
    return db.records(
        LinkRow,
        """SELECT * FROM links WHERE file_id = :file AND expires_at > now() AND position > :after
           ORDER BY position LIMIT :limit""",
        file=file_id,
        after=after,
        limit=limit,
    )


def file_id_of(token_hash: str) -> str | None:
    """The id of the file that this token links to. None if there is no such link, or it has expired."""
    file_id: str | None = db.value(
        "SELECT file_id FROM links WHERE hash = :hash AND expires_at > now()", hash=token_hash
    )
    return file_id


def delete(link_id: str, file_id: str) -> bool:
    """Delete the link. Returns False if the file has no such link."""
    return bool(
        db.value("DELETE FROM links WHERE id = :id AND file_id = :file RETURNING true", id=link_id, file=file_id)
    )


def delete_expired() -> None:
    db.run("DELETE FROM links WHERE expires_at < now()")
