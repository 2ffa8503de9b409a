"""A SKU's price at every time, for each track."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from backroom.pricing import price
from backroom.pricing.price import Activity, Coupon, Offer, Step

Rule = TypeVar("Rule", Coupon, Activity)


class Interval(NamedTuple):
    """It lasts until the next one starts."""

    starts_at: int | None
    steps: tuple[Step, ...]


class Timeline(NamedTuple):
    currency: str
    tracks: dict[str, list[Interval]]  # a track without rules of its own is left out

    def intervals(self, track: str) -> list[Interval]:
        return self.tracks.get(track) or self.tracks["normal"]


def build(offer: Offer, currency: str) -> Timeline:
    rules: list[Coupon | Activity] = [*offer.coupons, *offer.activities]
    edges = sorted({edge for rule in rules for edge in (rule.starts_at, rule.ends_at) if edge is not None})
    starts = [None, *edges]
    normal = [_steps(offer, "normal", start) for start in starts]
    tracks = {"normal": _merged(starts, normal)}
    for track in sorted({rule.track for rule in rules} - {"normal"}):
        # A track's own sale may cost it a threshold, and it never pays more than everyone else.
        own = [min(_steps(offer, track, at), usual, key=price.total) for at, usual in zip(starts, normal, strict=True)]
        tracks[track] = _merged(starts, own)
    return Timeline(currency, tracks)


def position(intervals: Sequence[Interval], at: int) -> int:
    return bisect_right(intervals, at, lo=1, key=lambda interval: interval.starts_at or 0) - 1


def _steps(offer: Offer, track: str, at: int | None) -> tuple[Step, ...]:
    return price.steps(
        offer._replace(coupons=_live(offer.coupons, track, at), activities=_live(offer.activities, track, at))
    )


def _live(rules: Sequence[Rule], track: str, at: int | None) -> list[Rule]:
    """`at` is None before every edge."""
    return [
        rule
        for rule in rules
        if rule.track in ("normal", track)
        and (rule.starts_at is None or (at is not None and rule.starts_at <= at))
        and (rule.ends_at is None or at is None or at < rule.ends_at)
    ]


def _merged(starts: Sequence[int | None], prices: Sequence[tuple[Step, ...]]) -> list[Interval]:
    return [Interval(starts[n], steps) for n, steps in enumerate(prices) if n == 0 or steps != prices[n - 1]]
