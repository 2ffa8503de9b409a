"""A submission's status, review and events, which follow from its items and from reviewers' decisions."""

from collections.abc import Sequence

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.events import outbox
from backroom.backbone.files import stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Job
from backroom.backbone.models import ENDED, Status
from backroom.backbone.stores import database as db
from backroom.composition.models.results import ItemResult, Review
from backroom.composition.orders import documents, saved_designs
from backroom.composition.orders.models import Verdict
from backroom.composition.settings import CompositionSettings
from backroom.composition.store import submissions as store
from backroom.composition.store.submissions import SubmissionRow

_EVENTS = {"waiting": "needs_review", "approved": "approved", "rejected": "rejected"}
_JOIN_SECONDS = 20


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


def decide(submission_id: str, review: Review, verdict: Verdict, call: ApiCall) -> None:
    reviewer = call.key.name
    if review == "approved":  # a shop fetches the document on approval, and after a deletion it is being made again
        long_polling.until(lambda: not documents.members_of(submission_id).is_joining, _JOIN_SECONDS)
    with db.transaction():
        if not call.is_first(submission_id):
            return
        submission = find_submission(submission_id, lock=True)
        status = status_of(jobs.in_group(submission_id))
        if submission.review is None or (review == "approved" and status != "completed"):
            raise Problem(409, "not_completed", f"only a completed submission is reviewed, and this one is {status}")
        if _is_stale(verdict, submission):
            now = f"{submission.review} at revision {submission.revision}"
            because = f" ({submission.reason})" if submission.reason else ""
            raise Problem(409, "review_changed", f"the submission has changed, and is now {now}{because}; look again")
        if submission.review != review:
            _set_review(submission, review, verdict.reason, reviewer)
        elif verdict.reason and verdict.reason != submission.reason:
            # A repeated verdict only records its new reason. It sends no event, so nothing is printed twice.
            store.add_review(submission_id, review, verdict.reason, reviewer)
    outbox.relay()


def _is_stale(verdict: Verdict, submission: SubmissionRow) -> bool:
    return (
        verdict.revision not in (None, submission.revision)
        or verdict.review not in (None, submission.review)
        or (verdict.review_count is not None and verdict.review_count != len(store.reviews(submission.id)))
    )


def on_file_deleted(submission_id: str, file_id: str) -> None:
    """If the deleted file was a print file, not a thumbnail, raise the revision and withdraw any approval."""
    items = documents.members_of(submission_id).items
    submission = store.raise_revision(submission_id) if file_id in _print_files(items) else None
    if submission and submission.review in ("approved", "waiting"):
        _set_review(submission, "waiting", _reasons_to_wait(submission, items, erased=()))


def _print_files(items: Sequence[Job]) -> set[str]:
    results = [ItemResult.of(item.result) for item in items]
    pictures = {image.file for result in results for image in result.images}
    return pictures | {result.document for result in results if result.document}


def on_change(submission_id: str, erased: Sequence[str]) -> None:
    """Send a submission's events once its last job has ended.

    A submission that has lost an item needs a new review. One that has lost all its items is deleted.
    """
    # Deleting an item changes the order, so a verdict on the earlier revision must be refused.
    submission = store.raise_revision(submission_id) if erased else store.find(submission_id)
    if submission is None:
        return
    members = documents.members_of(submission_id)
    items = members.items
    if not items:
        saved_designs.erase_drafts(submission_id)
        store.delete(submission_id)
        outbox.erase([submission_id])
        return
    # A document that is being made again, after a deletion, does not make the submission complete a second time.
    status = status_of(items if submission.announced == "completed" and members.is_joining else members.all)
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
    print_files = _print_files(items)
    reasons = {
        f"{lost} of its {submission.items} items {'was' if lost == 1 else 'were'} deleted{named}": lost,
        "a print file was deleted": len(stored_files.find(print_files)) < len(print_files),
        f"serious findings: {', '.join(codes)}": codes,
        "it was corrected": submission.held,
        "it was rejected before": submission.was_rejected,
        "composition.auto_approve is off": not CompositionSettings.current().auto_approve,
    }
    return "; ".join(reason for reason, applies in reasons.items() if applies) or None


def is_trial(submission_id: str) -> bool:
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
