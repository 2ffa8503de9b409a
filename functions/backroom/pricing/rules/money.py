"""Money is a decimal string outside and an integer of the currency's minor unit inside. Never a float."""

import functools
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

import iso4217
from pydantic import AfterValidator, Field, PlainSerializer

WHOLE = 100_000_000  # a rate is in millionths of a percent


@functools.cache
def digits(currency: str) -> int:
    try:
        exponent = iso4217.Currency(currency).exponent
    except ValueError:
        exponent = None
    if exponent is None:
        raise ValueError(f'"{currency}" is not an ISO 4217 currency, such as USD')
    return int(exponent)


def _check_currency(code: str) -> str:
    digits(code.upper())
    return code.upper()


# One spelling for each number, so that "100" and "100.00" are no change.
_plain = PlainSerializer(lambda number: f"{abs(number).normalize():f}", return_type=str)

Currency = Annotated[str, Field(max_length=3), AfterValidator(_check_currency)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**15, decimal_places=4), _plain]
Percent = Annotated[Decimal, Field(ge=0, decimal_places=6), _plain]


def fits(amount: str, currency: str) -> bool:
    return len(amount.partition(".")[2]) <= digits(currency)


@functools.lru_cache(maxsize=20_000)
def minor(amount: str, currency: str) -> int:
    return int(Decimal(amount).scaleb(digits(currency)).to_integral_value(ROUND_HALF_UP))


def written(amount: int, currency: str) -> str:
    places = digits(currency)
    figures = str(abs(amount)).zfill(places + 1)
    return "-" * (amount < 0) + (f"{figures[:-places]}.{figures[-places:]}" if places else figures)


def rate(percent: str) -> int:
    return int(Decimal(percent) * WHOLE / 100)


def half_up(dividend: int, divisor: int) -> int:
    return (2 * dividend + divisor) // (2 * divisor)
