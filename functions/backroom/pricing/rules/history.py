"""What a SKU's `normal` price without freight really was. A recomputed timeline may say otherwise of the past.

For the days before the SKU was first sent there is nothing else to go by, so there its records count.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from backroom.pricing.rules.timeline import Outcome, Timeline
from backroom.pricing.rules.times import ALWAYS, DAY

USUAL_DAYS, MOST_DAYS = 30, 365
# The work that may go into the records of a price that began long ago, or of days that only a wider window would need.
# A period costs 1, and more with the square of its live coupons, as the search does.
_OLD_PERIODS_BUDGET = 120


class History(NamedTuple):
    currency: str
    since: int  # from here on, the stored timeline tells
    began: int  # when the price of that moment began
    goods: int
    first_sent: int
    first_price: int  # the SKU's own price at that time
    # (when it ended, goods) of earlier prices. One that is followed by a lower or equal one is dropped.
    lows: Sequence[Sequence[int]] = ()


def begin(timeline: Timeline, now: int, days: int = USUAL_DAYS) -> History:
    """The history of a SKU that is first sent now. `timeline` is whole."""
    goods = timeline.goods(timeline.outcome("normal", timeline.segment(now)))
    return with_records(History(timeline.sku.currency, now, ALWAYS, goods, now, timeline.sku.price), timeline, days)


def with_records(history: History, timeline: Timeline, days: int) -> History:
    """Add all that a whole timeline says of the days before the SKU was first sent."""
    return _with_periods(history, timeline, days, lambda _: True)


def with_ended_rules(history: History, timeline: Timeline, days: int) -> History:
    """Add the promotions that had ended before the SKU was first sent, whose records may have come after it.

    `timeline` is whole, and built on `history.first_price`. Other rules do not count, or each new coupon without a
    start would seem to have been there all along.
    """

    def is_promoted(outcome: Outcome) -> bool:
        return any(rule.ends_at <= history.first_sent for rule in timeline.rules_used(outcome))

    return _with_periods(history, timeline, days, is_promoted)


def _with_periods(history: History, timeline: Timeline, days: int, counts: Callable[[Outcome], bool]) -> History:
    """Goes back from when the SKU was first sent, through the periods whose outcome `counts`."""
    began, found, budget = history.began, list[Sequence[int]](), _OLD_PERIODS_BUDGET
    for segment in range(timeline.segment(history.first_sent - 1), -1, -1):
        ended_at = min(timeline.end(segment), history.first_sent)
        in_window, is_recent = ended_at > began - days * DAY, max(began, ended_at) > history.first_sent - days * DAY
        if not (in_window and is_recent):
            budget -= 1 + len(timeline.rules.schedule("normal").at(timeline.starts[segment])) ** 2 // 10
        if budget < 0 and in_window:
            return history  # no prior price is better than one from a part of its window
        if budget < 0 or ended_at <= began - MOST_DAYS * DAY:
            break
        if counts(outcome := timeline.outcome("normal", segment)):
            if (goods := timeline.goods(outcome)) != history.goods:
                began = max(began, ended_at)
            if ended_at <= began:
                found.append((ended_at, goods))
    if not found:
        return history
    lows: list[Sequence[int]] = []
    for low in sorted([*history.lows, *found], key=lambda low: (-low[0], low[1])):
        if not lows or low[1] < lows[-1][1]:
            lows.append(low)
    return history._replace(began=began, lows=lows[::-1])


def advance(history: History, timeline: Timeline, until: int) -> History:
    """The history as it will be at `until`, if this timeline holds from `history.since` on."""
    began, current, lows = history.began, history.goods, history.lows
    for start, goods in timeline.totals("normal", history.since, until, freight=False):
        if goods != current:
            if start > began:
                oldest = start - MOST_DAYS * DAY
                lows = [*(low for low in lows if low[1] < current and low[0] > oldest), (start, current)]
            began, current = start, goods
    return history._replace(since=max(until, history.since), began=began, goods=current, lows=lows)


def carry(history: History, old: Timeline | None, new: Timeline, now: int) -> History:
    """The history once `new` has taken the place of `old`. A SKU that was deleted for a time has no `old`."""
    return advance(advance(history, old, now) if old else history._replace(since=now), new, now)


def prior_price(history: History, timeline: Timeline, track: str, at: int, days: Callable[[], int]) -> int | None:
    """The lowest `normal` price in the days before the track's price at `at` began. `days` is seldom needed."""
    if at < history.began:
        return None
    then = advance(history, timeline, at)
    began = then.began
    if track != "normal":
        began = max(start for start, _ in timeline.totals(track, began, at, freight=False))
    earlier = [goods for ended_at, goods in then.lows if ended_at == began or ended_at > began - days() * DAY]
    return min([*earlier, then.goods] if began > then.began else earlier, default=None)


def reduction_percent(prior: int | None, goods: int) -> int | None:
    """Rounded down, so that it never claims too much."""
    return 100 * (prior - goods) // prior if prior is not None and goods < prior else None
