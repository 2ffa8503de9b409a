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
# Signs that shops use, but that are missing from CLDR's standard symbols.
_MORE = {
    "Euro": "EUR",
    "euro": "EUR",
    "SFr": "CHF",
    "円": "JPY",
    "RMB": "CNY",
    "lei": "RON",
    "TL": "TRY",
    "руб": "RUB",  # noqa: RUF001
    "грн": "UAH",
    "Fr": "CHF XAF XOF",
}
_NO_CURRENCY = "XXX"
_ALSO_WORDS = {"all", "bam", "bob", "cop", "cup", "dop", "gel", "mad", "mop", "pen", "php", "rub", "sos", "top", "try"}


def currencies(text: str) -> frozenset[str]:
    """Every currency that some locale writes with this sign or code. Empty for any other text."""
    sign = _plain(text)
    if sign.upper() in _CODES:
        return frozenset({sign.upper()})
    return _signs().get(sign, frozenset()) if sign else frozenset()


@functools.lru_cache(maxsize=256)
def likely_currencies(text: str) -> frozenset[str]:
    """The currencies that a sign probably means. The sign decides a record's currency only if there is exactly one."""
    found, sign = currencies(text), _plain(text)
    if len(sign) == 1 and sign.isascii() and sign.isalpha():  # M is Lesotho's sign, but "5M" is rarely a price
        return found | {_NO_CURRENCY}
    if len(found) > 1:  # £ alone means GBP internationally, while $ and kr have no such default
        return frozenset(code for code in found if Locale("root").currency_symbols.get(code) == sign) or found
    return found


def is_named_by(word: str) -> bool:
    """Whether a word in a heading or title names a currency: "ALL" and "eur" do, but "all" and "R" do not."""
    is_ordinary = word.lower() in _ALSO_WORDS and not word.isupper()
    return bool(currencies(word)) and _NO_CURRENCY not in likely_currencies(word) and not is_ordinary


def in_heading(heading: str) -> str:
    """The sign or code in "Price (USD)", "Price in €" or "price_eur", or else nothing."""
    words = re.findall(r"[^\s_,;:/()\[\]-]+", unicodedata.normalize("NFKC", heading))
    symbols = re.findall(r"[^\w\s]", heading)  # as in "Price€"
    return next(filter(is_named_by, [*words[1:], *symbols]), "")


def in_title(text: str) -> set[str]:
    """The signs and codes in a line such as "All prices in CHF". Signs that are also words are left out."""
    found = re.findall(r"\b[A-Z]{3}\b|(?<=\bin )\S+|[A-Z]*[^\w\s]", text)
    return {word for word in found if word.lower() not in _ALSO_WORDS and is_named_by(word)}


def _plain(text: str) -> str:
    """The sign without spaces, text direction marks and a final dot."""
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
        # Accept other letter cases, but do not lower-case an ASCII sign: "Ft" is the forint, and "ft" is a foot.
        for spelling in {sign, sign.upper(), sign.title(), sign if sign.isascii() else sign.lower()}:
            found[spelling].add(code)
        if sign.endswith("$"):
            found["$"].add(code)
    return {sign: frozenset(codes) for sign, codes in found.items()}
