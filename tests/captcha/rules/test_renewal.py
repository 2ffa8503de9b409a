from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from backroom.captcha.rules import renewal


@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_the_stock_is_renewed_on_mondays_and_firsts_and_on_no_other_day(day):
    today, yesterday = (renewal.last_renewal_day(each, "mondays_and_firsts") for each in (day, day - timedelta(1)))
    assert (today != yesterday) == (day.weekday() == 0 or day.day == 1)
    assert renewal.last_renewal_day(day, "never") is None
