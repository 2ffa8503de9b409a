"""Times come as RFC 3339, with or without an offset, or as a date. Inside they are microseconds since 1970."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import AfterValidator, Field

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def read(text: str, zone: tzinfo, *, closing: bool = False) -> datetime:
    """A date that closes a window includes that whole day."""
    try:
        if len(text) <= len("2027-01-31"):
            moment = datetime.combine(date.fromisoformat(text), time())
            moment += timedelta(days=closing and moment.date() < date.max)
        else:
            moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError("must be a time such as 2027-01-31T09:00:00+08:00, or a date") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    # "0001-01-01" and "9999-12-31" stand for always and for ever, and would overflow in another zone.
    return min(max(moment, _EPOCH.replace(year=2)), _EPOCH.replace(year=9999, month=12, day=30)).astimezone(UTC)


def _check(text: str) -> str:
    read(text, UTC)
    return text


Moment = Annotated[str, Field(description="Without an offset, it is in the pricing time zone"), AfterValidator(_check)]


def instant(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment(instant: int | None) -> datetime | None:
    return None if instant is None else _EPOCH + instant * _MICROSECOND
