"""What a SKU's `normal` total really was. A recomputed timeline may say otherwise of the past; this never does."""

from collections.abc import Sequence
from typing import NamedTuple

from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.times import DAY

_WINDOW = 30 * DAY


class History(NamedTuple):
    currency: str
    since: int  # from here on, the stored timeline tells
    began: int  # when the total of that moment began
    total: int
    # (when it ended, total) of earlier totals. One that a later and no higher total hides is dropped.
    lows: Sequence[Sequence[int]] = ()


def begin(timeline: Timeline, now: int) -> History:
    return History(timeline.sku.currency, now, now, timeline.total(timeline.outcome("normal", timeline.segment(now))))


def advance(history: History, timeline: Timeline, until: int) -> History:
    """The history as it will be at `until`, if this timeline holds from `history.since` on."""
    currency, _, began, current, lows = history
    until = max(until, history.since)
    for start, total in timeline.totals("normal", history.since):
        if start <= until and total != current:
            if start > began:
                lows = [*(low for low in lows if low[1] < current and low[0] > start - _WINDOW), (start, current)]
            began, current = start, total
    return History(currency, until, began, current, lows)


def carry(history: History | None, old: Timeline | None, new: Timeline, now: int) -> History:
    """The history once `new` has taken the place of `old`. A SKU that was deleted for a time has no `old`."""
    if history is None or history.currency != new.sku.currency:
        return begin(new, now)
    return advance(advance(history, old, now) if old else history._replace(since=now), new, now)


def prior_price(history: History, timeline: Timeline, track: str, at: int) -> int | None:
    """The lowest `normal` total in the 30 days before the track's total at `at` began."""
    if at < history.began:
        return None
    then = advance(history, timeline, at)
    began = then.began
    if track != "normal":
        began = max(began, *(start for start, _ in timeline.totals(track) if start <= at))
    earlier = [total for ended_at, total in then.lows if ended_at > began - _WINDOW]
    return min([*earlier, then.total] if began > then.began else earlier, default=None)
