"""What challenges are drawn on. A group is a kind of scene in a family of colours, or one of the owner's pictures."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageOps, ImageStat

from backroom.backbone.errors import Permanent
from backroom.captcha.generators.pictures import colour
from backroom.captcha.rules.solutions import GROUPS, HEIGHT, WIDTH

# Larger than a challenge, so that each shows another part. It is drawn twice as large again, for smooth edges.
SIZE = (800, 400)
_W, _H = 2 * SIZE[0], 2 * SIZE[1]
_USES = 100
_OWN_PIXELS = 50_000_000


class Backgrounds:
    def __init__(self) -> None:
        self.own: Sequence[Image.Image] = ()
        self._drawn: dict[int, tuple[Image.Image, int]] = {}

    def view(self, group: int, random: Random) -> Image.Image:
        scene = (
            random.choice(self.own[group::GROUPS] or [self.own[group % len(self.own)]])
            if self.own
            else self._scene(group, random)
        )
        left, top = random.randint(0, SIZE[0] - WIDTH), random.randint(0, SIZE[1] - HEIGHT)
        return scene.crop((left, top, left + WIDTH, top + HEIGHT))

    def _scene(self, group: int, random: Random) -> Image.Image:
        scene, left = self._drawn.get(group, (None, 0))
        if scene is None or not left:
            hue = (group + random.random()) / GROUPS
            large = ImageOps.colorize(
                Image.linear_gradient("L").resize((1, _H)), colour(hue, 0.66, 0.6), colour(hue + 0.12, 0.9, 0.9)
            )
            large = large.resize((_W, _H), Image.Resampling.NEAREST)
            pen = ImageDraw.Draw(large)
            _sky(pen, hue, random)
            (_hills, _town, _peaks, _sea)[group % 4](pen, hue, random)
            scene, left = large.reduce(2), _USES
        self._drawn[group] = scene, left - 1
        return scene


def own_picture(path: Path) -> Image.Image:
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "AVIF")) as opened:
            if opened.width * opened.height > _OWN_PIXELS or min(opened.size) < HEIGHT:
                raise Permanent(
                    "invalid_background", f"it must be at least {HEIGHT} pixels a side, and at most 50 megapixels"
                )
            opened.draft(None, (_W, _W))
            ImageOps.exif_transpose(opened, in_place=True)
            picture = ImageOps.fit(opened if opened.mode == "RGB" else opened.convert("RGB"), SIZE)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise Permanent("unreadable", "it is no whole JPEG, PNG, WebP or AVIF file") from error
    parts = [picture.crop((x, y, x + 160, y + 200)) for x in range(0, SIZE[0], 160) for y in (0, 200)]
    if sum(map(has_features, parts)) < 7:
        raise Permanent(
            "invalid_background", "too much of it is plain for a puzzle; take a picture with detail all over"
        )
    return picture


def has_features(part: Image.Image) -> bool:
    return ImageStat.Stat(part.convert("L").reduce(4)).stddev[0] > 9


def _sky(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    x, y = random.uniform(200, _W - 200), random.uniform(120, 240)
    for radius, lightness in ((130, 0.84), (95, 0.88), (64, 0.95)):
        pen.circle((x, y), radius, colour(hue + 0.16, lightness, 0.9))
    for index in range(8):
        x, y, size = (index + random.random()) * _W / 8, random.uniform(70, 270), random.uniform(22, 40)
        pen.rounded_rectangle((x - 2.6 * size, y, x + 2.6 * size, y + size), size / 2, colour(hue, 0.96, 0.6))
        for along, puff in ((-1, 0.85), (0.3, 1.15)):
            pen.pieslice(
                (
                    x + (along - puff) * size,
                    y + (0.2 - puff) * size,
                    x + (along + puff) * size,
                    y + (0.2 + puff) * size,
                ),
                180,
                360,
                colour(hue, 0.96, 0.6),
            )


def _ridge(level: float, swell: float, random: Random) -> list[tuple[float, float]]:
    pace, phase = random.uniform(110, 240), random.uniform(0, math.tau)
    return [
        (x, level + swell * (math.sin(x / pace + phase) + 0.3 * math.sin(2.3 * x / pace))) for x in range(0, _W + 1, 16)
    ]


def _hills(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(5):
        ridge, shade = _ridge(300 + 95 * row, random.uniform(25, 55), random), 0.72 - row * 0.075
        pen.polygon([*ridge, (_W, _H), (0, _H)], colour(hue + row / 40, shade, 0.42))
        for x, y in random.sample(ridge, 9):
            size = random.uniform(10, 16) * (1 + row / 2)
            for tier in range(3):
                foot, half = y + 12 - tier * size * 0.8, size * (1 - tier / 4)
                pen.polygon(
                    [(x - half, foot), (x + half, foot), (x, foot - size * 1.5)], colour(hue + 0.05, shade - 0.17, 0.4)
                )


def _town(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(3):
        x = -random.uniform(0, 60)
        while x < _W:
            width, top = random.uniform(80, 150), 290 + 150 * row + random.uniform(-90, 70)
            wall = colour(hue + random.uniform(-0.06, 0.08), 0.72 - row * 0.13 + random.uniform(-0.04, 0.04), 0.36)
            pen.rectangle((x, top, x + width, _H), wall)
            if random.random() < 0.4:
                pen.polygon([(x, top), (x + width, top), (x + width / 2, top - 45)], wall)
            for left in range(round(x) + 16, round(x + width) - 24, 30):
                for y in range(round(top) + 22, round(top) + 240, 44):
                    if random.random() < 0.45:
                        pen.rectangle((left, y, left + 14, y + 22), colour(0.13, 0.85 - row * 0.05, 0.8))
            x += width + random.uniform(0, 20)


def _peaks(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(4):
        for index in random.sample(range(7), 7):
            x, top = (index + random.random() - 0.3) * _W / 6.4, 210 + 125 * row + random.uniform(-50, 50)
            half, shade = (_H - top) * random.uniform(0.8, 1.1), 0.74 - row * 0.1
            pen.polygon([(x - half, _H), (x, top), (x + half, _H)], colour(hue + row / 30, shade, 0.38))
            pen.polygon([(x + half / 5, _H), (x, top), (x + half, _H)], colour(hue + row / 30, shade - 0.08, 0.38))
            cap = half * 55 / (_H - top)
            pen.polygon(
                [(x, top), (x + cap, top + 55), (x + cap / 3, top + 42), (x - cap / 5, top + 62), (x - cap, top + 55)],
                colour(hue, 0.95 - row * 0.04, 0.5),
            )


def _sea(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(7):
        wave = _ridge(330 + 68 * row, random.uniform(10, 20), random)
        for x, y in random.sample(wave, 3):
            size = random.uniform(26, 36) * (1 + row / 6)
            pen.polygon([(x, y - 2.4 * size), (x + size, y - 0.5 * size), (x, y - 0.5 * size)], "white")
            pen.polygon(
                [(x - 6, y - 2 * size), (x - 0.8 * size, y - 0.5 * size), (x - 6, y - 0.5 * size)],
                colour(hue + 0.45, 0.68, 0.8),
            )
            pen.polygon(
                [
                    (x - size, y - 0.4 * size),
                    (x + 1.2 * size, y - 0.4 * size),
                    (x + 0.6 * size, y + 20),
                    (x - 0.5 * size, y + 20),
                ],
                colour(hue, 0.25, 0.4),
            )
        pen.polygon([*wave, (_W, _H), (0, _H)], colour(hue + row / 70, 0.7 - row * 0.05, 0.5))
