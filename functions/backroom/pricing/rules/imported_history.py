"""The records of the list `history`: what a SKU cost before it was first sent. They count for the prior price."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from backroom.pricing.rules import history
from backroom.pricing.rules.history import MOST_DAYS, History, Period
from backroom.pricing.rules.inputs.offers import end_of, start_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import money
from backroom.pricing.rules.values.times import ALWAYS, DAY, NEVER


def periods(records: Iterable[Fields], currency: str, first_sent: int) -> list[Period]:
    """The records as periods that do not overlap, oldest first. Neighbours with one price become one period.

    A record without an end lasts until the next such record starts. Where records overlap, the later start wins, so a
    sale may lie within a regular price's time.
    """
    given = [
        Period(start_of(each), end_of(each), own, money.to_minor(each["price"], own))
        for each in records
        if (own := each.get("currency", currency))
    ]
    waiting, started, found = sorted(given, reverse=True), list[Period](), list[Period]()
    edges = sorted({edge for each in given for edge in (each.starts_at, each.ends_at) if edge < first_sent})
    for start, end in zip(edges, [*edges[1:], first_sent], strict=False):
        while waiting and waiting[-1].starts_at <= start:
            started.append(waiting.pop())
        while started and started[-1].ends_at <= start:
            started.pop()
        if started:
            period = started[-1]._replace(starts_at=start, ends_at=end)
            if found and found[-1][1:] == (start, period.currency, period.goods):
                period = period._replace(starts_at=found.pop().starts_at)
            found.append(period)
    return found


def applied(past: History, timeline: Timeline, imported: Sequence[Period]) -> History:
    """The history with the days before the SKU was first sent worked out again, from `imported` where it has them.

    For the other days the timeline counts, which must be as `history.with_ended_rules` describes it.
    """
    first_sent, known = past.first_sent, [each for each in imported if each.currency == past.currency]
    is_unchanged = past.began <= first_sent
    began, starts = ALWAYS if is_unchanged else past.began, [each.starts_at for each in known]
    edges = {first_sent, *timeline.starts[1:], *starts, *(each.ends_at for each in known)} - {ALWAYS, NEVER}
    lows: list[Sequence[int]] = [low for low in past.lows if low[0] > first_sent]
    for ended_at in sorted((edge for edge in edges if edge <= first_sent), reverse=True):
        if ended_at <= began - MOST_DAYS * DAY:
            break
        index = bisect_right(starts, ended_at - 1) - 1
        if index >= 0 and ended_at <= known[index].ends_at:
            goods = known[index].goods
        else:
            outcome = timeline.outcome("normal", timeline.segment(ended_at - 1))
            if not (is_unchanged or any(rule.ends_at <= first_sent for rule in timeline.rules_used(outcome))):
                continue  # today's records may hold rules that were not there then
            goods = timeline.goods(outcome)
        if goods != past.goods:
            began = max(began, ended_at)
        if ended_at <= began:
            lows.append((ended_at, goods))
    return past._replace(began=began, lows=history.possible_lows(lows), has_imported=bool(known))
