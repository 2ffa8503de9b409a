"""Whether an answer is right."""

import hashlib
import math
from typing import Any

from backroom.captcha.models import Answer

Solution = dict[str, Any]

GROUPS = 16
WIDTH, HEIGHT = 640, 320
WIDTHS = (320, 480, 640)
REACH = 46  # pixels from a character's centre, at full size


def is_right(solution: Solution, answer: Answer) -> bool:
    if "salt" in solution:
        return isinstance(answer, str) and is_proof(solution["salt"], solution["bits"], answer)
    if isinstance(answer, str) or len(answer) != len(solution["clicks"]):
        return False
    return all(
        math.hypot((click.x - wanted["x"]) * WIDTH, (click.y - wanted["y"]) * HEIGHT) <= REACH
        for click, wanted in zip(answer, solution["clicks"], strict=True)
    )


def is_proof(salt: str, bits: int, answer: str) -> bool:
    digest = hashlib.sha256((salt + answer).encode()).digest()
    return answer.isascii() and answer.isdecimal() and int.from_bytes(digest) >> (256 - bits) == 0


def width_for(wanted: int) -> int:
    """The smallest stocked size that need not be enlarged."""
    return next((width for width in WIDTHS if width >= wanted), WIDTH)
