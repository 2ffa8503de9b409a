"""Finds and repairs drift: a stored timeline that differs from what its records give, with no change pending."""

import secrets
from collections.abc import Sequence

from pydantic import Field

from backroom.backbone.errors import Problem
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Metadata, Model
from backroom.backbone.stores import database as db
from backroom.pricing.changes import applying, lifecycle
from backroom.pricing.rules import history, timeline
from backroom.pricing.rules.display.quotes import Price, Quoter
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.prices import timelines
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.queue.changes import ChangeOptions, ChangeRow
from backroom.pricing.store.records.catalogue_reader import CatalogueReader


class RecalibrationRequest(Model):
    dry_run: bool = Field(default=False, description="Report drift, but repair nothing")
    metadata: Metadata = {}


class Drift(Model):
    sku: str
    stored: list[Price] | None
    recomputed: list[Price] | None


class Verification(Model):
    checked: int
    drifted: list[Drift]
    pending: list[str] = Field(description="They differ only because a change has yet to reach them")


def start(request: RecalibrationRequest, call: ApiCall) -> str:
    with db.transaction():
        db.lock(applying.LOCK)
        if call.is_first(call.id("chg")):
            if (last := _last()) and last.ended_at is None:
                raise Problem(409, "already_running", f"the recalibration {last.id} has not ended yet")
            _begin(call.id("chg"), request)
    lifecycle.wake_calculator()
    return call.id("chg")


def start_if_due() -> bool:
    hours = PricingSettings.current().recalibrate_hours
    with db.transaction():
        db.lock(applying.LOCK)
        due = hours > 0 and changes.recalibrated_longer_ago_than(hours)
        if not due or ((last := _last()) and last.ended_at is None):
            return False
        _begin(f"chg_{secrets.token_hex(12)}", RecalibrationRequest())
    return True


def verify(skus: Sequence[str]) -> Verification:
    with db.transaction(snapshot=True):
        now = times.now()
        offers, rows = CatalogueReader().offers(skus, trimmed_at=now), timelines.stored(skus)
        decoder = Decoder(timelines.rule_documents(rows.values()))
        fresh = {sku: timeline.build(*offers.terms(sku)) for sku in offers.skus}
        stored = {sku: decoder.timeline(row.document, row.rules) for sku, row in rows.items() if row.document}
        differing = [
            sku
            for sku in skus
            if (sku in stored) != (sku in fresh)
            or (sku in fresh and timeline.has_drifted(stored[sku], fresh[sku], now))
        ]
        pending = batches.pending_skus(differing)
    drifted = [
        Drift(sku=sku, stored=_intervals(stored.get(sku)), recomputed=_intervals(fresh.get(sku)))
        for sku in differing
        if sku not in pending
    ]
    return Verification(checked=len(fresh.keys() | stored.keys()), drifted=drifted, pending=sorted(pending))


def _intervals(whole: Timeline | None) -> list[Price] | None:
    now = times.now()
    return list(Quoter(whole, history.begin(whole, now)).prices(now)) if whole else None


def _last() -> ChangeRow | None:
    return next(iter(changes.newest("recalibration", 0, 1)), None)


def _begin(change_id: str, request: RecalibrationRequest) -> None:
    options, report = ChangeOptions.from_fields(request), Report(drifted=0, examples=list[str]())
    changes.add(change_id, "recalibration", "calculating", options, report=report)
    batches.enqueue(change_id, Affected(everything=True), lowest_priority=True)
