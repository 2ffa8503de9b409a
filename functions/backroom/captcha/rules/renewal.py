"""When the stock is renewed."""

from datetime import date, timedelta


def last_renewal_day(today: date, renew: str) -> date | None:
    days = {"mondays": today - timedelta(today.weekday()), "firsts": today.replace(day=1)}
    return max((day for name, day in days.items() if name in renew), default=None)
