"""Deleting from S3 so that a crash or a late writer leaves nothing behind.

A transaction notes a prefix. It is purged at once, and by the sweep again when no worker and no upload URL
can still write there. A purge spares the objects that a file's row names.
"""

from collections.abc import Iterable

from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects

_SETTLED = "20 minutes"
# Whoever holds this advisory lock finds every object that a later snapshot of the database names.
BACKUP_LOCK = int.from_bytes(b"backup")


def add(prefixes: Iterable[str]) -> None:
    db.run(
        """INSERT INTO trash (prefix) SELECT DISTINCT unnest(CAST(:prefixes AS text[]))
           ON CONFLICT (prefix) DO UPDATE SET added_at = now(), purged = false""",
        prefixes=list(prefixes),
    )


def add_for_later(prefix: str) -> None:
    """For what is handed out by a signed URL, and goes once that has expired."""
    db.run("INSERT INTO trash (prefix, purged) VALUES (:prefix, true)", prefix=prefix)


def contains(prefix: str) -> bool:
    return bool(db.value("SELECT true FROM trash WHERE prefix = :prefix", prefix=prefix))


def purge(prefixes: Iterable[str]) -> bool:
    """Call it after the transaction that added them has committed. During a backup it leaves them to the sweep."""
    for prefix in prefixes:
        if found := list(objects.keys(prefix)):
            kept = set(db.column("SELECT object_key FROM files WHERE object_key = ANY(:keys)", keys=found))
            if not db.value("SELECT pg_try_advisory_xact_lock_shared(:lock)", lock=BACKUP_LOCK):
                return False
            objects.delete([key for key in found if key not in kept])
        db.run("UPDATE trash SET purged = true WHERE prefix = :prefix", prefix=prefix)
    return True


def empty(most: int = 500) -> int:
    due = db.rows(
        """SELECT prefix, added_at < now() - CAST(:settled AS interval) AS settled FROM trash
           WHERE NOT purged OR added_at < now() - CAST(:settled AS interval) ORDER BY purged, added_at LIMIT :most""",
        settled=_SETTLED,
        most=most,
    )
    if not purge(entry.prefix for entry in due):
        return 0
    db.run("DELETE FROM trash WHERE prefix = ANY(:done)", done=[entry.prefix for entry in due if entry.settled])
    return len(due)
