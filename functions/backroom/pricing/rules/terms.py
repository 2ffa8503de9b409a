"""The input types of the price calculation: `Policy`, `Layer`, `Coupon`, `Activity` and `Sku`, called its terms.

inputs/offers.py builds them from stored records. Amounts are integers in one currency's minor units, and times are
microseconds since 1970.

They are tuples because millions are made. They are stored by field name (see storage/formats.py), so a new field needs
only a default.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from backroom.pricing.rules.values import money
from backroom.pricing.rules.values.money import HUNDRED_PERCENT
from backroom.pricing.rules.values.times import ALWAYS, NEVER

USUAL_TRACKS = ("normal", "member", "first_order", "new_user")
MOST_STOCK_UP = 6  # the most units that `stock_up` tries

_HALF = HUNDRED_PERCENT // 2
_TRACK_LETTERS = 100


def _track_name(name: str) -> str:
    """Makes "First order", "first-order" and "first_order" the same name."""
    if not 0 < len(name.strip()) <= _TRACK_LETTERS:
        raise ValueError(f"must be a name of 1 to {_TRACK_LETTERS} characters, such as member")
    return re.sub(r"[\s-]+", "_", name.strip().lower())


Track = Annotated[str, AfterValidator(_track_name)]  # a customer group


class Layer(NamedTuple):
    name: str
    of_price: bool = False  # a percentage is of the price, and not of what remains
    per_unit: bool = False
    rounds_down: bool = False
    whole_from: int | None = None  # from this unit price on, a percentage rounds up to a whole major unit
    stacking: str = "one"
    with_deposit: bool = True
    tops_up: bool = False

    def group_of(self, coupon: "Coupon") -> object:
        """Of this layer's coupons with the same group, a price or a cart's line takes one at most."""
        if self.stacking == "one":
            return None
        return (self.stacking == "one_per_group" and coupon.group) or (coupon.id,)


class Policy(NamedTuple):
    progressive: bool
    layers: Sequence[Layer]
    exclusive: Sequence[Sequence[str]]
    subsidy_only: bool
    major_unit: int

    def excluded_by(self, layer: str) -> set[str]:
        """The layers that cannot be used together with this one."""
        return {name for rivals in self.exclusive if layer in rivals for name in rivals} - {layer}


class Coupon(NamedTuple):
    id: str
    layer: str
    amount: int = 0
    rate: int | None = None
    min_spend: int = 0
    min_quantity: int = 1
    repeat: bool = False
    cap: int | None = None
    group: str | None = None
    subsidy: bool = False
    track: str = "normal"
    starts_at: int = ALWAYS
    ends_at: int = NEVER
    preheat_at: int | None = None
    title: str | None = None
    buy: int = 0
    get: int = 0
    free_freight: bool = False  # then `layer` is empty
    budget: int | None = None  # what is left of it. `cap` is never higher

    def value(self, layer: Layer, major_unit: int, unit_price: int, quantity: int, base: int, layer_start: int) -> int:
        """The discount that this coupon gives on `quantity` units.

        `base` is the amount that `min_spend` is tested against. `layer_start` is the price left after earlier layers. A
        new field that affects the discount must also go into search/choices.py.
        """
        _, of_price, per_unit, rounds_down, whole_from, _, _, _ = layer
        rate, times = self.rate, quantity if per_unit else 1
        if self.buy:
            whole = unit_price * quantity if of_price else layer_start
            value, times = self.off_units(self.units_discounted(quantity), quantity, whole), 1
        elif rate is None:
            value = self.amount * (base // times // self.min_spend) if self.repeat else self.amount
        else:
            share = rate * (unit_price * quantity // times if of_price else layer_start)
            if whole_from is not None and unit_price >= whole_from:
                value = -(-share // (HUNDRED_PERCENT * major_unit)) * major_unit
            else:
                value = (share if rounds_down else share + _HALF) // HUNDRED_PERCENT
        return value * times if self.cap is None else min(value * times, self.cap)

    def units_discounted(self, quantity: int) -> int:
        """For "buy 2, get 1": how many of `quantity` units are discounted."""
        return self.get * (quantity // (self.buy + self.get))

    def off_units(self, units: int, quantity: int, whole: int) -> int:
        """This coupon's percentage of some `units` of a line, whose `quantity` units cost `whole`."""
        return money.half_up((self.rate or 0) * whole * units, HUNDRED_PERCENT * quantity)

    def off_freight(self, freight: int) -> int:
        return freight if self.cap is None else min(freight, self.cap)


class Activity(NamedTuple):
    unit_price: int  # the sale price, minus the amount by which `deposit_worth` exceeds the deposit
    id: str
    deposit: int = 0
    subsidy: bool = False
    track: str = "normal"
    starts_at: int = ALWAYS
    ends_at: int = NEVER
    preheat_at: int | None = None
    title: str | None = None


def applies(rule: Coupon | Activity, tracks: Collection[str], at: int) -> bool:
    """Whether the rule is live, and for a customer of these tracks."""
    return rule.starts_at <= at < rule.ends_at and (rule.track == "normal" or rule.track in tracks)


def activity_at(sales: Sequence[Activity], tracks: Collection[str], at: int) -> int:
    """The index of the activity that sets the unit price, or -1. `sales` has the lowest price first."""
    for index, sale in enumerate(sales):
        if applies(sale, tracks, at):
            return index
    return -1


def region_key(region: str) -> str:
    """A region's name normalised for comparison: letter case, outer spaces and Unicode form are ignored."""
    return unicodedata.normalize("NFKC", region).strip().casefold()


def code_key(code: str) -> str:
    """A coupon's code normalised for comparison, in the same way as a region."""
    return region_key(code)


class Freight(NamedTuple):
    amount: int = 0
    free_from: int | None = None
    free_after_discounts: bool = False

    def missing(self, price: int, remaining: int) -> int | None:
        """How much more must be spent for free freight, given the prices before and after coupons."""
        spent = remaining if self.free_after_discounts else price
        return None if self.free_from is None else max(0, self.free_from - spent)

    def due(self, price: int, remaining: int) -> int:
        return 0 if self.missing(price, remaining) == 0 else self.amount


class Tax(NamedTuple):
    rate: int = 0
    included: bool = False

    def of(self, remaining: int) -> int:
        return money.half_up(remaining * self.rate, HUNDRED_PERCENT + self.rate * self.included)

    def added(self, remaining: int) -> int:
        return 0 if self.included else self.of(remaining)

    def removed(self, goods: int) -> int:
        """The price to which adding this tax gives `goods`."""
        return goods if self.included else money.half_up(goods * HUNDRED_PERCENT, HUNDRED_PERCENT + self.rate)


_NO_FREIGHT = Freight()


class Sku(NamedTuple):
    id: str
    currency: str
    price: int
    activities: Sequence[Activity] = ()  # only those below `price`, sorted by price and then by id
    tax_rate: int = 0
    purchase_limit: int | None = None
    freights: dict[str, Freight] | None = None  # by `region_key`. The key "" holds the shop's default
    since: int = ALWAYS  # where the SKU's timeline starts. Rules that ended earlier may not have been loaded
    tax_included: bool = False
    regional_taxes: dict[str, Tax] | None = None  # by `region_key`
    title: str | None = None

    def tax(self, region: str = "") -> Tax:
        regional = region and self.regional_taxes and self.regional_taxes.get(region_key(region))
        return regional or Tax(self.tax_rate, self.tax_included)

    def goods(self, remaining: int, region: str = "") -> int:
        """The price after coupons, with tax."""
        if (self.tax_included or not self.tax_rate) and not self.regional_taxes:
            return remaining
        return remaining + self.tax(region).added(remaining)

    def freight(self, region: str = "") -> Freight:
        if not self.freights:
            return _NO_FREIGHT
        return self.freights.get(region and region_key(region)) or self.freights.get("") or _NO_FREIGHT
