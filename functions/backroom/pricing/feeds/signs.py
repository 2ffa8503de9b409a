"""Currency signs and codes, such as Kč, US$ and EUR. The signs are CLDR's, from all of its locales."""

import functools
import pickle
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import iso4217
from babel import Locale, localedata

_CODES = {currency.code for currency in iso4217.Currency if currency.exponent is not None}
# What shops write, and CLDR has only as a narrow form or not at all.
_MORE = {"円": "JPY", "RMB": "CNY", "lei": "RON", "TL": "TRY", "руб": "RUB", "грн": "UAH", "Fr": "CHF XAF XOF"}  # noqa: RUF001
_NO_CURRENCY = "XXX"


def currencies(text: str) -> frozenset[str]:
    """Every currency that is written so somewhere. Empty for any other text."""
    sign = _plain(text)
    if sign.upper() in _CODES:
        return frozenset({sign.upper()})
    return _signs().get(sign, frozenset()) if sign else frozenset()


@functools.lru_cache(maxsize=256)
def meant(text: str) -> frozenset[str]:
    """What it may mean when nothing else is known. It settles a record's currency only if that is one currency."""
    found, sign = currencies(text), _plain(text)
    if len(sign) == 1 and sign.isascii() and sign.isalpha():  # "5M" is hardly in the currency of Lesotho
        return found | {_NO_CURRENCY}
    if len(found) > 1:  # £ is the international sign of one, while $ and kr are of none
        return frozenset(code for code in found if Locale("root").currency_symbols.get(code) == sign) or found
    return found


def in_heading(heading: str) -> str:
    """The sign or code in "Price (USD)", "Price in €" or "price_eur", or else nothing."""
    words = re.findall(r"[^\s_,;:/()\[\]-]+", unicodedata.normalize("NFKC", heading))
    symbols = re.findall(r"[^\w\s]", heading)  # as in "Price€"
    known = (word for word in [*words[1:], *symbols] if currencies(word) and _NO_CURRENCY not in meant(word))
    return next(known, "")


def _plain(text: str) -> str:
    """Without spaces, direction marks and a closing dot."""
    return re.sub(r"[\s\u200b-\u200f]", "", unicodedata.normalize("NFKC", text)).removesuffix(".")


@functools.cache
def _signs() -> dict[str, frozenset[str]]:
    pairs = {(sign, code) for sign, codes in _MORE.items() for code in codes.split()}
    for locale in localedata.locale_identifiers():
        # Babel's own loader would keep every locale in memory, which takes hundreds of megabytes.
        data = pickle.loads(Path(localedata.resolve_locale_filename(locale)).read_bytes())
        pairs |= {(sign, code) for code, sign in data.get("currency_symbols", {}).items() if code in _CODES}
    pairs |= {(sign, code) for code, sign in Locale("root").currency_symbols.items() if code in _CODES}
    found = defaultdict(set)
    for written, code in pairs:
        sign = _plain(written)
        # "Ft" is the forint, but "ft" is a foot.
        for spelling in {sign, sign.upper(), sign.title(), sign if sign.isascii() else sign.lower()}:
            found[spelling].add(code)
        if sign.endswith("$"):
            found["$"].add(code)
    return {sign: frozenset(codes) for sign, codes in found.items()}
