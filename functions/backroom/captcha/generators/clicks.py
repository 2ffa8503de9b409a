"""The click types: bent characters, symbols or words among strokes that look like them."""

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
from backroom.captcha.rules.solutions import HEIGHT, WIDTH, Solution, spot

# None of these turns into another when it is tilted or bent.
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
_REACH = 44
_LENIENT = 1.12  # a warp carries the tips of a shape further
_NO_MAP: Any = None  # the first map holds both x and y

Place = tuple[int, int]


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
    asked = Image.new("L", (72 * _ASKED, 72), 255)
    for index, shape in enumerate(shapes[:_ASKED]):
        asked.paste(
            30, (72 * index, 0), _bend(shape, 52 / max(shape.size), (108, 108), 0.8, random).crop((18, 18, 90, 90))
        )
    return GeneratedChallenge(phrases.prompt(lang, "click_icon"), solution, encode_all_widths(picture, asked))


def word_order(picture: Image.Image, lang: str, random: Random) -> GeneratedChallenge:
    """An idiom in Chinese. Elsewhere the words for numbers, which have one order in any language."""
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
) -> Solution:
    across = 2 * _REACH if wide else _REACH
    places = _places(len(shapes), across, random)
    pen = ImageDraw.Draw(picture)
    for _ in range(9):
        _stroke(pen, random)
    for shape, (x, y) in zip(shapes, places, strict=True):
        scale = random.uniform(0.85, 1.1) * (min(0.72, 150 / shape.width) if wide else 68 / max(shape.size))
        bent = _bend(shape, scale, (2 * across + 40, 2 * _REACH + 40), strength, random)
        left, top, right, bottom = bent.getbbox() or (0, 0, 0, 0)
        corner, (ink, edge) = (x - bent.width // 2 + left - 3, y - bent.height // 2 + top - 3), _inks(random)
        bent = bent.crop((left - 3, top - 3, right + 3, bottom + 3))
        picture.paste(edge, corner, Image.fromarray(cv2.convertScaleAbs(cv2.blur(np.asarray(bent), (5, 5)), alpha=5)))
        picture.paste(ink, corner, bent)
    return {"spots": [spot(x, y, across * _LENIENT, _REACH * _LENIENT) for x, y in places[:asked]]}


def _places(count: int, across: int, random: Random) -> list[Place]:
    """Far enough apart that no click is within reach of two."""
    places: list[Place] = []
    for tries in range(10**6):
        places = places if tries % 200 else []  # the first few may have left no room
        x, y = random.randint(across + 4, WIDTH - across - 4), random.randint(_REACH + 6, HEIGHT - _REACH - 6)
        if all(math.hypot((x - other[0]) / across, (y - other[1]) / _REACH) > 2 * _LENIENT for other in places):
            places.append((x, y))
        if len(places) == count:
            break
    return places


def _bend(shape: Image.Image, scale: float, size: tuple[int, int], strength: float, random: Random) -> Image.Image:
    """Turned, sheared, stretched and warped in one pass. It works out where in the shape each pixel comes from."""
    turn = min(strength, 1) * random.uniform(-0.6, 0.6) * size[1] / size[0]
    shear, stretch = strength * random.uniform(-0.25, 0.25), 1 + strength * random.uniform(-0.2, 0.2)
    cos, sin = math.cos(turn), math.sin(turn)
    along = np.array([[(cos + shear * sin) * stretch, sin / stretch], [(shear * cos - sin) * stretch, cos / stretch]])
    net = _net(size)
    moved = np.frombuffer(random.randbytes(net.size), np.int8).reshape(net.shape) * (strength * 5.5 / 128)
    sources = ((net + moved) @ along / scale + (shape.width / 2, shape.height / 2)).astype(np.float32)
    return Image.fromarray(cv2.remap(np.asarray(shape), cv2.resize(sources, size), _NO_MAP, cv2.INTER_LINEAR))


@functools.cache
def _net(size: tuple[int, int]) -> Any:
    """Knots about 27 pixels apart, from the middle."""
    xs, ys = ((np.arange(count) + 0.5 - count / 2) * side / count for side in size for count in [round(side / 27)])
    return np.stack(np.meshgrid(xs, ys), -1)


def _inks(random: Random) -> tuple[Colour, Colour]:
    """Dark in a light edge or the other way round, so that it reads on any background and without colour."""
    hue = random.random()
    dark, light = colour(hue, random.uniform(0.14, 0.26), 0.7), colour(hue, random.uniform(0.9, 0.98), 0.9)
    return (dark, light) if random.random() < 0.55 else (light, dark)


def _stroke(pen: ImageDraw.ImageDraw, random: Random) -> None:
    """In the characters' own inks, so that those do not find the characters."""
    x, y, heading = random.uniform(0, WIDTH), random.uniform(0, HEIGHT), random.uniform(0, math.tau)
    path, turn, (ink, edge) = [], random.uniform(-0.13, 0.13), _inks(random)
    for _ in range(random.randint(9, 17)):
        path.append((x, y))
        heading += turn + random.uniform(-0.08, 0.08)
        x, y = x + 12 * math.cos(heading), y + 12 * math.sin(heading)
    pen.line(path, edge, 8)
    pen.line(path, ink, 4)
