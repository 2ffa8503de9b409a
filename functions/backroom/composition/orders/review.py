"""A submission's status, review and events, which follow from its items and from reviewers' decisions."""

from collections.abc import Sequence
from functools import partial

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.events import outbox
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Groups, Job
from backroom.backbone.models import ENDED, Status
from backroom.backbone.stores import database as db
from backroom.composition.models import ItemResult, Review
from backroom.composition.orders.models import Verdict
from backroom.composition.settings import CompositionSettings
from backroom.composition.store import submissions as store
from backroom.composition.store.submissions import SubmissionRow

_EVENTS = {"waiting": "needs_review", "approved": "approved", "rejected": "rejected"}


def find_submission(submission_id: str, *, lock: bool = False) -> SubmissionRow:
    found = store.find(submission_id, lock=lock)
    if found is None:
        raise not_found("submission", submission_id)
    return found


def status_of(items: Sequence[Job]) -> Status:
    statuses = {item.status for item in items}
    if statuses <= set(ENDED):
        return "failed" if "failed" in statuses else "completed"
    return "pending" if statuses == {"pending"} else "processing"


def decide(submission_id: str, review: Review, verdict: Verdict, reviewer: str) -> None:
    with db.transaction():
        submission = find_submission(submission_id, lock=True)
        if submission.review is None:
            status = status_of(jobs.in_group(submission_id))
            raise Problem(409, "not_completed", f"only a completed submission is reviewed, and this one is {status}")
        if verdict.revision not in (None, submission.revision) or verdict.review not in (None, submission.review):
            now = f"{submission.review} at revision {submission.revision}"
            because = f" ({submission.reason})" if submission.reason else ""
            raise Problem(409, "review_changed", f"the submission has changed, and is now {now}{because}; look again")
        if submission.review != review:
            _set_review(submission, review, verdict.reason, reviewer)
        elif verdict.reason and verdict.reason != submission.reason:
            # The same verdict again sends no event, so nothing is printed twice. Its reason is kept.
            store.add_review(submission_id, review, verdict.reason, reviewer)
    outbox.relay()


def _on_items_changed(submission_id: str, erased: Sequence[str]) -> None:
    """Send a submission's events once its last item has ended. If it lost an item, review it again, or delete it."""
    # Deleting an item changes the order, so a verdict on the earlier revision must be refused.
    submission = store.raise_revision(submission_id) if erased else store.find(submission_id)
    if submission is None:
        return
    items = jobs.in_group(submission_id)
    if not items:
        store.delete(submission_id)
        outbox.erase([submission_id])
        return
    status = status_of(items)
    final_status = status if status in ENDED else None
    if final_status != submission.announced:
        store.set_announced(submission_id, final_status)
        if final_status:
            _publish(status, submission, status)
        if final_status == "completed":
            reasons = _reasons_to_wait(submission, items, erased)
            _set_review(submission, "waiting" if reasons else "approved", reasons)
    elif erased and submission.review in ("approved", "waiting"):
        _set_review(submission, "waiting", _reasons_to_wait(submission, items, erased))


def _reasons_to_wait(submission: SubmissionRow, items: Sequence[Job], erased: Sequence[str]) -> str | None:
    """Why a completed submission needs a reviewer, or None if it needs none."""
    images = (image for item in items for image in ItemResult.of(item.result).images)
    codes = sorted({finding.code for image in images for finding in image.findings if finding.serious})
    lost = submission.items - len(items)
    named = f" ({', '.join(erased[:5])})" if len(erased) == lost else ""
    reasons = {
        f"{lost} of its {submission.items} items {'was' if lost == 1 else 'were'} deleted{named}": lost,
        f"serious findings: {', '.join(codes)}": codes,
        "it was rejected before": submission.was_rejected,
        "composition.auto_approve is off": not CompositionSettings.current().auto_approve,
    }
    return "; ".join(reason for reason, applies in reasons.items() if applies) or None


def _is_trial(submission_id: str) -> bool:
    submission = store.find(submission_id)
    return bool(submission and submission.trial)


def _set_review(submission: SubmissionRow, review: Review, reason: str | None, reviewer: str | None = None) -> None:
    store.add_review(submission.id, review, reason, reviewer)
    _publish(_EVENTS[review], submission, "completed", reason=reason)


def _publish(event: str, submission: SubmissionRow, status: Status, **more: object) -> None:
    if submission.trial:
        return
    data = {name: getattr(submission, name) for name in ("id", "order_no", "revision", "metadata")}
    outbox.add(f"submission.{event}", submission.id, data | {"status": status} | more)


# When two items end at once, the lock makes the second one see that the first has ended.
SUBMISSIONS = Groups(lock=partial(store.find, lock=True), on_change=_on_items_changed, is_silent=_is_trial)
