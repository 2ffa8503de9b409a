"""The limits on redeeming a coupon (`uses`, `uses_per_customer` and `budget`), and who is asking for a price."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.terms import code_key
from backroom.pricing.rules.values import money


class Usage(NamedTuple):
    uses: int = 0
    spent: int = 0  # in minor units


UNUSED = Usage()


class Shopper:
    """Who asks for a cart or a simulation: the codes that they gave, and how often they have used each coupon."""

    def __init__(self, codes: Iterable[str] = (), uses: Mapping[str, int] | None = None) -> None:
        self.codes = {code_key(code): code for code in codes if code.strip()}
        self.uses = uses or {}

    def gave(self, code: str) -> str | None:
        """The code as the shopper wrote it, or None if they did not give it."""
        return self.codes.get(code_key(code))


def budget_left(coupon: Fields, usage: Usage) -> int | None:
    if "budget" not in coupon:
        return None
    return money.to_minor(coupon["budget"], coupon["currency"]) - usage.spent if coupon["budget"] != "0" else 0


def limit_reached(coupon: Fields, usage: Usage, customers_uses: int = 0) -> str | None:
    """Which limit leaves no room for another use: `used_up`, `budget` or `used_by_customer`.

    An `amount` is never given in part, so its budget ends when less than that is left.
    """
    if "uses" in coupon and usage.uses >= coupon["uses"]:
        return "used_up"
    left = budget_left(coupon, usage)
    if left is not None and (left <= 0 or left < money.to_minor(coupon.get("amount", "0"), coupon["currency"])):
        return "budget"
    if "uses_per_customer" in coupon and customers_uses >= coupon["uses_per_customer"]:
        return "used_by_customer"
    return None


def is_exceeded(coupon: Fields, usage: Usage, customers_uses: int) -> bool:
    """Whether these counts, which include a new use, are past one of the coupon's limits."""
    return (
        usage.uses > coupon.get("uses", usage.uses)
        or customers_uses > coupon.get("uses_per_customer", customers_uses)
        or (budget_left(coupon, usage) or 0) < 0
    )
