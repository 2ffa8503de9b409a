"""The click types: bent characters, symbols or words among strokes that look like them."""

import itertools
import math
from collections.abc import Sequence
from random import Random

from PIL import Image, ImageDraw, ImageFilter

from backroom.captcha import phrases
from backroom.captcha.making import lettering
from backroom.captcha.making.pictures import Colour, Made, colour, in_sizes
from backroom.captcha.solutions import HEIGHT, WIDTH, Solution, spot

# None of these turns into another when it is tilted or bent.
_CHARACTERS = {
    "zh": "山水火花鸟鱼月星云雨风雪书门车米果茶春光心手羊虫石竹",
    "ja": "あかきすせたてとなのひふみもやゆをん",
    "ko": "가노두리몸별새울집차코틀풍해",
    "ru": "АБГДЕЖКМСУФЦЮЯ",
    "ar": "جسصطعقكلمنهوي",
}
_LATIN = "ACEHKMPTXY2345"
SYMBOLS = "✈☂★♞☎✂♥🔒🏠🗝✉🏆🐦🎓🚲🕮✔🎧"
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
_HALO = [min(255, level * 5) for level in range(256)]

Place = tuple[int, int]


def click_text(picture: Image.Image, lang: str, random: Random) -> Made:
    characters = random.sample(_CHARACTERS.get(lang, _LATIN), _SHOWN)
    shapes = [lettering.mask(each, random.choice(lettering.faces(lang))) for each in characters]
    solution = _scatter(picture, shapes, _ASKED, random, strength=0.9 if lang in ("zh", "ko") else 1.35)
    return Made(phrases.prompt(lang, "click_text", "  ".join(characters[:_ASKED])), solution, in_sizes(picture))


def click_icon(picture: Image.Image, lang: str, random: Random) -> Made:
    shapes = [lettering.mask(each, lettering.faces("symbols")[0]) for each in random.sample(SYMBOLS, _SHOWN)]
    solution = _scatter(picture, shapes, _ASKED, random, strength=1.5)
    asked = Image.new("L", (72 * _ASKED, 72), 255)
    for index, shape in enumerate(shapes[:_ASKED]):
        asked.paste(30, (72 * index, 0), _bend(shape, 52 / max(shape.size), (72, 72), 0.6, random))
    return Made(phrases.prompt(lang, "click_icon"), solution, in_sizes(picture, asked))


def word_order(picture: Image.Image, lang: str, random: Random) -> Made:
    """An idiom in Chinese. Elsewhere the words for numbers, which have one order in any language."""
    numbers = phrases.PHRASES[lang]["numbers"]
    words = (
        [numbers[index] for index in sorted(random.sample(range(9), WORDS))]
        if numbers
        else list(random.choice(_IDIOMS))
    )
    shapes = [lettering.mask(word, random.choice(lettering.faces(lang))) for word in words]
    solution = _scatter(picture, shapes, len(words), random, strength=0.7, wide=bool(numbers))
    return Made(phrases.prompt(lang, "word_order"), solution, in_sizes(picture))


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
    for _ in range(12):
        _stroke(pen, random)
    for shape, (x, y) in zip(shapes, places, strict=True):
        scale = random.uniform(0.85, 1.1) * (min(0.72, 150 / shape.width) if wide else 68 / max(shape.size))
        bent = _bend(shape, scale, (2 * across + 28, 2 * _REACH + 28), strength, random)
        corner, (ink, edge) = (x - bent.width // 2, y - bent.height // 2), _inks(random)
        picture.paste(edge, corner, bent.filter(ImageFilter.BoxBlur(2)).point(_HALO))
        picture.paste(ink, corner, bent)
    return {"spots": [spot(x, y, across, _REACH) for x, y in places[:asked]]}


def _places(count: int, across: int, random: Random) -> list[Place]:
    """Far enough apart that no click is within reach of two."""
    places: list[Place] = []
    for tries in range(10**6):
        places = places if tries % 200 else []  # the first few may have left no room
        x, y = random.randint(across + 4, WIDTH - across - 4), random.randint(_REACH + 6, HEIGHT - _REACH - 6)
        if all(math.hypot((x - other[0]) / across, (y - other[1]) / _REACH) > 2.05 for other in places):
            places.append((x, y))
        if len(places) == count:
            break
    return places


def _bend(shape: Image.Image, scale: float, size: tuple[int, int], strength: float, random: Random) -> Image.Image:
    """Turned, sheared, stretched and warped in one pass, by moving the knots of a net."""
    turn = min(strength, 1) * random.uniform(-0.6, 0.6) * size[1] / size[0]
    shear, stretch = strength * random.uniform(-0.25, 0.25), 1 + strength * random.uniform(-0.2, 0.2)
    xs, ys = (
        [round(side * step / count) for step in range(count + 1)]
        for side, count in zip(size, (round(size[0] / 27), 4), strict=True)
    )

    def knot(x: float, y: float) -> tuple[float, float]:
        x, y = (at - side / 2 + strength * random.uniform(-5.5, 5.5) for at, side in zip((x, y), size, strict=True))
        x, y = x * math.cos(turn) - y * math.sin(turn), x * math.sin(turn) + y * math.cos(turn)
        return shape.width / 2 + (x + shear * y) * stretch / scale, shape.height / 2 + y / stretch / scale

    net = {(x, y): knot(x, y) for x in xs for y in ys}
    cells = [
        ((left, top, right, bottom), (*net[left, top], *net[left, bottom], *net[right, bottom], *net[right, top]))
        for left, right in itertools.pairwise(xs)
        for top, bottom in itertools.pairwise(ys)
    ]
    return shape.transform(size, Image.Transform.MESH, cells, Image.Resampling.BILINEAR)


def _inks(random: Random) -> tuple[Colour, Colour]:
    """Dark in a light edge or the other way round, so that it reads on any background and without colour."""
    hue = random.random()
    dark, light = colour(hue, random.uniform(0.14, 0.26), 0.7), colour(hue, random.uniform(0.9, 0.98), 0.9)
    return (dark, light) if random.random() < 0.55 else (light, dark)


def _stroke(pen: ImageDraw.ImageDraw, random: Random) -> None:
    """In the characters' own inks, so that those do not find the characters."""
    x, y, heading = random.uniform(0, WIDTH), random.uniform(0, HEIGHT), random.uniform(0, math.tau)
    path, turn, (ink, edge) = [], random.uniform(-0.09, 0.09), _inks(random)
    for _ in range(random.randint(14, 26)):
        path.append((x, y))
        heading += turn + random.uniform(-0.08, 0.08)
        x, y = x + 8 * math.cos(heading), y + 8 * math.sin(heading)
    pen.line(path, edge, 8)
    pen.line(path, ink, 4)
