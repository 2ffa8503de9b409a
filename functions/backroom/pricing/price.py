"""What one unit costs under the rules that are live: the arithmetic of docs/pricing.md."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

from backroom.pricing import money

Track = Literal["normal", "member", "first_order", "new_user"]
# The `generic` marketplace's layers, in the order in which they apply. Each takes one coupon at most.
Layer = Literal["instant", "shop_promotion", "shop_coupon", "platform_coupon", "member", "gift"]


class Coupon(NamedTuple):
    id: str
    layer: str
    amount: int = 0
    percent: Fraction | None = None
    min_spend: int = 0
    repeat: bool = False
    cap: int | None = None
    track: str = "normal"
    starts_at: int | None = None
    ends_at: int | None = None

    def value(self, base: int) -> int:
        if base < self.min_spend:
            return 0
        if self.percent is not None:
            value = money.share(base, self.percent)
        else:
            value = self.amount * (base // self.min_spend if self.repeat else 1)
        return value if self.cap is None else min(value, self.cap)


class Activity(NamedTuple):
    id: str
    unit_price: int  # after the deposit's extra worth
    deposit: int = 0
    track: str = "normal"
    starts_at: int | None = None
    ends_at: int | None = None


class Step(NamedTuple):
    kind: str  # "price", "activity", a coupon's layer, or "tax"
    id: str
    amount: int


class Offer(NamedTuple):
    """A SKU, with every rule that could ever touch it."""

    sku: str
    price: int
    coupons: Sequence[Coupon] = ()
    activities: Sequence[Activity] = ()
    tax: Fraction | None = None


def total(steps: Iterable[Step]) -> int:
    return sum(step.amount for step in steps)


def steps(offer: Offer) -> tuple[Step, ...]:
    """From the SKU's own price to what is paid, when all the offer's rules are live."""
    found = [Step("price", offer.sku, offer.price)]
    unit_price, floor = offer.price, 0
    activity = min(offer.activities, key=lambda each: (each.unit_price, each.id), default=None)
    if activity and activity.unit_price < offer.price:
        unit_price, floor = activity.unit_price, activity.deposit
        found.append(Step("activity", activity.id, unit_price - offer.price))
    found += _best_coupons(unit_price, floor, offer.coupons)
    if offer.tax and (tax := money.share(total(found), offer.tax)):
        found.append(Step("tax", offer.sku, tax))
    return tuple(found)


def _best_coupons(price: int, floor: int, coupons: Sequence[Coupon]) -> tuple[Step, ...]:
    """The best of each layer is not the best overall: a smaller coupon may keep a later threshold in reach.

    Later layers see only what remains, so of the ways to reach one remainder only the best is kept.
    """
    ways: dict[int, tuple[Step, ...]] = {price: ()}
    for layer in get_args(Layer):
        offered = [coupon for coupon in coupons if coupon.layer == layer]
        for remaining, taken in list(ways.items()):
            for coupon in offered:
                if value := min(coupon.value(remaining), remaining - floor):
                    way = (*taken, Step(layer, coupon.id, -value))
                    ways[remaining - value] = min(way, ways.get(remaining - value, way), key=_preference)
    return ways[min(ways)]


def _preference(way: tuple[Step, ...]) -> tuple[int, list[str]]:
    return len(way), sorted(step.id for step in way)
