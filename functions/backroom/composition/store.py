"""The SQL of templates and submissions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from backroom.backbone import database as db


def save_template(template_id: str, design: dict[str, Any]) -> datetime:
    saved_at: datetime = db.value(
        """INSERT INTO templates (id, design) VALUES (:id, :design)
           ON CONFLICT (id) DO UPDATE SET design = excluded.design, updated_at = now() RETURNING updated_at""",
        id=template_id,
        design=design,
    )
    return saved_at


def template(template_id: str) -> db.Row | None:

    return db.row("SELECT * FROM templates WHERE id = :id", id=template_id)


def templates(after: str, most: int) -> Sequence[db.Row]:
    return db.rows("SELECT * FROM templates WHERE id > :after ORDER BY id LIMIT :most", after=after, most=most)


def delete_template(template_id: str) -> bool:
    return bool(db.value("DELETE FROM templates WHERE id = :id RETURNING true", id=template_id))


def add_submission(submission_id: str, order_no: str | None, metadata: dict[str, Any]) -> None:
    sql = "INSERT INTO submissions (id, order_no, metadata) VALUES (:id, :order_no, :metadata)"
    db.run(sql, id=submission_id, order_no=order_no, metadata=metadata)


def submission(submission_id: str, *, lock: bool = False) -> db.Row | None:
    return db.row(f"SELECT * FROM submissions WHERE id = :id {'FOR UPDATE' if lock else ''}", id=submission_id)


def newest_submissions(order_no: str | None, before: int, most: int) -> Sequence[db.Row]:
    return db.rows(
        f"""SELECT * FROM submissions WHERE position < :before {"AND order_no = :order_no" if order_no else ""}
            ORDER BY position DESC LIMIT :most""",
        order_no=order_no,
        before=before or 2**63 - 1,
        most=most,
    )


def note_announced(submission_id: str, status: str | None) -> None:
    db.run("UPDATE submissions SET announced = :status WHERE id = :id", id=submission_id, status=status)


def delete_submission(submission_id: str) -> None:
    db.run("DELETE FROM submissions WHERE id = :id", id=submission_id)
