"""Generates `slider` and `swap` challenges. Simple programs can solve both, so they only deter casual abuse."""

import functools
import itertools
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageStat

from backroom.captcha.generators.backgrounds import has_detail
from backroom.captcha.generators.pictures import GeneratedChallenge, encode_all_widths
from backroom.captcha.rules import phrases
from backroom.captcha.rules.media import HEIGHT, WIDTH
from backroom.captcha.rules.solutions import ClickSolution, Spot

PIECE, TILE = 96, 160  # the sides of a slider's piece and of a swap's tile, in pixels
_TOLERANCE = 13  # how far a slider may miss to either side, in pixels (2% of the width)
_CLEAREST_PAIRS = 7  # the tiles to swap are picked from this many of the most distinct pairs

Corner = tuple[int, int]


def slider(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    """A jigsaw piece to slide into its hole. The answer is the x of the hole's middle.

    The piece is sent in a transparent strip as high as the picture, already at the hole's height.
    """
    places = [(random.randint(PIECE + 30, WIDTH - PIECE - 8), random.randint(8, HEIGHT - PIECE - 8)) for _ in range(12)]
    boxes = [(x, y, x + PIECE, y + PIECE) for x, y in places]
    box = next((each for each in boxes if has_detail(picture.crop(each))), boxes[0])
    shape, rim = _jigsaw(random.randrange(16))
    piece = _recoloured(picture.crop(box), random)
    piece.paste("white", mask=rim)
    piece.putalpha(shape)
    picture.paste((15, 15, 30), box[:2], shape.point([level * 0.62 for level in range(256)]))  # the hole
    picture.paste("white", box[:2], rim)
    strip = Image.new("RGBA", (PIECE, HEIGHT))
    strip.paste(piece, (0, box[1]))
    solution = ClickSolution(spots=[Spot.from_pixels(box[0] + PIECE / 2, HEIGHT / 2, _TOLERANCE, HEIGHT, square=True)])
    return GeneratedChallenge(
        phrases.prompt(lang, "slider"), solution, encode_all_widths(_recoloured(picture, random), strip)
    )


def swap(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    """A picture with two tiles swapped, which the visitor must find.

    To make them easy to spot, we prefer tiles that have detail and differ plainly. They share no row or column.
    """
    small = picture.convert("L").reduce(8)
    corners = list(itertools.product(range(0, WIDTH, TILE), range(0, HEIGHT, TILE)))
    thumbs = {(x, y): small.crop((x // 8, y // 8, (x + TILE) // 8, (y + TILE) // 8)) for x, y in corners}
    detail = {corner: ImageStat.Stat(thumb).stddev[0] for corner, thumb in thumbs.items()}

    def clarity(pair: tuple[Corner, Corner]) -> float:
        first, second = pair
        difference = ImageStat.Stat(ImageChops.difference(thumbs[first], thumbs[second])).mean[0]
        return min(detail[first], detail[second], 15) * difference

    pairs = [(a, b) for a, b in itertools.combinations(corners, 2) if a[0] != b[0] and a[1] != b[1]]
    chosen = random.choice(sorted(pairs, key=clarity)[-_CLEAREST_PAIRS:])
    tiles = [picture.crop((x, y, x + TILE, y + TILE)) for x, y in chosen]
    for tile, corner in zip(tiles, reversed(chosen), strict=True):
        picture.paste(tile, corner)
    for x, y in corners:
        ImageDraw.Draw(picture).rectangle((x, y, x + TILE - 1, y + TILE - 1), outline="white")
    spots = [Spot.from_pixels(x + TILE / 2, y + TILE / 2, TILE / 2, TILE / 2, square=True) for x, y in chosen]
    return GeneratedChallenge(
        phrases.prompt(lang, "swap"),
        ClickSolution(spots=spots, any_order=True),
        encode_all_widths(_recoloured(picture, random)),
    )


def _recoloured(image: Image.Image, random: Random) -> Image.Image:
    """A copy with a random exposure and colour cast, so that a program finds no exact match of pixels."""
    exposure = random.uniform(0.92, 1.1)
    gains = [exposure * random.uniform(0.95, 1.05) for _ in range(3)]
    return image.point((np.arange(256) * np.array(gains)[:, None]).clip(0, 255).astype(int).ravel().tolist())


@functools.cache
def _jigsaw(knobs: int) -> tuple[Image.Image, Image.Image]:
    """The masks of a piece and of its rim. Each of the four bits of `knobs` gives one side a knob, or else a notch."""
    large, middle = Image.new("L", (4 * PIECE, 4 * PIECE)), 2 * PIECE
    pen = ImageDraw.Draw(large)
    pen.rounded_rectangle((72, 72, 312, 312), 20, 255)
    for side, (x, y) in enumerate(((1, 0), (0, 1), (-1, 0), (0, -1))):
        is_knob = knobs >> side & 1
        distance = 142 if is_knob else 98
        pen.circle((middle + x * distance, middle + y * distance), 40, 255 * is_knob)
    shape = large.reduce(4)
    return shape, ImageChops.subtract(shape, shape.filter(ImageFilter.MinFilter(5)))
