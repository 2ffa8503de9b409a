"""The days on which the whole stock is replaced with new challenges."""

from datetime import date, timedelta


def last_renewal_day(today: date, renew: str) -> date | None:
    """The latest renewal day up to and including `today`. None if the setting `renew` is "never"."""
    days = {"mondays": today - timedelta(today.weekday()), "firsts": today.replace(day=1)}
    return max((day for name, day in days.items() if name in renew), default=None)
