"""Turns a table's rows into patches, and describes the faults of bad rows."""

from collections.abc import Callable, Iterator
from datetime import tzinfo
from typing import NamedTuple

from pydantic import ValidationError

from backroom.backbone.errors import FieldError
from backroom.pricing.changes.currencies import PossibleCurrencies
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import misaligned_rows, sale_columns
from backroom.pricing.feeds.parsing.ambiguous_cells import NUMBERS, Ambiguous, DateReader, NumberReader
from backroom.pricing.feeds.parsing.headers.columns import MOMENTS, SALE_PRICES
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.sale_columns import Sale
from backroom.pricing.feeds.parsing.tables import Cell, Number, Unreadable
from backroom.pricing.feeds.parsing.values import signs
from backroom.pricing.feeds.parsing.values.cells import (
    fault_of,
    read_categories,
    read_currency,
    read_flag,
    read_product,
    read_text,
    read_word,
)
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.records import FLAGS, LISTS, WORDS, Fields
from backroom.pricing.rules.inputs.reports import SkipReason


class Row(NamedTuple):
    number: int
    cells: list[Cell]
    patch: Fields  # for a bad row, the cells that could be read
    units: dict[str, str]  # maps an amount's field to the currency sign or code that it was written with
    fault: Fault | None
    lost_key: bool = False  # its key is unreadable, so it is unknown which record it meant
    sale: Sale | None = None
    skipped: SkipReason | None = None  # why this row of a shop's file is no SKU that can be bought

    @property
    def currencies(self) -> PossibleCurrencies:
        return frozenset.intersection(*map(signs.likely_currencies, self.units.values())) if self.units else None


class RowReader:
    def __init__(self, header: Header, options: FileOptions, zone: tzinfo, currency: str | None) -> None:
        """`currency` is the likely one for rows that name none."""
        self._header, self._options, self._zone = header, options, zone
        self._numbers, self._dates = NumberReader(header, options, currency), DateReader(header, options)
        self._record = LISTS[header.list_name]
        self._columns = [(field, index, self._parser(field)) for field, index in header.fields.items()]
        # A tax without a SKU is the tax of all SKUs. In a file with no other kind of key, that is a cell left empty.
        keys = header.fields.keys() & set(self._record.key_fields)
        self._needs_sku = header.list_name == "taxes" and keys == {"sku"}
        self._has_sales = not header.fields.keys().isdisjoint(SALE_PRICES)
        # Coupons and activities may have no value in a column without a heading, as it could be a condition that would
        # be lost. The first column is exempt, because it often numbers the rows.
        of_promotions = header.list_name in ("coupons", "activities")
        self._allowed_columns = (
            {0, *(index for index, name in enumerate(header.names) if name)} if of_promotions else None
        )
        self.unreadable_barcodes = 0

    def __iter__(self) -> Iterator[Row]:
        return (self._read(number, cells) for number, cells in self._header.body())

    @property
    def currencies(self) -> PossibleCurrencies:
        return self._numbers.currencies

    def describe(self, row: Row, fault: Fault) -> str:
        """The fault as a sentence that names its row and column."""
        if fault.field not in self._header.fields:
            return f"row {row.number}: {f'`{fault.field}` ' if fault.field else ''}{fault.problem}"
        cell, problem = self._quote(row, fault.field, fault.problem)
        return f'row {row.number}, column "{self._header.heading(fault.field)}": {cell or "it"} {problem}'

    def error(self, row: Row, fault: Fault) -> FieldError:
        """The fault as a `FieldError`. Its path ends in the column's heading or, without a column, the field's name."""
        if fault.field not in self._header.fields:
            return fault.at(f"rows[{row.number}]")
        cell, problem = self._quote(row, fault.field, fault.plain or fault.problem)
        path = f"rows[{row.number}].{self._header.heading(fault.field)}"
        return FieldError(path, fault.code, f"{cell} {problem}".lstrip())

    def _quote(self, row: Row, field: str, problem: str) -> tuple[str, str]:
        """The field's cell in quotation marks, or "" if it is empty, and the problem worded to follow that."""
        index = self._header.fields[field]
        cell = str(row.cells[index]).strip()[:60] if index < len(row.cells) else ""
        if not cell:
            return "", problem
        cell = cell if cell.isprintable() else repr(cell)[1:-1]
        return f"“{cell}”", "is no value, and one is needed" if problem == "is missing" else problem

    def _read(self, number: int, cells: list[Cell]) -> Row:
        patch, faults = dict(self._options.defaults), list[Fault]()
        if misaligned := self._header.table.delimiter and misaligned_rows.fault(self._header, number, cells):
            faults.append(Fault(None, misaligned))
        shop, skipped, sale = self._header.shop, None, None
        if shop and not faults:
            cells = shop.completed(cells)
            try:
                skipped = shop.skip_reason(cells)
            except ValueError as error:
                faults.append(Fault(None, str(error)))
        self._numbers.start_row(cells)
        if self._allowed_columns and (
            stray := [n for n, cell in enumerate(cells) if n not in self._allowed_columns and str(cell).strip()]
        ):
            faults.append(Fault(None, f"has a value in column {stray[0] + 1}, which has no heading"))
        for field, index, parse in self._columns:
            cell = cells[index] if index < len(cells) else ""
            try:
                if isinstance(cell, Unreadable):
                    raise ValueError("cannot be read; open the workbook, mend it and save it again")
                value = parse(field, cell.strip() if isinstance(cell, str) else cell)
            except Ambiguous as error:
                faults.append(Fault(field, str(error), error.code, error.plain))
            except ValueError as error:
                if field == "product":  # spreadsheets round most barcodes, and that is no reason to refuse a price
                    self.unreadable_barcodes += 1
                else:
                    faults.append(Fault(field, str(error)))
            else:
                patch[field] = patch.get(field) if value is None else value
        if shop:
            shop.finish(patch, cells)
            if not patch.get("product"):  # the user may have given one that the shop does not know
                patch.pop("product", None)
        if skipped:
            return Row(number, cells, patch, self._numbers.units, None, skipped=skipped)
        if self._needs_sku and not patch.get("sku"):
            faults.append(Fault("sku", "is missing", "missing_field"))
        if self._has_sales:
            sale, of_sale = sale_columns.take(patch, self._zone, is_shop_export=bool(shop))
            faults += of_sale
        try:
            patch = self._record.model_validate(patch).normalised(self._zone)
        except ValidationError as error:
            faults.append(fault_of(error.errors()[0]))
        has_bad_key = any(fault.field in self._record.key_fields for fault in faults)
        lost_key = has_bad_key or (bool(shop) and not patch.get("id"))
        return Row(number, cells, patch, self._numbers.units, faults[0] if faults else None, lost_key, sale)

    def _parser(self, field: str) -> Callable[[str, str | Number], object]:
        if field in NUMBERS:
            return self._numbers.read
        if field == "sale_period":
            return self._dates.read_period
        if field in MOMENTS:
            return self._dates.read
        if field in FLAGS:
            return read_flag
        if field in WORDS:
            return read_word
        return {"currency": read_currency, "categories": read_categories, "product": read_product}.get(field, read_text)
