from hypothesis import given
from hypothesis import strategies as st

from backroom.captcha.rules import media
from backroom.captcha.stock import inventory


@given(st.integers(0, 1000))
def test_the_groups_targets_add_up_to_the_stock(total):
    targets = inventory.targets(total)
    assert (sum(targets), len(targets)) == (total, media.GROUPS)
    assert max(targets) - min(targets) <= 1
