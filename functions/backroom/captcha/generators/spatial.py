"""`spatial`: solids on a table, and a question about the size or place of one kind. Colour plays no part."""

import functools
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from backroom.captcha.generators.pictures import GeneratedChallenge, colour, encode_all_widths
from backroom.captcha.rules import phrases
from backroom.captcha.rules.solutions import HEIGHT, WIDTH, spot

_CUBE, _BALL, _CYLINDER, _CONE = range(4)  # as in the phrases
_SIZES = (60, 86, 116)
_COLUMNS = 5


def spatial(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    picture = Image.fromarray(cv2.convertScaleAbs(np.asarray(picture), alpha=0.2, beta=192))
    kind, across, down = random.randrange(4), WIDTH // _COLUMNS, HEIGHT // 2
    # The three that are asked about differ plainly in size, and stand in different columns.
    cells = [(column, random.randrange(2)) for column in random.sample(range(_COLUMNS), 3)]
    others = [(column, row) for column in range(_COLUMNS) for row in range(2) if (column, row) not in cells]
    solids = [(kind, size) for size in _SIZES] + [((kind + 1 + at % 3) % 4, random.choice(_SIZES)) for at in range(6)]
    spots = []
    for (column, row), (solid, size) in zip(cells + random.sample(others, 6), solids, strict=True):
        x = column * across + random.randint(4, across - size - 4)
        y = row * down + random.randint(10, down - size - 14)
        _, shape, shadow = _solid(solid, size)
        picture.paste((60, 60, 80), (x - 4, y + 10), shadow)
        picture.paste(_tinted(solid, size, random.randrange(12)), (x, y), shape)
        spots.append(spot(x + size / 2, y + size / 2, size / 2 + 4, size / 2 + 4, square=True))
    question = random.choice(("by_size", "by_place"))
    ranked = spots[:3] if question == "by_size" else sorted(spots[:3], key=lambda each: each["x"])
    prompt = phrases.prompt(lang, question, phrases.PHRASES[lang]["shapes"][kind])
    return GeneratedChallenge(prompt, {"spots": [ranked[0], ranked[-1]]}, encode_all_widths(picture))


@functools.cache
def _tinted(kind: int, size: int, twelfth: int) -> Image.Image:
    dark, light, middle = (colour(twelfth / 12, lightness, 0.6) for lightness in (0.16, 0.86, 0.5))
    return ImageOps.colorize(_solid(kind, size)[0], dark, light, middle)


@functools.cache
def _solid(kind: int, size: int) -> tuple[Image.Image, Image.Image, Image.Image]:
    """Its shading, outline and shadow, lit from the upper left."""
    side = 400
    shape, shading = Image.new("L", (side, side)), Image.linear_gradient("L").rotate(-90).resize((side, side))
    pen, brush = ImageDraw.Draw(shape), ImageDraw.Draw(shading)
    if kind == _BALL:
        pen.ellipse((10, 10, 390, 390), 255)
        shading = ImageOps.invert(Image.radial_gradient("L").crop((50, 50, 256, 256)).resize((side, side)))
    elif kind == _CUBE:
        faces = {
            225: (200, 5, 380, 90, 200, 175, 20, 90),
            150: (20, 90, 200, 175, 200, 395, 20, 310),
            70: (380, 90, 200, 175, 200, 395, 380, 310),
        }
        for level, corners in faces.items():
            pen.polygon(corners, 255)
            brush.polygon(corners, level)
    else:
        pen.ellipse((50, 285, 350, 395), 255)
        pen.polygon((50, 335, 200, 5, 350, 335) if kind == _CONE else (50, 340, 50, 60, 350, 60, 350, 340), 255)
        if kind == _CYLINDER:
            pen.ellipse((50, 5, 350, 115), 255)
            brush.ellipse((50, 5, 350, 115), 235)
    shadow = Image.new("L", (size + 20, size + 10))
    ImageDraw.Draw(shadow).ellipse((size * 0.2, size * 0.66, size + 12, size * 0.95), 90)
    shading, shape = (each.resize((size, size), Image.Resampling.LANCZOS) for each in (shading, shape))
    return shading, shape, shadow.filter(ImageFilter.GaussianBlur(3))
