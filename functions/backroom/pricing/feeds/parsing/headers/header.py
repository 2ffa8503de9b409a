"""Finding a table's header, and from it the list that the table holds and the field of each column."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from backroom.backbone.errors import FieldError, Permanent
from backroom.pricing.feeds.options import FileOptions, invalid_option
from backroom.pricing.feeds.parsing.headers import remarks
from backroom.pricing.feeds.parsing.headers.columns import (
    AMOUNTS,
    MOMENTS,
    Columns,
    Headings,
    fields_of,
    normalise_name,
)
from backroom.pricing.feeds.parsing.tables import Cell, Table
from backroom.pricing.feeds.parsing.values import signs
from backroom.pricing.feeds.parsing.values.cells import fault_of
from backroom.pricing.feeds.shops.google import GoogleMerchant
from backroom.pricing.feeds.shops.shop_file import ShopFile
from backroom.pricing.feeds.shops.shopify import Shopify
from backroom.pricing.feeds.shops.woocommerce import WooCommerce
from backroom.pricing.rules.inputs.records import LISTS

_ROWS_SEARCHED = 50
_LONGEST_HEADING = 300
_SHOPS = (Shopify, WooCommerce, GoogleMerchant)
_BLOCKS = re.compile(r"(?<![a-z])(blocks?|blocked|blocklist|blacklist)(?![a-z])|拉黑|黑名单", re.IGNORECASE)
_ACTIVITIES = re.compile(r"activit|sale|promo|aktion|soldes|rebajas|活动", re.IGNORECASE)
_HISTORY = re.compile(r"histor|verlauf|历史", re.IGNORECASE)
_OF_A_SALE = {"starts_at", "ends_at", "preheat_at", "deposit", "deposit_worth", "track", "subsidy"}
_EXCLUSIONS = re.compile(
    r"exclu(?!siv)|except|exempt|deny|denied|banned|sperr|ausschlu|ausnahme|排除|除外|禁用|屏蔽", re.I
)
_MINOR_UNITS = {"分", "fen", "cent", "cents", "ct", "pence", "minorunits"}


@dataclass(frozen=True)
class Header:
    table: Table
    row: int  # counted from 1, as a spreadsheet shows it. 0 for an XML feed
    names: list[str]
    list_name: str
    columns: Columns
    complete: bool  # whether it has all that a new record needs
    shop: ShopFile | None = None

    @functools.cached_property
    def fields(self) -> dict[str, int]:
        """The index of each field's column."""
        return {field: indexes[0] for field, indexes in self.columns.items()}

    def heading(self, field: str) -> str:
        return self.names[self.fields[field]]

    def body(self) -> Iterator[tuple[int, list[Cell]]]:
        """The rows below the header, with their numbers. Each call reads the file again."""
        first = min(self.fields.values())
        for number, cells in islice(enumerate(self.table.rows(), 1), self.row, None):
            texts = [str(cell).strip() for cell in cells]
            # Skip empty rows, and repeats of the header, which concatenated files have.
            if any(texts) and not (texts[first : first + 1] == [self.names[first]] and texts == self.names):
                yield number, cells

    def texts(self, fields: Sequence[str]) -> Iterator[str]:
        """The filled text cells of these fields. Each call reads the file again."""
        indexes = [index for field, index in self.fields.items() if field in fields]
        cells = (row[index] for _, row in self.body() for index in indexes if index < len(row))
        return (cell.strip() for cell in cells if isinstance(cell, str) and cell.strip())

    def zone(self) -> ZoneInfo | None:
        """The time zone that the headings name, as in "Start (UTC)"."""
        zones = {zone for field in self.fields if field in MOMENTS and (zone := remarks.zone(self.heading(field)))}
        if len(zones) > 1:
            raise _invalid(f"row {self.row} names several time zones; write the times with their offsets")
        return next(iter(zones), None)

    def sign_above(self) -> str:
        """The currency that the rows above the header name, as in "Prices in CHF". Empty unless there is just one."""
        cells = (str(cell) for row in islice(self.table.rows(), max(self.row - 1, 0)) for cell in row)
        found = {sign for cell in cells for sign in signs.in_title(cell)}
        return min(found) if len(found) == 1 else ""

    @property
    def ignored(self) -> list[str]:
        read = {*self.fields.values(), *(self.shop.indexes.values() if self.shop else ())}
        return [name for index, name in enumerate(self.names) if name and index not in read]


def find(tables: Sequence[Table], file_name: str, options: FileOptions) -> Header:
    known = {field for record in LISTS.values() for field in record.model_fields}
    for option, fields in (
        ("columns", {*options.columns.values()} - {*fields_of("skus")}),
        ("defaults", options.defaults),
    ):
        if unknown := [field for field in fields if field and field not in known]:
            problem = f'no list has a field "{unknown[0]}"'
            raise invalid_option(option, f"{problem}, which `columns` or `defaults` names", problem)
    best = likeliest(tables, file_name, options)
    if not best:
        raise _no_header(file_name, options)
    if len(best) > 1 and best[0][0].table.sheet:
        sheets = ", ".join(f'"{found[0].table.sheet}"' for found in best)
        raise _needs("sheet", f"the sheets {sheets} all hold records; choose one")
    header = _one_list(best[0], file_name)
    if not (options.list_name or header.shop):
        _refuse_unclear_list(header, file_name, options)
    _check_remarks(header, options)
    _check_options(header, options)
    return header


def likeliest(tables: Sequence[Table], file_name: str, options: FileOptions) -> list[list[Header]]:
    """The headers of each table that has any, the best fitting table first. Nothing is checked."""
    found = (_best_row(table, file_name, options) for table in tables)
    return sorted(filter(None, found), key=lambda headers: _fit(headers[0]), reverse=True)


def _check_remarks(header: Header, options: FileOptions) -> None:
    for field in header.fields.keys() & set(AMOUNTS):
        if normalise_name(remarks.of(header.heading(field))) in _MINOR_UNITS:
            raise _invalid(f'the column "{header.heading(field)}" must hold whole units, such as 12.99')
    mapped = {normalise_name(name) for name in options.columns}
    for field in header.fields:
        if normalise_name(heading := header.heading(field)) not in mapped and not remarks.fits(field, heading):
            problem = "as it is, given what it has in brackets; rename it, or give its field"
            zone, plain_zone = (", and the zone as `time_zone`", " and time zone") if field in MOMENTS else ("", "")
            detail = f'the column "{heading}" may not hold `{field}` {problem} with `columns`{zone}'
            raise invalid_option(
                "columns", detail, f'the column "{heading}" may not hold {field} {problem}{plain_zone}'
            )


def _check_options(header: Header, options: FileOptions) -> None:
    present = {normalise_name(name) for name in header.names}
    if absent := [name for name, field in options.columns.items() if field and normalise_name(name) not in present]:
        actual = f"row {header.row} has {', '.join(header.names)}"
        detail = f'`columns` names "{absent[0]}", but {actual}'
        raise invalid_option("columns", detail, f'there is no column "{absent[0]}"; {actual}')
    if foreign := [field for field in options.defaults if field not in LISTS[header.list_name].model_fields]:
        detail = f'`defaults` names "{foreign[0]}", which {header.list_name} do not have'
        raise invalid_option("defaults", detail, f'{header.list_name} have no field "{foreign[0]}"')
    _check_defaults(header.list_name, options)
    for field, indexes in header.columns.items():
        if len(indexes) > 1:
            columns = f"columns {indexes[0] + 1} and {indexes[1] + 1}"
            raise _invalid(f"row {header.row}: {columns} are both `{field}`; rename one")


def _check_defaults(list_name: str, options: FileOptions) -> None:
    """Refuse a bad default once, and not as a fault of each row."""
    try:
        LISTS[list_name].model_validate(options.defaults)
    except ValidationError as invalid:
        for error in invalid.errors():
            if error["loc"] and (field := error["loc"][0]) in options.defaults:
                problem = f"the default {field}, “{options.defaults[str(field)]}”, {fault_of(error).problem}"
                raise invalid_option("defaults", f"`defaults`: {problem}", problem) from invalid


def _best_row(table: Table, file_name: str, options: FileOptions) -> list[Header]:
    """Find the row that looks most like a header. Returns one `Header` for each list that it fits equally well."""
    # Past prices have the columns of a sale, so only `list` or the file's name can say that a file holds them.
    is_history = _HISTORY.search(f"{file_name} {table.sheet}")
    lists = [options.list_name] if options.list_name else [name for name in LISTS if is_history or name != "history"]
    rows: Iterable[tuple[int, Sequence[Cell]]] = (
        [(0, table.headings)] if table.headings else enumerate(islice(table.rows(), _ROWS_SEARCHED), 1)
    )
    best: list[Header] = []
    for number, cells in rows:
        headings = Headings([str(cell).strip()[:_LONGEST_HEADING] for cell in cells[:1000]], options.columns)
        if "skus" in lists and (of_a_shop := _shop_header(table, number, headings)):
            return [of_a_shop]
        for header in _candidates(table, number, headings, lists, options):
            if not best or _fit(header) > _fit(best[0]):
                best = [header]
            elif _fit(header) == _fit(best[0]) and header.row == best[0].row:
                best.append(header)
    return best


def _fit(header: Header) -> tuple[bool, int, bool]:
    return bool(header.shop), len(header.fields), header.complete


def _shop_header(table: Table, number: int, headings: Headings) -> Header | None:
    kind = GoogleMerchant if table.headings else next((each for each in _SHOPS if each.fits(headings)), None)
    if kind is None:
        return None
    shop = kind(headings, lambda: islice(table.rows(), number, None))
    columns = {field: indexes for field, indexes in shop.columns.items() if field in fields_of("skus")}
    return Header(table, number, list(headings.names), "skus", columns, True, shop) if columns else None


def _candidates(
    table: Table, number: int, headings: Headings, lists: Sequence[str], options: FileOptions
) -> Iterator[Header]:
    for name in lists:
        columns = headings.by_field(name)
        given, record = columns.keys() | options.defaults.keys(), LISTS[name]
        needed = {field for field in record.key_fields if record.model_fields[field].is_required()}
        # One word that happens to be a field's name, such as a title "Coupon", is no header.
        if columns and needed <= given and (len(given) > 1 or options.list_name):
            complete = given >= {*needed, *record.required}
            yield Header(table, number, list(headings.names), name, columns, complete)


def _one_list(candidates: list[Header], file_name: str) -> Header:
    by_list = {header.list_name: header for header in candidates}
    called = f"{file_name} {candidates[0].table.sheet or ''}"
    if by_list.keys() == {"relations", "blocks"}:  # they have the same columns
        if _EXCLUSIONS.search(called) and not _BLOCKS.search(called):
            raise _needs("list", "these columns could be relations or, by the file's name, blocks; say which")
        return by_list["blocks" if _BLOCKS.search(called) else "relations"]
    named = [header for name, header in by_list.items() if name in called.lower()]
    if len(candidates) > 1 and len(named) != 1:
        raise _needs("list", f"these columns could be {' or '.join(by_list)}; say which")
    return (named or candidates)[0]


def _refuse_unclear_list(header: Header, file_name: str, options: FileOptions) -> None:
    """Refuse a file that could hold either SKUs or activities. A wrong guess could make a sale price permanent."""
    of_activities = Headings(header.names, options.columns).by_field("activities")
    read = set(header.fields.values()) if header.list_name == "skus" else set()
    of_a_sale = _OF_A_SALE & {
        *(field for field, found in of_activities.items() if found[0] not in read),
        *options.defaults,
    }
    if header.list_name == "skus" and of_a_sale:
        problem = "and activities need an id, a sku and a price; add what is missing, or say"
        detail = f"skus have no `{min(of_a_sale)}`, {problem} with `list` that these are skus or history"
        raise invalid_option("list", detail, f"skus have no {min(of_a_sale)}, {problem} that these are skus or history")
    if header.list_name == "activities" and not (of_a_sale or _ACTIVITIES.search(f"{file_name} {header.table.sheet}")):
        problem = "these columns could be skus or activities; say which"
        errors = [
            FieldError("list", "invalid_value", problem),
            FieldError("columns", "invalid_value", "say which is the id"),
        ]
        raise Permanent("invalid_file", f"{problem} with `list`, and which is the id with `columns`", errors=errors)


def _no_header(file_name: str, options: FileOptions) -> Permanent:
    record = LISTS[options.list_name or "skus"]
    example = ", ".join((*record.key_fields, *record.required))
    problem = f'"{file_name}" has no header with the columns of a list, such as {example}'
    return invalid_option("columns", f"{problem}; `columns` maps other names", f"{problem}; give each column its field")


def _needs(option: str, problem: str) -> Permanent:
    return invalid_option(option, f"{problem} with `{option}`", problem)


def _invalid(detail: str) -> Permanent:
    return Permanent("invalid_file", detail)
