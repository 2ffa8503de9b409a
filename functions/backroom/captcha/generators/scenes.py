"""The built-in backgrounds: simple landscapes, drawn at random."""

import math
from random import Random

from PIL import Image, ImageDraw, ImageOps

from backroom.captcha.generators.pictures import colour
from backroom.captcha.rules.media import GROUPS

SIZE = (800, 400)  # larger than a challenge, so that each challenge shows another part
_WIDTH, _HEIGHT = 2 * SIZE[0], 2 * SIZE[1]  # a scene is drawn at twice its size and then reduced, for smooth edges


def draw(group: int, random: Random) -> Image.Image:
    """Draw a random landscape. The background group decides its kind and its range of hues."""
    hue = (group + random.random()) / GROUPS
    gradient = Image.linear_gradient("L").resize((1, _HEIGHT))
    sky = ImageOps.colorize(gradient, colour(hue, 0.66, 0.6), colour(hue + 0.12, 0.9, 0.9))
    scene = sky.resize((_WIDTH, _HEIGHT), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(scene)
    landscapes = (_hills, _town, _peaks, _sea)
    _sun_and_clouds(pen, hue, random)
    landscapes[group % len(landscapes)](pen, hue, random)
    return scene.reduce(2)


def _sun_and_clouds(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    x, y = random.uniform(200, _WIDTH - 200), random.uniform(120, 240)
    for radius, lightness in ((130, 0.84), (95, 0.88), (64, 0.95)):
        pen.circle((x, y), radius, colour(hue + 0.16, lightness, 0.9))
    for index in range(8):
        x, y, size = (index + random.random()) * _WIDTH / 8, random.uniform(70, 270), random.uniform(22, 40)
        pen.rounded_rectangle((x - 2.6 * size, y, x + 2.6 * size, y + size), size / 2, colour(hue, 0.96, 0.6))
        for offset, scale in ((-1, 0.85), (0.3, 1.15)):  # the two puffs on top of a cloud
            left, right = x + (offset - scale) * size, x + (offset + scale) * size
            top, bottom = y + (0.2 - scale) * size, y + (0.2 + scale) * size
            pen.pieslice((left, top, right, bottom), 180, 360, colour(hue, 0.96, 0.6))


def _wavy_line(level: float, amplitude: float, random: Random) -> list[tuple[float, float]]:
    stretch, phase = random.uniform(110, 240), random.uniform(0, math.tau)
    return [
        (x, level + amplitude * (math.sin(x / stretch + phase) + 0.3 * math.sin(2.3 * x / stretch)))
        for x in range(0, _WIDTH + 1, 16)
    ]


def _hills(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(5):
        ridge, shade = _wavy_line(300 + 95 * row, random.uniform(25, 55), random), 0.72 - row * 0.075
        pen.polygon([*ridge, (_WIDTH, _HEIGHT), (0, _HEIGHT)], colour(hue + row / 40, shade, 0.42))
        for x, y in random.sample(ridge, 9):  # fir trees
            size = random.uniform(10, 16) * (1 + row / 2)
            for tier in range(3):
                foot, half = y + 12 - tier * size * 0.8, size * (1 - tier / 4)
                pen.polygon(
                    [(x - half, foot), (x + half, foot), (x, foot - size * 1.5)], colour(hue + 0.05, shade - 0.17, 0.4)
                )


def _town(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(3):
        x = -random.uniform(0, 60)
        while x < _WIDTH:
            width, top = random.uniform(80, 150), 290 + 150 * row + random.uniform(-90, 70)
            wall = colour(hue + random.uniform(-0.06, 0.08), 0.72 - row * 0.13 + random.uniform(-0.04, 0.04), 0.36)
            pen.rectangle((x, top, x + width, _HEIGHT), wall)
            if random.random() < 0.4:  # a gabled roof
                pen.polygon([(x, top), (x + width, top), (x + width / 2, top - 45)], wall)
            for left in range(round(x) + 16, round(x + width) - 24, 30):  # lit windows
                for y in range(round(top) + 22, round(top) + 240, 44):
                    if random.random() < 0.45:
                        pen.rectangle((left, y, left + 14, y + 22), colour(0.13, 0.85 - row * 0.05, 0.8))
            x += width + random.uniform(0, 20)


def _peaks(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(4):
        for index in random.sample(range(7), 7):
            x, top = (index + random.random() - 0.3) * _WIDTH / 6.4, 210 + 125 * row + random.uniform(-50, 50)
            half, shade = (_HEIGHT - top) * random.uniform(0.8, 1.1), 0.74 - row * 0.1
            pen.polygon([(x - half, _HEIGHT), (x, top), (x + half, _HEIGHT)], colour(hue + row / 30, shade, 0.38))
            pen.polygon(
                [(x + half / 5, _HEIGHT), (x, top), (x + half, _HEIGHT)], colour(hue + row / 30, shade - 0.08, 0.38)
            )
            cap = half * 55 / (_HEIGHT - top)  # half the width of the peak's snow cap
            pen.polygon(
                [(x, top), (x + cap, top + 55), (x + cap / 3, top + 42), (x - cap / 5, top + 62), (x - cap, top + 55)],
                colour(hue, 0.95 - row * 0.04, 0.5),
            )


def _sea(pen: ImageDraw.ImageDraw, hue: float, random: Random) -> None:
    for row in range(7):
        wave = _wavy_line(330 + 68 * row, random.uniform(10, 20), random)
        for x, y in random.sample(wave, 3):  # boats: two sails and a hull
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
        pen.polygon([*wave, (_WIDTH, _HEIGHT), (0, _HEIGHT)], colour(hue + row / 70, 0.7 - row * 0.05, 0.5))
