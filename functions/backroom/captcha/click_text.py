"""Drawing a `click_text` challenge: six warped characters, of which three must be clicked in order."""

import colorsys
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw, ImageFilter
from PIL.ImageFont import FreeTypeFont

from backroom.captcha.solutions import GROUPS, HEIGHT, REACH, WIDTH, WIDTHS, Solution

# None of these turns into another when it is tilted or bent.
CHARACTERS = "ACEHKMRTXY2345"
FONT_SIZE = 84
_SHOWN, _ASKED = 6, 3
_TILE = 128

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Drawn:
    prompt: str
    solution: Solution
    pictures: dict[int, bytes]  # a JPEG for each width


def draw(group: int, fonts: Sequence[FreeTypeFont], random: Random) -> Drawn:
    """A group is a family of backgrounds: its place on the colour wheel."""
    hue = (group + random.random()) / GROUPS
    picture = _hills(hue, random)
    characters, places = random.sample(CHARACTERS, _SHOWN), _places(random)
    for _ in range(7):
        _scribble(picture, _ink(random), random)
    picture = picture.filter(ImageFilter.SMOOTH)  # Pillow draws without anti-aliasing
    for character, (x, y) in zip(characters, places, strict=True):
        shape, corner = _shape(character, random.choice(fonts), random), (x - _TILE // 2, y - _TILE // 2)
        picture.paste("white", corner, shape.filter(ImageFilter.BoxBlur(2)).point(lambda level: min(255, level * 4)))
        picture.paste(_ink(random), corner, shape)
    return Drawn(
        prompt=f"Click these in order: {' '.join(characters[:_ASKED])}",
        solution={"clicks": [{"x": round(x / WIDTH, 4), "y": round(y / HEIGHT, 4)} for x, y in places[:_ASKED]]},
        pictures={width: _jpeg(picture, width) for width in WIDTHS},
    )


def _places(random: Random) -> list[tuple[int, int]]:
    """Far enough apart that no click is within reach of two."""
    places: list[tuple[int, int]] = []
    while len(places) < _SHOWN:
        place = (random.randint(52, WIDTH - 52), random.randint(52, HEIGHT - 52))
        if all(math.dist(place, other) > 2 * REACH for other in places):
            places.append(place)
    return places


def _hills(hue: float, random: Random) -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT), _colour(hue, 0.9, 0.7))
    pen = ImageDraw.Draw(picture)
    pen.circle(
        (random.randint(0, WIDTH), random.randint(20, 90)), random.randint(35, 70), _colour(hue - 0.1, 0.82, 0.9)
    )
    for ridge in range(5):
        level, swell = 75 + 52 * ridge, random.uniform(14, 34)
        pace, phase = random.uniform(55, 130), random.uniform(0, math.tau)
        outline = [(x, level + swell * math.sin(x / pace + phase)) for x in range(0, WIDTH + 1, 8)]
        pen.polygon([*outline, (WIDTH, HEIGHT), (0, HEIGHT)], _colour(hue + ridge / 28, 0.83 - ridge * 0.055, 0.55))
    return picture


def _scribble(picture: Image.Image, ink: Colour, random: Random) -> None:
    """Strokes in the characters' own inks, so that colour alone does not find the characters."""
    x, y, heading = random.uniform(0, WIDTH), random.uniform(0, HEIGHT), random.uniform(0, math.tau)
    path, turn = [], random.uniform(-0.07, 0.07)
    for _ in range(random.randint(16, 30)):
        path.append((x, y))
        heading += turn + random.uniform(-0.1, 0.1)
        x, y = x + 7 * math.cos(heading), y + 7 * math.sin(heading)
    ImageDraw.Draw(picture).line(path, ink, random.randint(3, 6), "curve")


def _shape(character: str, font: FreeTypeFont, random: Random) -> Image.Image:
    tile = Image.new("L", (_TILE, _TILE))
    left, top, right, bottom = font.getbbox(character)
    ImageDraw.Draw(tile).text(((_TILE - left - right) / 2, (_TILE - top - bottom) / 2), character, 255, font)
    corners = [side * _TILE + random.uniform(-14, 14) for side in (0, 0, 0, 1, 1, 1, 1, 0)]
    bent = tile.transform(tile.size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR)
    return bent.rotate(random.uniform(-30, 30), Image.Resampling.BILINEAR)


def _ink(random: Random) -> Colour:
    return _colour(random.random(), random.uniform(0.2, 0.3), 0.7)


def _colour(hue: float, lightness: float, saturation: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))


def _jpeg(picture: Image.Image, width: int) -> bytes:
    encoded = io.BytesIO()
    picture.resize((width, width * HEIGHT // WIDTH), Image.Resampling.BILINEAR).save(encoded, "JPEG", quality=82)
    return encoded.getvalue()
