"""`click_text`, `click_icon` and `word_order`: distorted characters, symbols or words, among decoy strokes."""

import functools
import math
from collections.abc import Sequence
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from backroom.captcha.generators import glyphs
from backroom.captcha.generators.pictures import Colour, GeneratedChallenge, colour, encode_all_widths
from backroom.captcha.rules import phrases
from backroom.captcha.rules.media import HEIGHT, WIDTH
from backroom.captcha.rules.solutions import ClickSolution, Spot

# The characters to click, by language. None looks like another when it is tilted or distorted.
_CHARACTERS = {
    "zh": "山水火花鸟鱼月星云雨风雪书门车米果茶春光心手羊虫石竹",
    "ja": "あかきすせたてとなのひふみもやゆをん",
    "ko": "가노두리몸별새울집차코틀풍해",
    "ru": "АБГДЕЖКМСУФЦЮЯ",
    "ar": "جسصطعقكلمنهوي",
}
_LATIN = "ACEHMPTXY2345"
SYMBOLS = "✈☂★♞☎✂♥🏠🗝✉🏆🐦🎓🚲🕮✔"
_IDIOMS = [
    "一帆风顺",
    "画蛇添足",
    "守株待兔",
    "亡羊补牢",
    "对牛弹琴",
    "井底之蛙",
    "雪中送炭",
    "锦上添花",
    "半途而废",
    "自相矛盾",
    "胸有成竹",
    "名列前茅",
    "马到成功",
    "恭喜发财",
    "万事如意",
    "一见钟情",
    "入乡随俗",
    "熟能生巧",
    "爱不释手",
    "异想天开",
    "杯弓蛇影",
    "叶公好龙",
    "水落石出",
    "迫不及待",
]
_SHOWN, _ASKED, WORDS = 8, 4, 5
_RADIUS = 44  # half the height of the area that one shape takes up, in pixels
_TOLERANCE = 1.12  # the area to click is this much larger, because distortion pushes a shape's tips outwards
_DECOY_STROKES = 9
_ICON_CELL = 72  # the side of each symbol's square, in the strip that shows which symbols to find
_GRID_STEP = 27  # roughly the pixels between two points of the grid that warps a shape
_NO_SECOND_MAP: Any = None  # cv2.remap's second map, unused because our first map holds both x and y

Point = tuple[int, int]


def click_text(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    characters = random.sample(_CHARACTERS.get(lang, _LATIN), _SHOWN)
    shapes = [glyphs.mask(each, random.choice(glyphs.faces(lang))) for each in characters]
    solution = _scatter(picture, shapes, _ASKED, random, strength=0.9 if lang in ("zh", "ko") else 1.35)
    return GeneratedChallenge(
        phrases.prompt(lang, "click_text", "  ".join(characters[:_ASKED])), solution, encode_all_widths(picture)
    )


def click_icon(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    shapes = [glyphs.mask(each, glyphs.faces("symbols")[0]) for each in random.sample(SYMBOLS, _SHOWN)]
    solution = _scatter(picture, shapes, _ASKED, random, strength=1.5)
    strip = Image.new("L", (_ICON_CELL * _ASKED, _ICON_CELL), 255)
    for index, shape in enumerate(shapes[:_ASKED]):
        icon = _distort(shape, 52 / max(shape.size), (108, 108), 0.8, random)
        strip.paste(30, (_ICON_CELL * index, 0), icon.crop((18, 18, 18 + _ICON_CELL, 18 + _ICON_CELL)))
    return GeneratedChallenge(phrases.prompt(lang, "click_icon"), solution, encode_all_widths(picture, strip))


def word_order(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    """Words to click in order: number words, from lowest to highest. Chinese uses the characters of an idiom."""
    numbers = phrases.PHRASES[lang]["numbers"]
    words = (
        [numbers[index] for index in sorted(random.sample(range(9), WORDS))]
        if numbers
        else list(random.choice(_IDIOMS))
    )
    shapes = [glyphs.mask(word, random.choice(glyphs.faces(lang))) for word in words]
    solution = _scatter(picture, shapes, len(words), random, strength=0.7, wide=bool(numbers))
    return GeneratedChallenge(phrases.prompt(lang, "word_order"), solution, encode_all_widths(picture))


def _scatter(
    picture: Image.Image,
    shapes: Sequence[Image.Image],
    asked: int,
    random: Random,
    *,
    strength: float,
    wide: bool = False,
) -> ClickSolution:
    """Draw the shapes on the picture. The first `asked` of them are the solution. `wide` makes room for words."""
    half_width = 2 * _RADIUS if wide else _RADIUS
    centres = _random_centres(len(shapes), half_width, random)
    pen = ImageDraw.Draw(picture)
    for _ in range(_DECOY_STROKES):
        _draw_decoy(pen, random)
    for shape, (x, y) in zip(shapes, centres, strict=True):
        scale = random.uniform(0.85, 1.1) * (min(0.72, 150 / shape.width) if wide else 68 / max(shape.size))
        distorted = _distort(shape, scale, (2 * half_width + 40, 2 * _RADIUS + 40), strength, random)
        left, top, right, bottom = distorted.getbbox() or (0, 0, 0, 0)
        corner = (x - distorted.width // 2 + left - 3, y - distorted.height // 2 + top - 3)  # 3 pixels for the outline
        fill, outline = _fill_and_outline(random)
        distorted = distorted.crop((left - 3, top - 3, right + 3, bottom + 3))
        thickened = cv2.convertScaleAbs(cv2.blur(np.asarray(distorted), (5, 5)), alpha=5)
        picture.paste(outline, corner, Image.fromarray(thickened))
        picture.paste(fill, corner, distorted)
    return ClickSolution(
        spots=[Spot.from_pixels(x, y, half_width * _TOLERANCE, _RADIUS * _TOLERANCE) for x, y in centres[:asked]]
    )


def _random_centres(count: int, half_width: int, random: Random) -> list[Point]:
    """Random centres, far enough apart that their areas to click do not overlap."""
    centres: list[Point] = []
    for tries in range(10**6):
        if tries % 200 == 0:  # start again: the first few may have left no room for the rest
            centres = []
        x, y = random.randint(half_width + 4, WIDTH - half_width - 4), random.randint(_RADIUS + 6, HEIGHT - _RADIUS - 6)
        if all(math.hypot((x - other[0]) / half_width, (y - other[1]) / _RADIUS) > 2 * _TOLERANCE for other in centres):
            centres.append((x, y))
        if len(centres) == count:
            break
    return centres


def _distort(shape: Image.Image, scale: float, size: tuple[int, int], strength: float, random: Random) -> Image.Image:
    """Rotate, shear, stretch and warp the shape into a picture of `size`, with one resampling.

    A coarse grid's points are moved at random and mapped back into the shape. The pixels between are interpolated.
    """
    turn = min(strength, 1) * random.uniform(-0.6, 0.6) * size[1] / size[0]
    shear, stretch = strength * random.uniform(-0.25, 0.25), 1 + strength * random.uniform(-0.2, 0.2)
    cos, sin = math.cos(turn), math.sin(turn)
    matrix = np.array([[(cos + shear * sin) * stretch, sin / stretch], [(shear * cos - sin) * stretch, cos / stretch]])
    grid = _grid(size)
    offsets = np.frombuffer(random.randbytes(grid.size), np.int8).reshape(grid.shape) * (strength * 5.5 / 128)
    sources = ((grid + offsets) @ matrix / scale + (shape.width / 2, shape.height / 2)).astype(np.float32)
    return Image.fromarray(cv2.remap(np.asarray(shape), cv2.resize(sources, size), _NO_SECOND_MAP, cv2.INTER_LINEAR))


@functools.cache
def _grid(size: tuple[int, int]) -> Any:
    """The x and y of each point of the warping grid, measured from the middle of a picture of this size."""
    axes = []
    for side in size:
        count = round(side / _GRID_STEP)
        axes.append((np.arange(count) + 0.5 - count / 2) * side / count)
    return np.stack(np.meshgrid(*axes), -1)


def _fill_and_outline(random: Random) -> tuple[Colour, Colour]:
    """Random fill and outline colours: one dark and one light.

    A shape then stands out on any background, also for a colour-blind visitor.
    """
    hue = random.random()
    dark, light = colour(hue, random.uniform(0.14, 0.26), 0.7), colour(hue, random.uniform(0.9, 0.98), 0.9)
    return (dark, light) if random.random() < 0.55 else (light, dark)


def _draw_decoy(pen: ImageDraw.ImageDraw, random: Random) -> None:
    """A curve in the same colours as the shapes, so that a program cannot find the shapes by their colour."""
    x, y, heading = random.uniform(0, WIDTH), random.uniform(0, HEIGHT), random.uniform(0, math.tau)
    path, turn = [], random.uniform(-0.13, 0.13)
    fill, outline = _fill_and_outline(random)
    for _ in range(random.randint(9, 17)):
        path.append((x, y))
        heading += turn + random.uniform(-0.08, 0.08)
        x, y = x + 12 * math.cos(heading), y + 12 * math.sin(heading)
    pen.line(path, outline, 8)
    pen.line(path, fill, 4)
