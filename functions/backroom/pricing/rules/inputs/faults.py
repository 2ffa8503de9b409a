"""Validates a record after a patch has been merged into it."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from backroom.backbone.errors import FieldError
from backroom.pricing.rules.inputs.records import AMOUNTS, LISTS, Fields
from backroom.pricing.rules.values import money, times

_LARGE_FACTOR = 10


class Fault(NamedTuple):
    field: str | None  # None if it is about the whole record or row
    problem: str  # such as "is missing". It follows the field's name, and may name the API's fields and options
    code: str = "invalid_value"
    plain: str | None = None  # `problem` reworded without the API's names, if it contains any

    def at(self, path: str) -> FieldError:
        """This fault as a `FieldError`. `path` is the record's place in the request, such as `coupons[2]`."""
        return FieldError(f"{path}.{self.field}" if self.field else path, self.code, self.plain or self.problem)


def find(list_name: str, record: Fields, currency: str | None) -> Iterator[Fault]:
    for field in LISTS[list_name].required:
        if field not in record and not record.get("free_freight"):
            yield Fault(field, "is missing", "missing_field")
    for field in AMOUNTS:
        if currency and field in record and not money.fits(record[field], currency):
            yield Fault(field, f"has more decimals than {currency} has")
    has_window = "starts_at" in record and "ends_at" in record
    if has_window and times.instant_of(record["ends_at"]) < times.instant_of(record["starts_at"]):
        yield Fault("ends_at", "is before `starts_at`", plain="is before the start")
    if list_name == "coupons":
        yield from _of_coupon(record)
    if "deposit" in record or "deposit_worth" in record:
        deposit = Decimal(record.get("deposit", 0))
        if not deposit <= Decimal(record.get("deposit_worth", deposit)) <= Decimal(record["price"]):
            problem = "must lie between `deposit` and `price`"
            if "deposit_worth" in record:
                yield Fault("deposit_worth", problem, plain="must lie between the deposit and the price")
            else:
                yield Fault("deposit", problem, plain="must not be more than the price")


def _of_coupon(coupon: Fields) -> Iterator[Fault]:
    if "amount" in coupon and "percent" in coupon:
        plain = "cannot go with a percentage; clear one of them"
        yield Fault("amount", "cannot go with a `percent`; clear one of them", plain=plain)
    if ("buy" in coupon) != ("get" in coupon):
        missing, given = ("get", "buy") if "buy" in coupon else ("buy", "get")
        yield Fault(
            missing, f"is missing, and `{given}` needs it", "missing_field", f"is missing, and {given} needs it"
        )
    if "buy" in coupon and "percent" not in coupon:
        yield Fault("percent", "is missing; give 100 to make the units free", "missing_field")
    if coupon.get("free_freight"):
        if "amount" in coupon or "percent" in coupon:
            yield Fault("free_freight", "cannot go with an amount or a percentage; make two coupons with one code")
    elif "amount" not in coupon and "percent" not in coupon:
        yield Fault("amount", "is missing, and so is `percent`", "missing_field", "is missing, and so is a percentage")
    if coupon.get("repeat") and "amount" in coupon and coupon.get("min_spend", "0") == "0":
        yield Fault("repeat", "needs a `min_spend` above 0", plain="needs a minimum spend above 0")


def large_change(list_name: str, before: Fields, after: Fields) -> Fault | None:
    """A fault if an amount moves more than tenfold, or a price falls to zero. That is often a typing mistake."""
    if list_name == "taxes":
        return None
    for field in (*AMOUNTS, "percent"):
        if field in before and field in after and before[field] not in ("0", after[field]):
            old, new = Decimal(before[field]), Decimal(after[field])
            if field == "price" and not new:
                return Fault(field, f"falls to zero, from {old}", "large_change")
            converted = len({before.get("currency"), after.get("currency")} - {None}) > 1
            if new and not converted and not old / _LARGE_FACTOR <= new <= old * _LARGE_FACTOR:
                direction = "rises" if new > old else "falls"
                return Fault(field, f"{direction} more than tenfold, from {old}", "large_change")
    return None
