"""The faces that challenges are drawn in."""

import functools
import subprocess

from PIL import ImageFont

from backroom.captcha.click_text import FONT_SIZE

_FACES = ("Noto Sans:bold", "Noto Serif:bold", "Noto Sans:bold:italic", "Noto Serif:bold:italic")


@functools.cache
def load() -> list[ImageFont.FreeTypeFont]:
    return [ImageFont.truetype(_file(face), FONT_SIZE) for face in _FACES]


def _file(face: str) -> str:
    return subprocess.run(["fc-match", "--format", "%{file}", face], capture_output=True, text=True, check=True).stdout
