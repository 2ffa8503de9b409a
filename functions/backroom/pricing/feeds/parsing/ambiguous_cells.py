"""Reads numbers and dates. One with several readings is read as the rest of the file suggests, or refused."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from backroom.pricing.changes.currencies import PossibleCurrencies
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing.headers.columns import AMOUNTS, MOMENTS
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.tables import Cell, Number
from backroom.pricing.feeds.parsing.values import dates, numbers, signs
from backroom.pricing.feeds.parsing.values.cells import (
    NO_VALUE,
)
from backroom.pricing.rules.inputs.records import COUNTS
from backroom.pricing.rules.values import money

NUMBERS = (*AMOUNTS, *COUNTS, "percent")


class Ambiguous(ValueError):
    """A cell has several readings, and one of the import's options would choose among them."""

    def __init__(self, code: str, readings: Iterable[str], how_to_choose: str) -> None:
        self.code, self.plain = code, f"may be {' or '.join(readings)}"
        super().__init__(f"{self.plain}; {how_to_choose}")


class NumberReader:
    """Reads the numbers of one row after another, and notes the currency signs that they are written with."""

    def __init__(self, header: Header, options: FileOptions, currency: str | None) -> None:
        """`currency` is the likely one for rows that name none. It is used only to decide what 1.250 means."""
        self._header, self._options, self._currency = header, options, currency
        amounts = header.fields.keys() & set(AMOUNTS)
        # A currency column wins over a currency in the title.
        above = "" if "currency" in header.fields else header.sign_above()
        headings = {field: signs.in_heading(header.heading(field)) or above for field in amounts}
        self._column_units = {field: unit for field, unit in headings.items() if unit}
        self._cells: list[Cell] = []
        self.units: dict[str, str] = {}  # the current row's sign or code, for each amount that has one

    def start_row(self, cells: list[Cell]) -> None:
        self._cells, self.units = cells, dict(self._column_units)

    @functools.cached_property
    def currencies(self) -> PossibleCurrencies:
        """The currencies that fit every sign and code in the file. It takes one more pass over the file."""
        units, fields = set(self._column_units.values()), self._header.fields
        amounts = [index for field, index in fields.items() if field in AMOUNTS]
        codes = [fields["currency"]] if "currency" in fields else []
        for cells in islice(self._header.table.rows(), self._header.row, None):
            units.update(_unit_of(cells[index]) for index in amounts if index < len(cells))
            units.update(text for n in codes if n < len(cells) and signs.currencies(text := str(cells[n])))
        units -= {"", "%"}
        return frozenset.intersection(*map(signs.likely_currencies, units)) if units else None

    def read(self, field: str, cell: str | Number) -> str | None:
        if isinstance(cell, Number):
            self.units |= {field: cell.sign} if cell.sign and field in AMOUNTS else {}
            return f"{cell.value:f}"
        if numbers.PLAIN.fullmatch(cell) and self._options.decimal != ",":  # nearly every cell
            return cell
        if cell.lower() in NO_VALUE:
            return None
        if re.fullmatch(r"\d([.,]\d+)?[Ee][+-]?\d\d?", cell):
            return cell.replace(",", ".")
        digits, unit = numbers.split(cell)
        if unit and (unit == "%") != (field == "percent"):
            raise ValueError("is not a percentage" if field == "percent" else "is a percentage, and not an amount")
        if unit and field in AMOUNTS:
            heading = self._column_units.get(field)
            if heading and signs.currencies(heading).isdisjoint(signs.currencies(unit)):
                raise ValueError(f"is in {unit}, and its heading says {heading}")
            unit = min(unit, heading or unit, key=lambda each: len(signs.likely_currencies(each)))
            self.units[field] = unit
        found = numbers.readings(digits)
        if not found:
            raise ValueError("is not a number")
        if len(set(found.values())) == 1 and not self._options.decimal:
            return next(iter(found.values()))
        mark = self._options.decimal or self._decimal_mark or self._likely_mark(field, digits, unit)
        if mark and mark in digits and not self._options.decimal and field in AMOUNTS and self._currency_digits() == 0:
            mark = None  # 1.000 yen is unlikely to mean one yen, so refuse it as ambiguous
        if mark is None:
            raise Ambiguous("ambiguous_number", found.values(), "say which is the decimal mark with `decimal`")
        if mark not in found:
            raise ValueError(f"is not a number with the decimal mark “{mark}”")
        return found[mark]

    def _likely_mark(self, field: str, digits: str, unit: str) -> str | None:
        """Guess the decimal mark of 1,299 or 1.299 when the file's other numbers do not show it."""
        own, other = (",", ".") if "," in digits else (".", ",")
        if field == "percent":
            return own
        if field in COUNTS:
            return other
        if own == "." and self._currency_digits() == 3:
            return "."
        return "." if own == "," and unit in ("¥", "元", "円", "£", "₹", "₩", "US$") else None

    def _currency_digits(self) -> int | None:
        """How many decimals the current row's currency has, or None if the currency is unknown."""
        index = self._header.fields.get("currency", len(self._cells))
        named = "".join(map(str, self._cells[index : index + 1])).strip() or self._options.defaults.get("currency")
        written = [*map(signs.likely_currencies, self.units.values())]
        named = named or next((min(each) for each in written if len(each) == 1), self._currency)
        try:
            return money.digits(str(named).upper())
        except ValueError:
            return None

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        return _consensus(self._header.texts(NUMBERS), lambda text: numbers.readings(numbers.split(text).digits))


class DateReader:
    def __init__(self, header: Header, options: FileOptions) -> None:
        self._header, self._given_order = header, options.date_order

    def read(self, _: str, cell: str | Number) -> str | None:
        text = str(cell)
        if text.lower() in NO_VALUE:
            return None
        found = dates.readings(text)
        if not found:
            raise ValueError("is not a date or a time, such as 2027-01-31 09:00")
        if len(set(found.values())) == 1 and not self._given_order:
            return next(iter(found.values()))
        order = self._given_order or self._date_order
        if order is None:
            raise Ambiguous("ambiguous_date", found.values(), "say which with `date_order`")
        if order not in found:
            raise ValueError(f"is not a date in the order {order}")
        return found[order]

    def read_period(self, field: str, cell: str | Number) -> list[str | None] | None:
        if str(cell).lower() in NO_VALUE:
            return None
        ends = str(cell).split("/")
        if len(ends) != 2:
            raise ValueError("is not a start and an end, such as 2027-11-26T00:00+0100/2027-11-29T23:59+0100")
        return [self.read(field, end.strip()) for end in ends]

    @functools.cached_property
    def _date_order(self) -> str | None:
        return _consensus(self._header.texts(MOMENTS), dates.readings)


def _unit_of(cell: Cell) -> str:
    if not isinstance(cell, str):
        return cell.sign if isinstance(cell, Number) else ""
    try:
        return "" if cell.replace(",", "").replace(".", "").isdigit() else numbers.split(cell.strip()).unit
    except ValueError:
        return ""


def _consensus(texts: Iterator[str], readings: Callable[[str], dict[str, str]]) -> str | None:
    """The decimal mark or date order under which all the texts can be read, if there is exactly one."""
    possible: set[str] | None = None
    for text in texts:
        with contextlib.suppress(ValueError):
            if found := readings(text):
                possible = set(found) if possible is None else possible & found.keys()
    return possible.pop() if possible and len(possible) == 1 else None
