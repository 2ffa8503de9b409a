"""A challenge's solution, and whether a visitor's answer matches it.

Solutions are stored as JSON, so their field names must stay. Those names also tell the three kinds apart.
"""

import hashlib
import itertools
import math
import unicodedata
from typing import Annotated, Self

from pydantic import Field, TypeAdapter

from backroom.backbone.models import JsonObject, Model
from backroom.captcha.rules.media import HEIGHT, WIDTH


class Click(Model):
    """A point that the visitor clicked, in fractions of the picture's width and height."""

    x: float
    y: float = 0.5


Answer = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)] | Annotated[list[Click], Field(max_length=20)]


class Spot(Model):
    """An area to click, in fractions of the picture."""

    x: float
    y: float
    across: float  # half its width
    down: float  # half its height
    square: bool  # True for a rectangle, False for an ellipse

    @classmethod
    def from_pixels(cls, x: float, y: float, across: float, down: float, *, square: bool = False) -> Self:
        return cls(
            x=round(x / WIDTH, 4),
            y=round(y / HEIGHT, 4),
            across=round(across / WIDTH, 4),
            down=round(down / HEIGHT, 4),
            square=square,
        )

    def contains(self, click: Click) -> bool:
        dx, dy = abs(click.x - self.x) / self.across, abs(click.y - self.y) / self.down
        return (max(dx, dy) if self.square else math.hypot(dx, dy)) <= 1


class ClickSolution(Model):
    spots: list[Spot]
    any_order: bool = False

    def accepts(self, answer: Answer) -> bool:
        if isinstance(answer, str) or len(answer) != len(self.spots):
            return False
        orders = itertools.permutations(answer) if self.any_order else [answer]
        return any(all(map(Spot.contains, self.spots, clicks)) for clicks in orders)


class VoiceSolution(Model):
    digits: str

    def accepts(self, answer: Answer) -> bool:
        """The visitor may type any script's numerals, with spaces or commas between them."""
        if not isinstance(answer, str):
            return False
        return "".join(str(unicodedata.digit(each)) for each in answer if each.isdigit()) == self.digits


class WorkSolution(Model):
    salt: str
    bits: int

    def accepts(self, answer: Answer) -> bool:
        return isinstance(answer, str) and is_proof(self.salt, self.bits, answer)


Solution = ClickSolution | VoiceSolution | WorkSolution
_ANY_SOLUTION: TypeAdapter[Solution] = TypeAdapter(Solution, config={"defer_build": True})


def from_json(stored: JsonObject) -> Solution:
    return _ANY_SOLUTION.validate_python(stored)


def to_json(solution: Solution) -> JsonObject:
    return solution.model_dump(exclude_defaults=True)


def is_proof(salt: str, bits: int, answer: str) -> bool:
    """Whether `answer` is a decimal number for which SHA-256(salt + answer) starts with `bits` zero bits."""
    digest = hashlib.sha256((salt + answer).encode()).digest()
    return answer.isascii() and answer.isdecimal() and int.from_bytes(digest) >> (256 - bits) == 0
