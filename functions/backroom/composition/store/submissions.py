"""The SQL of templates and submissions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from backroom.backbone.stores import database as db
from backroom.composition.models import ReviewRecord


def save_template(template_id: str, design: dict[str, Any]) -> datetime:
    saved_at: datetime = db.value(
        """INSERT INTO templates (id, design) VALUES (:id, :design)
           ON CONFLICT (id) DO UPDATE SET design = excluded.design, updated_at = now() RETURNING updated_at""",
        id=template_id,
        design=design,
    )
    return saved_at


def template(template_id: str, *, lock: bool = False) -> db.Row | None:
    """With `lock`, it cannot be deleted until the transaction ends."""
    return db.row(f"SELECT * FROM templates WHERE id = :id {'FOR KEY SHARE' if lock else ''}", id=template_id)


def templates(after: str, most: int) -> Sequence[db.Row]:
    """Only their ids, since 200 designs may not fit in memory."""
    return db.rows("SELECT id FROM templates WHERE id > :after ORDER BY id LIMIT :most", after=after, most=most)


def delete_template(template_id: str) -> bool:
    return bool(db.value("DELETE FROM templates WHERE id = :id RETURNING true", id=template_id))


def add_submission(
    submission_id: str, order_no: str | None, metadata: dict[str, Any], items: int, *, trial: bool
) -> None:
    sql = """INSERT INTO submissions (id, order_no, metadata, items, trial)
             VALUES (:id, :order_no, :metadata, :items, :trial)"""
    db.run(sql, id=submission_id, order_no=order_no, metadata=metadata, items=items, trial=trial)


def submission(submission_id: str, *, lock: bool = False) -> db.Row | None:
    return db.row(f"SELECT * FROM submissions WHERE id = :id {'FOR UPDATE' if lock else ''}", id=submission_id)


def newest_submissions(
    order_no: str | None, review: str | None, trial: bool | None, before: int, most: int
) -> Sequence[db.Row]:
    return db.rows(
        f"""SELECT * FROM submissions WHERE position < :before {"AND order_no = :order_no" if order_no else ""}
            {"AND review = :review" if review else ""} {"" if trial is None else "AND trial = :trial"}
            ORDER BY position DESC LIMIT :most""",
        order_no=order_no,
        review=review,
        trial=trial,
        before=before or 2**63 - 1,
        most=most,
    )


def note_announced(submission_id: str, status: str | None) -> None:
    db.run("UPDATE submissions SET announced = :status WHERE id = :id", id=submission_id, status=status)


def note_review(submission_id: str, review: str, reason: str | None, reviewer: str | None) -> None:
    db.run(
        """WITH submission AS (
               UPDATE submissions SET review = :review, reason = :reason, was_rejected = was_rejected OR :rejected
               WHERE id = :id RETURNING id, revision, review, reason
           )
           INSERT INTO reviews (submission_id, revision, review, reason, reviewer)
           SELECT *, :reviewer FROM submission""",
        id=submission_id,
        review=review,
        reason=reason,
        reviewer=reviewer,
        rejected=review == "rejected",
    )


def reviews(submission_id: str) -> list[ReviewRecord]:
    sql = "SELECT * FROM reviews WHERE submission_id = :id ORDER BY position"
    return [ReviewRecord.model_validate(row._asdict(), extra="ignore") for row in db.rows(sql, id=submission_id)]


def raise_revision(submission_id: str) -> db.Row | None:
    return db.row("UPDATE submissions SET revision = revision + 1 WHERE id = :id RETURNING *", id=submission_id)


def revise(submission_id: str) -> None:
    sql = (
        "UPDATE submissions SET revision = revision + 1, announced = NULL, review = NULL, reason = NULL WHERE id = :id"
    )
    db.run(sql, id=submission_id)


def picture_times() -> dict[str, int]:
    """The 95th percentile of each stage, over the last day's latest items."""
    return db.pairs(
        """SELECT stage, percentile_disc(0.95) WITHIN GROUP (ORDER BY CAST(image->>(stage || '_ms') AS int))
           FROM (SELECT result FROM jobs WHERE kind = 'composition' AND ended_at > now() - interval '1 day'
                 ORDER BY ended_at DESC LIMIT 500) latest,
                jsonb_array_elements(result->'images') image, unnest(ARRAY['render', 'upload', 'total']) stage
           GROUP BY stage"""
    )


def delete_submission(submission_id: str) -> None:
    db.run("DELETE FROM submissions WHERE id = :id", id=submission_id)
