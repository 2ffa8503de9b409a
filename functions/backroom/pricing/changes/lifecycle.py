"""A change's life cycle: accepting it, showing how far it is, and ending it."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from backroom.backbone.errors import not_found
from backroom.backbone.events import outbox
from backroom.backbone.files import stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Error, File, JsonObject, Model, Page, Status, page
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.backbone.stores.queues import Message, Queue
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.store.queue.changes import ChangeOptions, ChangeRow, EndedChange, Kind, Part

MAX_TRIES = 3
CALCULATOR_QUEUE = Queue("PRICING_QUEUE", Message)


class Change(Model):
    id: str
    kind: Kind
    status: Status = Field(description="`completed` means that every later read shows it")
    error: Error | None
    dry_run: bool
    skus: int = Field(description="How many it had calculated")
    report: Report | None = Field(description="What it did, or would do: see docs/pricing-reference.md")
    bad_rows: File | None = Field(description="The rows of a file that were skipped, each with its reason")
    metadata: JsonObject
    created_at: datetime
    ended_at: datetime | None


def accept(part: Part, call: ApiCall, options: ChangeOptions | None = None, report: Report | None = None) -> str:
    """Store a change of records for the calculator to apply, and return its id."""
    change_id = call.id("chg")
    with db.transaction():
        if call.is_first(change_id):
            small = sum(map(len, part.values())) <= batches.SMALL
            changes.add(change_id, "records", "applying", options, small=small, report=report)
            changes.add_part(change_id, part)
    wake_calculator()
    return change_id


def get(change_id: str, wait: float = 0) -> Change:
    long_polling.until(lambda: _find(change_id).ended_at is not None, wait)
    return _show(_find(change_id))


def list_changes(kind: Kind | None, after: int, limit: int) -> Page[Change]:
    return page(changes.newest(kind, after, limit + 1), limit, _show)


def wake_calculator(count: int = 1, *, hop: int = 0, delay: int = 0) -> int:
    return CALCULATOR_QUEUE.send([Message(hop=hop)] * count, delay)


def fail(change_id: str, error: Error) -> None:
    logger.warning("change failed", change=change_id, code=error.code)
    with db.transaction():
        _publish(changes.fail(change_id, error))
        changes.drop_parts(change_id)


def complete_calculated() -> None:
    with db.transaction():
        _publish(changes.complete_calculated())


def _publish(ended: Sequence[EndedChange]) -> None:
    for change in ended:
        outbox.add(f"pricing_change.{change.status}", change.id, change)


def _find(change_id: str) -> ChangeRow:
    found = changes.get(change_id)
    if found is None:
        raise not_found("change", change_id)
    return found


def _show(change: ChangeRow) -> Change:
    bad_rows = stored_files.show_existing([change.bad_rows] if change.bad_rows else [])
    # Hide the report of a `records` change until it has been applied. Before that it holds only what was asked.
    report = None if (change.kind, change.stage) == ("records", "applying") else change.report
    return Change.from_fields(change, report=report, bad_rows=next(iter(bad_rows), None))
