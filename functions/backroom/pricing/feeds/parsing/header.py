"""Finding a table's header, and from it the list that the table holds and the field of each column."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from backroom.backbone.errors import FieldError, Permanent
from backroom.pricing.feeds.options import FileOptions, invalid_option
from backroom.pricing.feeds.parsing import remarks, signs
from backroom.pricing.feeds.parsing.tables import Cell, Table
from backroom.pricing.rules.records import AMOUNTS, LISTS, MOMENTS

_ROWS_SEARCHED = 50
# Other names for a field. They count only where no column has the field's own name.
_ALIASES = {
    "id": "编号",
    "sku": "skuid 商品编号 商品id",
    "coupon": "couponid 优惠券 优惠券id",
    "price": "价格 售价",
    "title": "name 标题 名称 商品名称",
    "shop": "shopid 店铺",
    "listing": "listingid 渠道",
    "currency": "币种",
    "amount": "金额 面额",
    "min_spend": "门槛",
    "region": "地区",
    "starts_at": "start starts startat startdate starttime validfrom 开始时间",
    "ends_at": "end ends endat enddate endtime validto validuntil 结束时间",
}
_IDS = {"skus": "sku skuid 商品编号 商品id", "coupons": "coupon couponid 优惠券id", "activities": "activity activityid"}
_BLOCKS = re.compile(r"(?<![a-z])(blocks?|blocked|blocklist|blacklist)(?![a-z])|拉黑|黑名单", re.IGNORECASE)
_ACTIVITIES = re.compile(r"activit|sale|promo|活动", re.IGNORECASE)
_OF_A_SALE = {"starts_at", "ends_at", "preheat_at", "deposit", "deposit_worth", "track", "subsidy"}
_AMOUNT_NAMES = {name for field in AMOUNTS for name in (field.replace("_", ""), *_ALIASES.get(field, "").split())}
_EXCLUSIONS = re.compile(
    r"exclu(?!siv)|except|exempt|deny|denied|banned|sperr|ausschlu|ausnahme|排除|除外|禁用|屏蔽", re.I
)
_MINOR_UNITS = {"分", "fen", "cent", "cents", "ct", "pence", "minorunits"}


@dataclass(frozen=True)
class Header:
    table: Table
    row: int  # counted from 1, as a spreadsheet shows it
    names: list[str]
    list_name: str
    fields: dict[str, int]  # the index of each field's column
    complete: bool  # whether it has all that a new record needs

    def heading(self, field: str) -> str:
        return self.names[self.fields[field]]

    def zone(self) -> ZoneInfo | None:
        """The time zone that the headings name, as in "Start (UTC)"."""
        zones = {zone for field in self.fields if field in MOMENTS and (zone := remarks.zone(self.heading(field)))}
        if len(zones) > 1:
            raise _invalid(f"row {self.row} names several time zones; write the times with their offsets")
        return next(iter(zones), None)

    def sign_above(self) -> str:
        """The currency that the rows above the header name, as in "Prices in CHF". Empty unless there is just one."""
        cells = (str(cell) for row in islice(self.table.rows(), self.row - 1) for cell in row)
        found = {sign for cell in cells for sign in signs.in_title(cell)}
        return min(found) if len(found) == 1 else ""

    @property
    def ignored(self) -> list[str]:
        return [name for index, name in enumerate(self.names) if name and index not in self.fields.values()]


def normalise_name(name: object) -> str:
    """Makes "Min. Spend", "minSpend" and "min_spend" the same name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name))).casefold()


def find(tables: Sequence[Table], file_name: str, options: FileOptions) -> Header:
    known = {field for record in LISTS.values() for field in record.model_fields}
    for option, fields in (("columns", options.columns.values()), ("defaults", options.defaults.keys())):
        if unknown := [field for field in fields if field and field not in known]:
            problem = f'no list has a field "{unknown[0]}"'
            raise invalid_option(option, f"{problem}, which `columns` or `defaults` names", problem)
    best = [found for table in tables if (found := _best_row(table, options))]
    if not best:
        raise _no_header(file_name, options)
    if len(best) > 1 and best[0][0].table.sheet:
        sheets = ", ".join(f'"{found[0].table.sheet}"' for found in best)
        raise _needs("sheet", f"the sheets {sheets} all hold records; choose one")
    header = _one_list(max(best, key=lambda found: _fit(found[0])), file_name)
    if not options.list_name:
        _refuse_unclear_list(header, file_name, options)
    _check_remarks(header, options)
    _check_options(header, options)
    return header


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
    for field, indexes in _columns_by_field(header.names, header.list_name, options).items():
        if len(indexes) > 1:
            columns = f"columns {indexes[0] + 1} and {indexes[1] + 1}"
            raise _invalid(f"row {header.row}: {columns} are both `{field}`; rename one")


def _best_row(table: Table, options: FileOptions) -> list[Header]:
    """Find the row that looks most like a header. Returns one `Header` for each list that it fits equally well."""
    best: list[Header] = []
    for number, cells in enumerate(islice(table.rows(), _ROWS_SEARCHED), 1):
        for header in _candidates(table, number, cells, options):
            if not best or _fit(header) > _fit(best[0]):
                best = [header]
            elif _fit(header) == _fit(best[0]) and header.row == best[0].row:
                best.append(header)
    return best


def _fit(header: Header) -> tuple[int, bool]:
    return len(header.fields), header.complete


def _candidates(table: Table, number: int, cells: list[Cell], options: FileOptions) -> Iterator[Header]:
    names = [str(cell).strip() for cell in cells[:1000]]
    for name in [options.list_name] if options.list_name else LISTS:
        fields = {field: indexes[0] for field, indexes in _columns_by_field(names, name, options).items()}
        given, record = fields.keys() | options.defaults.keys(), LISTS[name]
        needed = {field for field in record.key_fields if record.model_fields[field].is_required()}
        # One word that happens to be a field's name, such as a title "Coupon", is no header.
        if fields and needed <= given and (len(given) > 1 or options.list_name):
            yield Header(table, number, names, name, fields, given >= {*record.key_fields, *record.required})


def _columns_by_field(names: Sequence[str], list_name: str, options: FileOptions) -> dict[str, list[int]]:
    mapped = {normalise_name(name): field for name, field in options.columns.items()}
    free = [None if normalise_name(name) in mapped else _without_remark(name) for name in names]
    found = {}
    for field in LISTS[list_name].model_fields:
        aliases = f"{_ALIASES.get(field, '')} {_IDS.get(list_name, '') if field == 'id' else ''}".split()
        indexes = (
            [index for index, name in enumerate(names) if mapped.get(normalise_name(name)) == field]
            or [index for index, name in enumerate(free) if name == normalise_name(field)]
            or [index for index, name in enumerate(free) if name in aliases]
        )
        if indexes:
            found[field] = indexes
    return found


@functools.lru_cache(maxsize=4096)
def _without_remark(name: str) -> str:
    """A heading normalised, without brackets or currency: "Price (net)" and "Price in EUR" both give "price"."""
    name = remarks.REMARK.sub("", name)
    found = re.fullmatch(r"(.+?)(?:[\s_]in)?[\s_]+(\S{1,4})", name)
    is_an_amount = found and normalise_name(found[1]) in _AMOUNT_NAMES
    return normalise_name(found[1] if found and is_an_amount and signs.in_heading(name) == found[2] else name)


def _one_list(candidates: list[Header], file_name: str) -> Header:
    by_list, called = (
        {header.list_name: header for header in candidates},
        f"{file_name} {candidates[0].table.sheet or ''}",
    )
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
    of_a_sale = _OF_A_SALE & {*_columns_by_field(header.names, "activities", options), *options.defaults}
    if header.list_name == "skus" and of_a_sale:
        problem = "and activities need an id, a sku and a price; add what is missing, or say"
        detail = f"skus have no `{min(of_a_sale)}`, {problem} with `list` that these are skus"
        raise invalid_option("list", detail, f"skus have no {min(of_a_sale)}, {problem} that these are skus")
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
