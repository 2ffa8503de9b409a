"""Taking a change, and reading how far it is."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from backroom.backbone.errors import not_found
from backroom.backbone.events import outbox
from backroom.backbone.files import stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Error, File, Model, Page, Status, page
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.backbone.stores import queues
from backroom.pricing.store import batches, changes
from backroom.pricing.store.changes import Part

MAX_TRIES = 3
Kind = Literal["records", "file", "marketplace", "recalibration", "upgrade"]


class Change(Model):
    id: str
    kind: Kind
    status: Status = Field(description="`completed` means that every later read shows it")
    error: Error | None
    dry_run: bool
    skus: int = Field(description="How many it had calculated")
    report: dict[str, Any] | None = Field(description="What it did, or would do: see docs/pricing.md")
    bad_rows: File | None = Field(description="The rows of a file that were skipped, each with its reason")
    metadata: dict[str, Any]
    created_at: datetime
    ended_at: datetime | None


def accept(part: Part, call: ApiCall, **options: Any) -> str:
    change_id = call.id("chg")
    with db.transaction():
        if call.is_first(change_id):
            small = sum(map(len, part.values())) <= batches.SMALL
            changes.add(change_id, "records", "applying", small=small, **options)
            changes.add_part(change_id, part)
    wake_calculator()
    return change_id


def get(change_id: str, wait: float = 0) -> Change:
    long_polling.until(lambda: _find(change_id).ended_at is not None, wait)
    return _show(_find(change_id))


def list_changes(kind: str | None, after: int, limit: int) -> Page[Change]:
    return page(changes.newest(kind, after, limit + 1), limit, _show)


def wake_calculator(count: int = 1, *, hop: int = 0, delay: int = 0) -> int:
    return queues.wake("PRICING_QUEUE", [{"hop": hop}] * count, delay)


def fail(change_id: str, code: str, detail: str) -> None:
    logger.warning("change failed", change=change_id, code=code)
    with db.transaction():
        _announce(changes.fail(change_id, Error(code=code, detail=detail)))
        changes.drop_parts(change_id)


def complete_calculated() -> None:
    with db.transaction():
        _announce(changes.complete_calculated())


def _announce(ended: Sequence[db.Row]) -> None:
    for change in ended:
        outbox.add(f"pricing_change.{change.status}", change.id, change._asdict())


def _find(change_id: str) -> db.Row:
    found = changes.get(change_id)
    if found is None:
        raise not_found("change", change_id)
    return found


def _show(change: db.Row) -> Change:
    bad_rows = change.bad_rows and stored_files.find([change.bad_rows]).get(change.bad_rows)
    # Until lists have been applied, their report holds only the time zone.
    report = None if (change.kind, change.stage) == ("records", "applying") else change.report
    shown = {"bad_rows": bad_rows and bad_rows.show(), "report": report}
    return Change.model_validate(change._asdict() | shown, extra="ignore")
