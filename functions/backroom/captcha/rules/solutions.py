"""Whether an answer is right. Places are in fractions of the picture, so they mean the same at any width."""

import hashlib
import itertools
import math
import unicodedata
from collections.abc import Sequence
from typing import Any

from backroom.captcha.api.models import Answer, Click

Solution = dict[str, Any]

GROUPS = 16
WIDTH, HEIGHT = 640, 320
WIDTHS = (320, 480, 640)


def is_right(solution: Solution, answer: Answer) -> bool:
    if "salt" in solution:
        return isinstance(answer, str) and is_proof(solution["salt"], solution["bits"], answer)
    if "digits" in solution:
        # In whatever numerals the visitor's keyboard has, and with spaces or commas between them.
        typed = (
            "".join(str(unicodedata.digit(each)) for each in answer if each.isdigit())
            if isinstance(answer, str)
            else ""
        )
        return bool(typed == solution["digits"])
    spots = solution["spots"]
    if isinstance(answer, str) or len(answer) != len(spots):
        return False
    orders = itertools.permutations(answer) if solution.get("any_order") else [answer]
    return any(all(map(_hits, clicks, spots)) for clicks in orders)


def spot(x: float, y: float, across: float, down: float, *, square: bool = False) -> dict[str, Any]:
    """A place to click, and how far it reaches each way, from pixels at full size."""
    fractions = {"x": x / WIDTH, "y": y / HEIGHT, "across": across / WIDTH, "down": down / HEIGHT}
    return {name: round(value, 4) for name, value in fractions.items()} | {"square": square}


def _hits(click: Click, wanted: dict[str, Any]) -> bool:
    off: Sequence[float] = abs(click.x - wanted["x"]) / wanted["across"], abs(click.y - wanted["y"]) / wanted["down"]
    return (max(off) if wanted["square"] else math.hypot(*off)) <= 1


def is_proof(salt: str, bits: int, answer: str) -> bool:
    digest = hashlib.sha256((salt + answer).encode()).digest()
    return answer.isascii() and answer.isdecimal() and int.from_bytes(digest) >> (256 - bits) == 0


def width_for(wanted: float) -> int:
    """The smallest stocked size that need not be enlarged."""
    return next((width for width in WIDTHS if width >= wanted), WIDTH)


def media_names(type: str, width: int) -> list[str]:
    """The picture, then the piece or the symbols that go with it."""
    if type == "voice":
        return ["voice.mp3"]
    return [f"{width}.jpg", *[f"{width}.png"] * (type in ("click_icon", "slider"))]
