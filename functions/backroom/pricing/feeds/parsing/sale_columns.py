"""Reads the sale in a SKU's row. Either `sale_price` is below `price`, or `price` is below `compare_at_price`."""

from datetime import tzinfo
from decimal import Decimal
from typing import NamedTuple

from pydantic import ValidationError

from backroom.pricing.feeds.parsing.headers.columns import SALE_DATES, SALE_PRICES
from backroom.pricing.feeds.parsing.values.cells import fault_of
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.records import Activity, Fields


class Sale(NamedTuple):
    terms: Fields  # an activity's `price`, `starts_at` and `ends_at`
    columns: dict[str, str]  # for each of those, the field of the column that it came from

    def in_row(self, fault: Fault) -> Fault:
        """A fault of the activity, as a fault of the row."""
        return fault._replace(field=self.columns.get(fault.field or ""))


def take(patch: Fields, zone: tzinfo, *, is_shop_export: bool) -> tuple[Sale | None, list[Fault]]:
    """Take the sale's fields out of the patch, and leave the regular price in it."""
    price, compare_at, starts_at, ends_at, period = (patch.pop(field, None) for field in SALE_PRICES + SALE_DATES)
    columns = {"price": "sale_price", "starts_at": "sale_starts_at", "ends_at": "sale_ends_at"}
    regular = patch.get("price")
    if period:
        starts_at, ends_at = period
        columns |= dict.fromkeys(("starts_at", "ends_at"), "sale_period")
    if price and regular and Decimal(price) >= Decimal(regular):
        # Shops ignore such a sale price. In another file, the heading may mean the price at which the SKU is sold.
        if not is_shop_export and Decimal(price) > Decimal(regular):
            return None, [Fault("sale_price", f"is above the price, {regular}")]
        price = None
    if compare_at and regular and Decimal(compare_at) > Decimal(regular):
        if price:
            return None, [Fault("compare_at_price", "is a third price, beside the price and the sale price")]
        patch["price"], price, columns["price"] = compare_at, regular, "price"
    if not price:
        return None, []
    terms = {"price": price, "starts_at": starts_at, "ends_at": ends_at}
    try:
        checked = Activity.model_validate({"id": "sale", **terms}).normalised(zone)
    except ValidationError as error:
        return None, [Sale(terms, columns).in_row(fault_of(error.errors()[0]))]
    return Sale({field: checked[field] for field in terms}, columns), []
