"""What follows a submission's items: its events, approval, and another go."""

from collections.abc import Sequence

from backroom.backbone import database as db
from backroom.backbone import outbox
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Job
from backroom.backbone.models import ENDED, Status
from backroom.composition import store
from backroom.composition.models import Review
from backroom.composition.settings import CompositionSettings

_EVENTS = {"waiting": "needs_review", "approved": "approved", "rejected": "rejected"}


def status_of(items: Sequence[Job]) -> Status:
    statuses = {item.status for item in items}
    if statuses <= set(ENDED):
        return "failed" if "failed" in statuses else "completed"
    return "pending" if statuses == {"pending"} else "processing"


def is_trial(submission_id: str) -> bool:
    submission = store.submission(submission_id)
    return bool(submission and submission.trial)


def settle(submission_id: str) -> None:
    """Announce a submission whose last item has ended, and erase one whose last item is gone."""
    # The lock makes the second of two items that end at once see the first.
    submission = store.submission(submission_id, lock=True)
    if submission is None:
        return
    items = jobs.in_group(submission_id)
    if not items:
        store.delete_submission(submission_id)
        outbox.erase([submission_id])
        return
    status = status_of(items)
    ending = status if status in ENDED else None
    if ending == submission.announced:
        return
    store.note_announced(submission_id, ending)
    if ending:
        _announce(status, submission, status)
    if ending == "completed":
        images = (image for item in items for image in (item.result or {})["images"])
        flawed = any(finding["serious"] for image in images for finding in image["findings"])
        # One that lost an item on the way is not what the customer ordered.
        doubtful = flawed or submission.was_rejected or len(items) < submission.items
        sound = not doubtful and CompositionSettings.current().auto_approve
        _record(submission, "approved" if sound else "waiting")


def decide(submission_id: str, verdict: Review, reason: str | None) -> None:
    """The same verdict again is no news, so nothing is printed twice."""
    with db.transaction():
        submission = store.submission(submission_id, lock=True)
        if submission is None:
            raise not_found("submission", submission_id)
        if submission.review is None:
            status = status_of(jobs.in_group(submission_id))
            raise Problem(409, "not_completed", f"only a completed submission is reviewed, and this one is {status}")
        if submission.review != verdict:
            _record(submission, verdict, reason)
    outbox.relay()


def _record(submission: db.Row, review: Review, reason: str | None = None) -> None:
    store.note_review(submission.id, review, reason)
    _announce(_EVENTS[review], submission, "completed", reason=reason)


def _announce(event: str, submission: db.Row, status: Status, **more: object) -> None:
    if submission.trial:
        return
    data = {name: getattr(submission, name) for name in ("id", "order_no", "revision", "metadata")}
    outbox.add(f"submission.{event}", submission.id, data | {"status": status} | more)
