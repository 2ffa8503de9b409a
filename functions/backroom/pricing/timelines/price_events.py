"""`price.changed`: after a calculation, and when a price changes merely because time has passed."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, get_args

from backroom.backbone.events import outbox
from backroom.backbone.stores import database as db
from backroom.backbone.stores import locks
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money, times
from backroom.pricing.store import timelines

Outlook = dict[str, list[tuple[int, int]]]  # each track's present and next total, as (from when, total)
Entry = dict[str, Any]

_TRACKS = get_args(Track)
_SKUS_IN_AN_EVENT = 100
_SECOND = 1_000_000
_LOOK_AHEAD = 80 * _SECOND  # past the next tick
_STEP = 3 * _SECOND


def outlook(timeline: Timeline, now: int) -> Outlook:
    normal = list(islice(timeline.totals("normal", now), 2))
    return {
        track: list(islice(timeline.totals(track, now), 2))
        if track != "normal" and track in timeline.tracks
        else normal
        for track in _TRACKS
    }


def next_change(ahead: Outlook) -> int | None:
    return min((totals[1][0] for totals in ahead.values() if len(totals) > 1), default=None)


def entry(sku: str, version: int, currency: str, ahead: Outlook) -> Entry:
    tracks = {
        track: {
            "current": money.to_text(totals[0][1], currency),
            "next": money.to_text(totals[1][1], currency) if len(totals) > 1 else None,
            "next_at": times.to_text(totals[1][0]) if len(totals) > 1 else None,
        }
        for track, totals in ahead.items()
    }
    return {"sku": sku, "version": version, "currency": currency, "tracks": tracks}


def deletion(sku: str, version: int) -> Entry:
    return {"sku": sku, "version": version, "deleted": True}


def announce(entries: Sequence[Entry], change: db.Row | None) -> None:
    origin = {"change": change.id, "metadata": change.metadata} if change else {"change": None, "metadata": {}}
    for start in range(0, len(entries), _SKUS_IN_AN_EVENT):
        outbox.add(
            "price.changed",
            origin["change"] or "time",
            {"prices": entries[start : start + _SKUS_IN_AN_EVENT], **origin},
        )


def announce_boundaries(most: int) -> bool:
    """Whether any SKU had passed one. Nothing is calculated, as its timeline knew."""
    rows, entries = [], []
    with db.transaction():
        now = timelines.begin_write()
        due = timelines.due(now, most)
        decoder = Decoder(timelines.rule_documents(due))
        for row in due:
            if decoded := row.decoded(decoder):
                ahead = outlook(decoded[0], now)
                rows.append(row._replace(revision=row.revision + 1, changed_at=now, next_change_at=next_change(ahead)))
                entries.append(entry(row.sku, row.revision + 1, decoded[0].sku.currency, ahead))
        if rows:
            timelines.write(rows)
            announce(entries, None)
    return bool(rows)


def wake_for_boundaries(hop: int = 0) -> int:
    """Have the calculator woken within seconds of each boundary that comes before the next tick can see to it."""
    now, woken, covered = times.now(), 0, times.ALWAYS
    while (boundary := timelines.next_change(covered)) and boundary < now + _LOOK_AHEAD:
        covered = max(now, (boundary // _STEP + 1) * _STEP)
        # The mark keeps a stream of changes from sending the same wake-up again and again.
        if covered == now or locks.acquire(f"boundary#{covered}", "pricing", 120) is None:
            woken += lifecycle.wake_calculator(hop=hop, delay=math.ceil((covered - now) / _SECOND))
    return woken
