import io
import itertools
from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from backroom.backbone.errors import Permanent
from backroom.captcha.api.models import Click
from backroom.captcha.generators import clicks, glyphs, voice
from backroom.captcha.generators.generator import Generator
from backroom.captcha.rules import renewal, solutions
from backroom.captcha.rules.phrases import PHRASES
from backroom.captcha.stock import inventory

WORKSHOP = Generator()
PICTURES = ["click_text", "click_icon", "word_order", "spatial", "slider", "swap"]


@settings(max_examples=60)
@given(st.sampled_from(PICTURES), st.sampled_from(list(PHRASES)), st.integers(0, solutions.GROUPS - 1), st.integers())
def test_a_challenge_has_one_right_answer_in_three_sizes(type, lang, group, seed):
    made = WORKSHOP.make(type, lang, group, Random(seed))
    right = [Click(x=each["x"] + 0.015, y=each["y"] - 0.05) for each in made.solution["spots"]]
    orders = [solutions.is_right(made.solution, list(order)) for order in itertools.permutations(right)]
    assert (orders[0], orders.count(True)) == (True, 2 if type == "swap" else 1)
    far = [Click(x=(right[0].x + 0.5) % 1, y=right[0].y), *right[1:]]
    assert not any(solutions.is_right(made.solution, wrong) for wrong in (far, right[:-1], right * 2, "0"))
    assert set(made.media) == {name for width in solutions.WIDTHS for name in solutions.media_names(type, width)}
    assert [Image.open(io.BytesIO(made.media[f"{width}.jpg"])).width for width in solutions.WIDTHS] == [320, 480, 640]


@pytest.mark.parametrize("lang", PHRASES)
def test_each_language_has_every_phrase_glyph_and_clip(lang):
    assert {part: list(each) for part, each in PHRASES[lang].items() if isinstance(each, dict)} == {
        part: list(PHRASES["en"][part]) for part in ("widget", "prompts")
    }
    texts = [*clicks._CHARACTERS.get(lang, clicks._LATIN), *(PHRASES[lang]["numbers"] or "".join(clicks._IDIOMS))]
    assert all(glyphs.mask(text, face).getbbox() for text in texts for face in glyphs.faces(lang))
    assert all(len(clip) > 1000 for clips in voice.synthetic(lang).values() for clip in clips)


def test_a_missing_glyph_is_an_error_and_not_a_box():
    assert all(glyphs.mask(each, glyphs.faces("symbols")[0]) for each in clicks.SYMBOLS)
    with pytest.raises(Permanent, match="missing_glyph"):
        glyphs.mask("山", "Noto Sans:bold")


def test_digits_may_be_typed_in_any_numerals():
    assert [solutions.is_right({"digits": "123"}, typed) for typed in ("1 2 3", "١٢٣", "132", "")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_proof_is_a_decimal_string_whose_hash_starts_with_enough_zero_bits():
    # SHA-256 of "286" starts 00 32 8c: ten zero bits.
    assert [solutions.is_proof("2", bits, "86") for bits in (10, 11)] == [True, False]
    assert not solutions.is_proof("286", 1, "")


@given(st.integers(0, 1000))
def test_the_groups_targets_add_up_to_the_stock(total):
    targets = inventory.targets(total)
    assert (sum(targets), len(targets)) == (total, solutions.GROUPS)
    assert max(targets) - min(targets) <= 1


@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_the_switch_moves_on_mondays_and_firsts_and_on_no_other_day(day):
    today, yesterday = (renewal.last_renewal_day(each, "mondays_and_firsts") for each in (day, day - timedelta(1)))
    assert (today != yesterday) == (day.weekday() == 0 or day.day == 1)
    assert renewal.last_renewal_day(day, "never") is None
