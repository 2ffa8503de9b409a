import pytest

from backroom.captcha.rules import solutions
from backroom.captcha.rules.solutions import Click, VoiceSolution

LEFT, RIGHT = ({"x": x, "y": 0.5, "across": 0.1, "down": 0.2, "square": False} for x in (0.2, 0.8))


@pytest.mark.parametrize(
    ("stored", "right", "wrong"),
    [
        ({"salt": "2", "bits": 10}, "86", "87"),
        ({"digits": "012345"}, "012345", "12345"),
        ({"spots": [LEFT, RIGHT]}, [Click(x=0.2), Click(x=0.8)], [Click(x=0.8), Click(x=0.2)]),
        ({"spots": [LEFT, RIGHT], "any_order": True}, [Click(x=0.8), Click(x=0.2)], [Click(x=0.2), Click(x=0.2)]),
    ],
)
def test_each_kind_of_stored_solution_is_read_and_is_written_back_unchanged(stored, right, wrong):
    solution = solutions.from_json(stored)
    assert (solution.accepts(right), solution.accepts(wrong)) == (True, False)
    assert solutions.to_json(solution) == stored


def test_digits_may_be_typed_in_any_numerals():
    verdicts = [VoiceSolution(digits="123").accepts(typed) for typed in ("1 2 3", "١٢٣", "132", "")]
    assert verdicts == [True, True, False, False]


def test_a_proof_is_a_decimal_string_whose_hash_starts_with_enough_zero_bits():
    # SHA-256 of "286" starts 00 32 8c: ten zero bits.
    assert [solutions.is_proof("2", bits, "86") for bits in (10, 11)] == [True, False]
    assert not solutions.is_proof("286", 1, "")
