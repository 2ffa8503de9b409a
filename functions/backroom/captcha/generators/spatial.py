"""Generates `spatial` challenges: 3D shapes, and a question about the size or place of those of one kind.

The answer never depends on colour.
"""

import functools
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from backroom.captcha.generators.pictures import GeneratedChallenge, colour, encode_all_widths
from backroom.captcha.rules import phrases
from backroom.captcha.rules.media import HEIGHT, WIDTH
from backroom.captcha.rules.solutions import ClickSolution, Spot

_CUBE, _BALL, _CYLINDER, _CONE = range(4)  # in the order of `shapes` in phrases.json
_SIZES = (60, 86, 116)
_COLUMNS = 5
_HUE_STEPS = 12


def spatial(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    picture = Image.fromarray(cv2.convertScaleAbs(np.asarray(picture), alpha=0.2, beta=192))  # fade the background
    kind = random.randrange(4)
    cell_width, cell_height = WIDTH // _COLUMNS, HEIGHT // 2
    # The question is about three solids of one kind. They differ plainly in size, and stand in different columns.
    cells = [(column, random.randrange(2)) for column in random.sample(range(_COLUMNS), 3)]
    free_cells = [(column, row) for column in range(_COLUMNS) for row in range(2) if (column, row) not in cells]
    other_kinds = [(kind + step) % 4 for step in (1, 2, 3)] * 2
    solids = [(kind, size) for size in _SIZES] + [(other, random.choice(_SIZES)) for other in other_kinds]
    spots = []
    for (column, row), (solid, size) in zip(cells + random.sample(free_cells, len(other_kinds)), solids, strict=True):
        x = column * cell_width + random.randint(4, cell_width - size - 4)
        y = row * cell_height + random.randint(10, cell_height - size - 14)
        _, shape, shadow = _solid(solid, size)
        picture.paste((60, 60, 80), (x - 4, y + 10), shadow)
        picture.paste(_tinted(solid, size, random.randrange(_HUE_STEPS)), (x, y), shape)
        spots.append(Spot.from_pixels(x + size / 2, y + size / 2, size / 2 + 4, size / 2 + 4, square=True))
    question = random.choice(("by_size", "by_place"))
    ranked = spots[:3] if question == "by_size" else sorted(spots[:3], key=lambda each: each.x)
    prompt = phrases.prompt(lang, question, phrases.PHRASES[lang]["shapes"][kind])
    return GeneratedChallenge(prompt, ClickSolution(spots=[ranked[0], ranked[-1]]), encode_all_widths(picture))


@functools.cache
def _tinted(kind: int, size: int, hue_step: int) -> Image.Image:
    dark, light, middle = (colour(hue_step / _HUE_STEPS, lightness, 0.6) for lightness in (0.16, 0.86, 0.5))
    return ImageOps.colorize(_solid(kind, size)[0], dark, light, middle)


@functools.cache
def _solid(kind: int, size: int) -> tuple[Image.Image, Image.Image, Image.Image]:
    """Three greyscale pictures of a solid that is lit from the upper left: its shading, silhouette and shadow."""
    side = 400
    shape, shading = Image.new("L", (side, side)), Image.linear_gradient("L").rotate(-90).resize((side, side))
    shape_pen, shading_pen = ImageDraw.Draw(shape), ImageDraw.Draw(shading)
    if kind == _BALL:
        shape_pen.ellipse((10, 10, 390, 390), 255)
        shading = ImageOps.invert(Image.radial_gradient("L").crop((50, 50, 256, 256)).resize((side, side)))
    elif kind == _CUBE:
        faces = {  # maps a face's brightness to its corners
            225: (200, 5, 380, 90, 200, 175, 20, 90),
            150: (20, 90, 200, 175, 200, 395, 20, 310),
            70: (380, 90, 200, 175, 200, 395, 380, 310),
        }
        for level, corners in faces.items():
            shape_pen.polygon(corners, 255)
            shading_pen.polygon(corners, level)
    else:
        shape_pen.ellipse((50, 285, 350, 395), 255)
        shape_pen.polygon((50, 335, 200, 5, 350, 335) if kind == _CONE else (50, 340, 50, 60, 350, 60, 350, 340), 255)
        if kind == _CYLINDER:
            shape_pen.ellipse((50, 5, 350, 115), 255)
            shading_pen.ellipse((50, 5, 350, 115), 235)
    shadow = Image.new("L", (size + 20, size + 10))
    ImageDraw.Draw(shadow).ellipse((size * 0.2, size * 0.66, size + 12, size * 0.95), 90)
    shading, shape = (each.resize((size, size), Image.Resampling.LANCZOS) for each in (shading, shape))
    return shading, shape, shadow.filter(ImageFilter.GaussianBlur(3))
