"""What follows a submission's items: its events, approval, and another go."""

from collections.abc import Sequence
from functools import partial

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.events import outbox
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Groups, Job
from backroom.backbone.models import ENDED, Status
from backroom.backbone.stores import database as db
from backroom.composition.models import Review, Verdict
from backroom.composition.settings import CompositionSettings
from backroom.composition.store import submissions

_EVENTS = {"waiting": "needs_review", "approved": "approved", "rejected": "rejected"}


def status_of(items: Sequence[Job]) -> Status:
    statuses = {item.status for item in items}
    if statuses <= set(ENDED):
        return "failed" if "failed" in statuses else "completed"
    return "pending" if statuses == {"pending"} else "processing"


def decide(submission_id: str, review: Review, verdict: Verdict, reviewer: str) -> None:
    with db.transaction():
        submission = submissions.submission(submission_id, lock=True)
        if submission is None:
            raise not_found("submission", submission_id)
        if submission.review is None:
            status = status_of(jobs.in_group(submission_id))
            raise Problem(409, "not_completed", f"only a completed submission is reviewed, and this one is {status}")
        if verdict.revision not in (None, submission.revision) or verdict.review not in (None, submission.review):
            now = f"{submission.review} at revision {submission.revision}"
            because = f" ({submission.reason})" if submission.reason else ""
            raise Problem(409, "review_changed", f"the submission has changed, and is now {now}{because}; look again")
        if submission.review != review:
            _record(submission, review, verdict.reason, reviewer)
        elif verdict.reason and verdict.reason != submission.reason:
            # The same verdict again sends no event, so nothing is printed twice. Its reason is kept.
            submissions.note_review(submission_id, review, verdict.reason, reviewer)
    outbox.relay()


def _settle(submission_id: str, erased: Sequence[str]) -> None:
    """Announce a submission whose last item has ended, review one that lost an item, and erase one that lost all."""
    # What a reviewer saw before an item was deleted is no longer the order.
    submission = submissions.raise_revision(submission_id) if erased else submissions.submission(submission_id)
    if submission is None:
        return
    items = jobs.in_group(submission_id)
    if not items:
        submissions.delete_submission(submission_id)
        outbox.erase([submission_id])
        return
    status = status_of(items)
    ending = status if status in ENDED else None
    if ending != submission.announced:
        submissions.note_announced(submission_id, ending)
        if ending:
            _announce(status, submission, status)
        if ending == "completed":
            doubts = _doubts(submission, items, erased)
            _record(submission, "waiting" if doubts else "approved", doubts)
    elif erased and submission.review in ("approved", "waiting"):
        _record(submission, "waiting", _doubts(submission, items, erased))


def _doubts(submission: db.Row, items: Sequence[Job], erased: Sequence[str]) -> str | None:
    """Why a completed submission needs a reviewer."""
    images = (image for item in items for image in (item.result or {})["images"])
    codes = sorted({finding["code"] for image in images for finding in image["findings"] if finding["serious"]})
    lost = submission.items - len(items)
    named = f" ({', '.join(erased[:5])})" if len(erased) == lost else ""
    doubts = {
        f"{lost} of its {submission.items} items {'was' if lost == 1 else 'were'} deleted{named}": lost,
        f"serious findings: {', '.join(codes)}": codes,
        "it was rejected before": submission.was_rejected,
        "composition.auto_approve is off": not CompositionSettings.current().auto_approve,
    }
    return "; ".join(doubt for doubt, applies in doubts.items() if applies) or None


def _is_trial(submission_id: str) -> bool:
    submission = submissions.submission(submission_id)
    return bool(submission and submission.trial)


def _record(submission: db.Row, review: Review, reason: str | None, reviewer: str | None = None) -> None:
    submissions.note_review(submission.id, review, reason, reviewer)
    _announce(_EVENTS[review], submission, "completed", reason=reason)


def _announce(event: str, submission: db.Row, status: Status, **more: object) -> None:
    if submission.trial:
        return
    data = {name: getattr(submission, name) for name in ("id", "order_no", "revision", "metadata")}
    outbox.add(f"submission.{event}", submission.id, data | {"status": status} | more)


# The lock makes the second of two items that end at once see the first.
SUBMISSIONS = Groups(lock=partial(submissions.submission, lock=True), on_change=_settle, is_silent=_is_trial)
