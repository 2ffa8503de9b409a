"""A price as it is read: its interval, its steps, and a formula that is made on the spot."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import Field

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.models import Model
from backroom.pricing import money, price, timeline, timelines, times
from backroom.pricing.price import Track
from backroom.pricing.settings import PricingSettings
from backroom.pricing.timeline import Timeline


class Step(Model):
    kind: str = Field(description="`price`, `activity`, a coupon's layer, or `tax`")
    id: str
    amount: str


class Price(Model):
    sku: str
    total: str
    currency: str
    starts_at: datetime | None
    ends_at: datetime | None
    steps: list[Step] = Field(description="Signed; they sum to `total`")
    formula: str


class Prices(Model):
    prices: list[Price]
    missing: list[str]


class Intervals(Model):
    intervals: list[Price]


def at(skus: Sequence[str], when: str | None, track: Track) -> Prices:
    instant = times.instant(_moment(when) if when else datetime.now(UTC))
    wanted = list(dict.fromkeys(skus))
    found = timelines.read(wanted)
    return Prices(
        prices=[
            _explain(sku, each, track, timeline.position(each.intervals(track), instant)) for sku, each in found.items()
        ],
        missing=[sku for sku in wanted if sku not in found],
    )


def over_time(sku: str, track: Track) -> Intervals:
    found = timelines.read([sku]).get(sku)
    if found is None:
        raise not_found("SKU", sku)
    return Intervals(intervals=[_explain(sku, found, track, number) for number in range(len(found.intervals(track)))])


def _moment(text: str) -> datetime:
    # An unescaped "+08:00" arrives with a space for its plus.
    text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    has_offset = re.search(r":.*[Zz+-]", text)
    try:
        return times.read(text, UTC if has_offset else PricingSettings.current().time_zone)
    except ValueError as error:
        raise Problem(422, "invalid_request", f"at: {error}") from error


def _explain(sku: str, whole: Timeline, track: Track, number: int) -> Price:
    intervals = whole.intervals(track)
    starts_at, amounts = intervals[number]
    steps = [Step(kind=kind, id=id, amount=money.written(amount, whole.currency)) for kind, id, amount in amounts]
    total = money.written(price.total(amounts), whole.currency)
    return Price(
        sku=sku,
        total=total,
        currency=whole.currency,
        starts_at=times.moment(starts_at),
        ends_at=times.moment(intervals[number + 1].starts_at) if number + 1 < len(intervals) else None,
        steps=steps,
        formula=" ".join([steps[0].amount, *map(_term, steps[1:]), "=", total]) if steps[1:] else total,
    )


def _term(step: Step) -> str:
    if step.kind == "tax":
        return f"+ {step.amount} (tax)"
    return f"− {step.amount.removeprefix('-')} ({step.kind.replace('_', ' ')} {step.id})"
