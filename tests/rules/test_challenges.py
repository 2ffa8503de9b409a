import io
import itertools
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from backroom.captcha import click_text, fonts, solutions, stock
from backroom.captcha.models import Click


@settings(max_examples=20)
@given(st.integers(0, solutions.GROUPS - 1), st.integers())
def test_a_challenge_has_one_right_answer_in_three_sizes(group, seed):
    drawn = click_text.draw(group, fonts.load(), Random(seed))
    clicks = [Click(**click) for click in drawn.solution["clicks"]]
    assert [solutions.is_right(drawn.solution, list(order)) for order in itertools.permutations(clicks)].count(
        True
    ) == 1
    assert solutions.is_right(drawn.solution, [Click(x=click.x + 0.03, y=click.y - 0.06) for click in clicks])
    assert not any(solutions.is_right(drawn.solution, wrong) for wrong in (clicks[:2], clicks * 2, [], "0"))
    assert [Image.open(io.BytesIO(jpeg)).size for jpeg in drawn.pictures.values()] == [
        (320, 160),
        (480, 240),
        (640, 320),
    ]


def test_a_proof_is_a_decimal_string_whose_hash_starts_with_enough_zero_bits():
    # SHA-256 of "286" starts 00 32 8c: ten zero bits.
    assert [solutions.is_proof("2", bits, "86") for bits in (10, 11)] == [True, False]
    assert not solutions.is_proof("286", 1, "")


@given(st.integers(0, 1000))
def test_the_groups_targets_add_up_to_the_stock(total):
    targets = [stock.target(total, group) for group in range(solutions.GROUPS)]
    assert sum(targets) == total
    assert max(targets) - min(targets) <= 1
