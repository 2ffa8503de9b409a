"""The event `price.changed`. It is sent after a calculation, and when a price changes because time has passed."""

import math
from collections.abc import Sequence
from datetime import datetime

from typing_extensions import TypedDict

from backroom.backbone.events import outbox
from backroom.backbone.stores import database as db
from backroom.backbone.stores import locks
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.terms import USUAL_TRACKS
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money, times
from backroom.pricing.store.prices import timelines
from backroom.pricing.store.queue.changes import ChangeRow

Totals = dict[str, list[tuple[int, int]]]  # each track's present and next total, as (from when, total)


class TrackTotals(TypedDict):
    current: str
    next: str | None
    next_at: str | None


class Repriced(TypedDict):
    sku: str
    version: int
    currency: str
    tracks: dict[str, TrackTotals]


class Deleted(TypedDict):
    sku: str
    version: int
    deleted: bool


Entry = Repriced | Deleted


_SKUS_IN_AN_EVENT = 100
_SECOND = 1_000_000
_LOOK_AHEAD = 80 * _SECOND  # longer than the minute between two ticks
_STEP = 3 * _SECOND  # price changes within one step share a wake-up


def present_and_next(timeline: Timeline, now: int) -> Totals:
    return {track: [*timeline.totals(track, now, limit=2)] for track in timeline.tracks}


def next_change(upcoming: Totals) -> int | None:
    changes = [totals[1][0] for totals in upcoming.values() if len(totals) > 1]
    return min(changes) if changes else None


def entry(sku: str, version: int, currency: str, upcoming: Totals) -> Entry:
    own: dict[str, TrackTotals] = {
        track: {
            "current": money.to_text(totals[0][1], currency),
            "next": money.to_text(totals[1][1], currency) if len(totals) > 1 else None,
            "next_at": times.to_text(totals[1][0]) if len(totals) > 1 else None,
        }
        for track, totals in upcoming.items()
    }
    tracks = dict.fromkeys(USUAL_TRACKS, own["normal"]) | own
    return {"sku": sku, "version": version, "currency": currency, "tracks": tracks}


def deletion(sku: str, version: int) -> Entry:
    return {"sku": sku, "version": version, "deleted": True}


def publish(entries: Sequence[Entry], change: ChangeRow | None) -> None:
    origin = {"change": change and change.id, "metadata": change.metadata if change else {}}
    for start in range(0, len(entries), _SKUS_IN_AN_EVENT):
        data = {"prices": entries[start : start + _SKUS_IN_AN_EVENT], **origin}
        outbox.add("price.changed", change.id if change else "time", data)


def publish_timed_changes(limit: int) -> bool:
    """Send `price.changed` for prices that changed because a rule started or ended. False if there were none."""
    rows, entries = [], []
    with db.transaction():
        now = timelines.begin_write()
        due = timelines.lock_due(now, limit)
        decoder = Decoder(timelines.rule_documents(due))
        for row in due:
            if decoded := row.decoded(decoder):
                upcoming = present_and_next(decoded[0], now)
                rows.append(
                    row._replace(revision=row.revision + 1, changed_at=now, next_change_at=next_change(upcoming))
                )
                entries.append(entry(row.sku, row.revision + 1, decoded[0].sku.currency, upcoming))
        if rows:
            timelines.write(rows)
            publish(entries, None)
    return bool(rows)


def wake_for_timed_changes(hop: int = 0) -> int:
    """Send delayed messages that wake the calculator just after each price change that is due before the next tick."""
    now, woken, covered = times.now(), 0, times.ALWAYS
    while (change_at := timelines.next_change(covered)) and change_at < now + _LOOK_AHEAD:
        covered = max(now, (change_at // _STEP + 1) * _STEP)
        # The lock makes sure that each wake-up is sent only once, however many changes arrive.
        if covered == now or locks.acquire(f"boundary#{covered}", "pricing", 120) is None:
            woken += lifecycle.wake_calculator(hop=hop, delay=math.ceil((covered - now) / _SECOND))
    return woken


def next_wake_up() -> datetime | None:
    """When `wake_for_timed_changes` must next run. It is a minute early, which gives a paused database time to wake."""
    change_at = timelines.next_change(times.ALWAYS)
    return times.to_datetime(change_at - _LOOK_AHEAD - 60 * _SECOND) if change_at else None
