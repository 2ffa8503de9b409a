"""Refuses a file with an unknown column that may hold a price or a condition, until the user maps or ignores it."""

import difflib
import re
from contextlib import suppress
from itertools import islice

from backroom.backbone.errors import FieldError, Permanent
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing.headers.columns import fields_of, normalise_name
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.tables import Cell, Number
from backroom.pricing.feeds.parsing.values import numbers, signs

_ROWS_SAMPLED = 50
_PRICE_LIKE = re.compile(
    r"price|pricing|preis|prix|precio|prezz|preço|preco|prijs|pris\b|hinta|fiyat|цен[аы]|价|價|価|가격"
    r"|\b(cen[ay]|ár|pre[tț]|msrp|rrp|uvp|pvp|ccy|valuta)\b|compare ?at"
    r"|currenc|w[äa]e?hrung|devise|moneda|waluta|货币|幣|币|通貨"
)
# These headings suggest a price only if the column has numbers or is empty. "Sale unit" holds words, so it is no price.
_OFTEN_A_PRICE = re.compile(
    r"\b(sale|special|offer(?! ?id)|deal|promo\w*|soldes?|ofert[ae]|offerta|angebot|aktion|akce|vk|now)\b|aanbieding"
    r"|discount|rabat|remise|descuento|desconto|sconto|korting|markdown|redu[czk]|sleva|alennus|rebaja|скидк|折|优惠|促销"
    r"|\b(amount|betrag|montant|net|netto|gross|brutto)\b(?! ?(weight|gewicht|content|wt))|金额"
)
_REMARKS = re.compile(
    r"(notes?|comments?|remarks?|description|(\w*)(name|title)|bemerkung|beschreibung|remarque|descripcion|notas?|备注|说明|名称)"
)
# Beside a sale price, an unread date could be the sale's end.
_A_DATE = re.compile(r"\b(dat[ae]s?|fecha|dia|starts?|ends?|from|to|until|valid\w*|expir\w*|ab|bis|debut|fin)\b|datum")
_ERROR_COLUMN = "error"  # the column that a file of bad rows adds


def refuse_risky(header: Header, options: FileOptions) -> None:
    named = {normalise_name(name) for name in options.columns} | {_ERROR_COLUMN}
    ignored = set(header.ignored)
    unread = {
        index: name for index, name in enumerate(header.names) if name in ignored and normalise_name(name) not in named
    }
    if header.shop:
        # A shop's other prices are known to be harmless: costs, other markets, shipping. But a translation of
        # WooCommerce may have other words for the sale's dates.
        has_dates = header.fields.keys() >= {"sale_starts_at", "sale_ends_at"}
        lacks_dates = header.shop.name == "woocommerce" and not has_dates
        risky = [name for name in unread.values() if lacks_dates and ":" not in name and _is_date_like(name)]
        problem = "may say when a sale starts or ends, and would not be read"
    elif header.list_name == "skus":
        rows = list(islice(header.table.rows(), header.row, header.row + _ROWS_SAMPLED)) if unread else []
        risky = [name for index, name in unread.items() if _is_price_like(name, _cells(rows, index))]
        problem = "may hold a price or a currency, and would not be read"
        if not risky and "sale_price" in header.fields:
            risky = [name for name in unread.values() if _is_date_like(name)]
            problem = "may say when a sale starts or ends, and would not be read"
    else:
        of_promotions = header.list_name in ("coupons", "activities")
        risky = [name for name in unread.values() if of_promotions or not _REMARKS.fullmatch(normalise_name(name))]
        problem = "would not be read, and a rule without its conditions gives wrong prices"
    if risky:
        columns = f"column{'s' * (len(risky) > 1)} {', '.join(_with_hint(name, header) for name in risky)}"
        problem = f"in this file of {header.list_name}, the {columns} {problem}"
        advice = "give each its field or name it as ignored"
        if header.list_name == "skus":
            advice += "; a sale has the fields sale_price, sale_starts_at and sale_ends_at"
        detail = f"{problem}. With `columns`, {advice}"
        errors = [FieldError("columns", "unread_column", f"{problem}; {advice}")]
        if header.list_name != "skus" and not (header.complete or options.list_name):
            other_list = f"if these are not {header.list_name}, say what they are"
            detail += f"; {other_list} with `list`"
            errors.append(FieldError("list", "invalid_value", other_list))
        raise Permanent("invalid_file", detail, errors=errors)


def _cells(rows: list[list[Cell]], index: int) -> list[Cell]:
    return [row[index] for row in rows if index < len(row) and str(row[index]).strip()]


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).casefold()


def _is_date_like(name: str) -> bool:
    return bool(_A_DATE.search(" ".join(map(normalise_name, _words(name).split()))))


def _is_price_like(name: str, cells: list[Cell]) -> bool:
    words, texts = _words(name), [str(cell).strip() for cell in cells]
    has_numbers = not texts or any(re.fullmatch(r"\W*\d[\d\W]*", text) for text in texts)
    has_currencies = bool(texts) and all(re.fullmatch(r"[A-Z]{3}|\W", x) and signs.in_title(x) for x in texts)
    by_heading = _PRICE_LIKE.search(words) or (has_numbers and _OFTEN_A_PRICE.search(words))
    return bool(by_heading) or has_currencies or any(map(_is_money, cells))


def _is_money(cell: Cell) -> bool:
    """True only with a sign such as €, or a code after decimals. "500 ml" and "3 TOP" are not prices."""
    if isinstance(cell, Number):
        return bool(cell.sign)
    text = str(cell).strip()
    with suppress(ValueError):
        if re.search(r"\d", text) and re.search(r"[^\x00-\x7f]|\$|[.,]\d\d ?[A-Z]{3}$", text):
            return numbers.split(text).unit not in ("", "%")
    return False


def _with_hint(name: str, header: Header) -> str:
    free = {normalise_name(field): field for field in fields_of(header.list_name) if field not in header.fields}
    close = difflib.get_close_matches(normalise_name(name), free, n=1, cutoff=0.7)
    return f'"{name}" (perhaps {free[close[0]]})' if close else f'"{name}"'
