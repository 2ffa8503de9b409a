"""Accepting a change, and reading how far it is."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from backroom.backbone import database as db
from backroom.backbone import outbox, queues, waiting
from backroom.backbone.calls import Call
from backroom.backbone.errors import not_found
from backroom.backbone.logs import logger
from backroom.backbone.models import Error, Model, Status
from backroom.pricing import store
from backroom.pricing.records import ChangeRequest
from backroom.pricing.settings import PricingSettings

TRIES = 3


class Change(Model):
    id: str
    status: Status = Field(description="`completed` means that every later read shows it")
    error: Error | None
    skus: int | None = Field(description="How many it made calculate again")
    metadata: dict[str, Any]
    created_at: datetime
    ended_at: datetime | None


def accept(request: ChangeRequest, call: Call) -> str:
    change_id = call.id("chg")
    with db.transaction():
        if call.is_first():
            records = request.normalised(PricingSettings.current().time_zone)
            store.add_change(change_id, records, request.force, request.metadata, logger.get_correlation_id())
    wake_calculator()
    return change_id


def get(change_id: str, wait: float = 0) -> Change:
    waiting.until(lambda: _read(change_id).ended_at is not None, wait)
    return _read(change_id)


def wake_calculator(delay: int = 0) -> int:
    return queues.wake("PRICING_QUEUE", [{}], delay)


def fail(change_id: str, code: str, detail: str) -> None:
    logger.warning("change failed", change=change_id, code=code)
    with db.transaction():
        _announce(store.fail(change_id, Error(code=code, detail=detail)))


def complete_settled() -> None:
    with db.transaction():
        _announce(store.complete_settled())


def _announce(ended: Sequence[db.Row]) -> None:
    for change in ended:
        outbox.add(f"pricing.{change.status}", change.id, change._asdict())


def _read(change_id: str) -> Change:
    found = store.change(change_id)
    if found is None:
        raise not_found("change", change_id)
    return Change(**found._asdict())
