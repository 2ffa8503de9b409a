"""Money is a decimal string outside and an integer of the currency's minor unit inside. Never a float."""

import functools
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from typing import Annotated

import iso4217
from pydantic import AfterValidator, Field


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


Currency = Annotated[str, Field(max_length=3), AfterValidator(_check_currency)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**15, decimal_places=4)]
Percent = Annotated[Decimal, Field(ge=0, le=100, decimal_places=6)]


def fits(amount: str, currency: str) -> bool:
    return Decimal(amount).scaleb(digits(currency)) % 1 == 0


def minor(amount: str, currency: str) -> int:
    return int(Decimal(amount).scaleb(digits(currency)).to_integral_value(ROUND_HALF_UP))


def written(amount: int, currency: str) -> str:
    return f"{Decimal(amount).scaleb(-digits(currency)):f}"


def share(amount: int, percent: Fraction) -> int:
    """This percentage of the amount, rounded half-up."""
    return (2 * amount * percent.numerator + 100 * percent.denominator) // (200 * percent.denominator)
