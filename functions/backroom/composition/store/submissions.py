"""The SQL of submissions and their reviews. A submission's items are the jobs that have its id as `group_id`."""

from dataclasses import asdict, dataclass
from datetime import datetime

from backroom.backbone.models import JsonObject, Status
from backroom.backbone.stores import database as db
from backroom.backbone.stores import search
from backroom.composition.models.results import Review, ReviewRecord


@dataclass(frozen=True)
class SubmissionRow:
    id: str
    position: int
    order_no: str | None
    metadata: JsonObject
    trial: bool
    items: int  # how many were ordered, including those that have been deleted since
    announced: Status | None  # the final status for which an event has been sent
    review: Review | None
    reason: str | None
    was_rejected: bool  # whether any revision, this or an earlier one, was rejected
    held: bool  # it was recomposed with `hold`, and no reviewer has decided since
    revision: int
    created_at: datetime


@dataclass(frozen=True)
class Filter:
    order_no: str | None
    name_part: str
    status: Status | None  # a final one
    review: Review | None
    trial: bool | None


def add(submission_id: str, order_no: str | None, metadata: JsonObject, items: int, *, trial: bool) -> None:
    sql = db.Prepared(
        """INSERT INTO submissions (id, order_no, search_key, metadata, items, trial)
           VALUES (:id, :order_no, :key, :metadata, :items, :trial)"""
    )
    db.run(
        sql, id=submission_id, order_no=order_no, key=search.key(order_no), metadata=metadata, items=items, trial=trial
    )


def find(submission_id: str, *, lock: bool = False) -> SubmissionRow | None:
    sql = db.Prepared(f"SELECT * FROM submissions WHERE id = :id {'FOR UPDATE' if lock else ''}")
    return db.record(SubmissionRow, sql, id=submission_id)


def matching(wanted: Filter, after: int, limit: int, *, oldest_first: bool) -> list[SubmissionRow]:
    conditions = {
        "order_no = :order_no": wanted.order_no,
        "search_key LIKE :pattern": wanted.name_part.strip(),
        "announced = :status": wanted.status,
        "review = :review": wanted.review,
        "trial = :trial": wanted.trial is not None,
        "position > :after" if oldest_first else "position < :after": after,
    }
    return db.records(
        SubmissionRow,
        f"""SELECT * FROM submissions WHERE {" AND ".join(sql for sql, used in conditions.items() if used) or "true"}
            ORDER BY position {"" if oldest_first else "DESC"} LIMIT :limit""",
        **asdict(wanted),
        pattern=search.pattern(wanted.name_part),
        after=after,
        limit=limit,
    )


def count_waiting_and_failed() -> tuple[int, int]:
    ((waiting, failed),) = db.rows(
        """SELECT (SELECT count(*) FROM submissions WHERE review = 'waiting'),
                  (SELECT count(*) FROM submissions WHERE announced = 'failed')"""
    )
    return waiting, failed


def set_announced(submission_id: str, status: Status | None) -> None:
    db.run(db.Prepared("UPDATE submissions SET announced = :status WHERE id = :id"), id=submission_id, status=status)


def add_review(submission_id: str, review: Review, reason: str | None, reviewer: str | None) -> None:
    """Set the current review, and add it to the history."""
    db.run(
        db.Prepared(
            """WITH submission AS (
                   UPDATE submissions SET review = :review, reason = :reason, was_rejected = was_rejected OR :rejected,
                       held = held AND :is_waiting
                   WHERE id = :id RETURNING id, revision, review, reason
               )
               INSERT INTO reviews (submission_id, revision, review, reason, reviewer)
               SELECT *, :reviewer FROM submission"""
        ),
        id=submission_id,
        review=review,
        reason=reason,
        reviewer=reviewer,
        rejected=review == "rejected",
        is_waiting=review == "waiting",
    )


def reviews(submission_id: str) -> list[ReviewRecord]:
    sql = db.Prepared("SELECT * FROM reviews WHERE submission_id = :id ORDER BY position")
    return db.records(ReviewRecord, sql, id=submission_id)


def raise_revision(submission_id: str) -> SubmissionRow | None:
    sql = "UPDATE submissions SET revision = revision + 1 WHERE id = :id RETURNING *"
    return db.record(SubmissionRow, sql, id=submission_id)


def reopen(submission_id: str, *, hold: bool = False) -> None:
    """Start a new revision that has neither ended nor been reviewed."""
    sql = """UPDATE submissions SET revision = revision + 1, announced = NULL, review = NULL, reason = NULL,
                 held = held OR :hold WHERE id = :id"""
    db.run(sql, id=submission_id, hold=hold)


def delete(submission_id: str) -> None:
    db.run("DELETE FROM submissions WHERE id = :id", id=submission_id)


def stage_times() -> dict[str, int]:
    """The 95th percentile of each stage of making a picture, in milliseconds, over the last day's latest items."""
    return db.pairs(
        """SELECT stage, percentile_disc(0.95) WITHIN GROUP (ORDER BY CAST(image->>(stage || '_ms') AS int))
           FROM (SELECT result FROM jobs WHERE kind = 'composition' AND ended_at > now() - interval '1 day'
                 ORDER BY ended_at DESC LIMIT 500) latest,
                jsonb_array_elements(result->'images') image, unnest(ARRAY['render', 'upload', 'total']) stage
           GROUP BY stage"""
    )
