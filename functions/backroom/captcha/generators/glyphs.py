"""Characters, words and symbols, rendered as greyscale masks."""

import functools
import subprocess

from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont, features

from backroom.backbone.errors import Permanent

_LATIN = ("Noto Sans:bold", "Noto Serif:bold", "Noto Sans:bold:italic", "Noto Serif:bold:italic")
_FACES = {
    "zh": ("Noto Sans CJK SC:bold", "Noto Serif CJK SC:bold"),
    "ja": ("Noto Sans CJK JP:bold", "Noto Serif CJK JP:bold"),
    "ko": ("Noto Sans CJK KR:bold", "Noto Serif CJK KR:bold"),
    "ar": ("Noto Sans Arabic:bold", "Noto Naskh Arabic:bold"),
    "ru": _LATIN[:2],  # italic Cyrillic has other shapes
    "symbols": ("Noto Sans Symbols2",),
}


def faces(lang: str) -> tuple[str, ...]:
    return _FACES.get(lang, _LATIN)


@functools.lru_cache(2048)
def mask(text: str, face: str) -> Image.Image:
    """The text as a greyscale mask without margins.

    Raises if the font lacks a glyph, because Pillow would draw a box in its place.
    """
    font, code_points = _font(face)
    if lacking := [each for each in text if ord(each) not in code_points]:
        raise Permanent("missing_glyph", f'the font {face} is not installed, or lacks "{lacking[0]}"')
    if "Arabic" in face and len(text) > 1 and not features.check("raqm"):
        raise Permanent("missing_glyph", "Pillow cannot join Arabic letters; install the library fribidi")
    drawn = Image.new("L", (100 * len(text) + 100, 220))
    ImageDraw.Draw(drawn).text((40, 40), text, 255, font)
    return drawn.crop(drawn.getbbox())


@functools.cache
def _font(face: str) -> tuple[ImageFont.FreeTypeFont, frozenset[int]]:
    """The font that fontconfig finds for this name, and the code points that it has."""
    found = subprocess.run(
        ["fc-match", "--format", "%{file}\n%{index}", face], capture_output=True, text=True, check=True
    )
    file, index = found.stdout.splitlines()
    font_number = int(index) & 0xFFFF  # the higher bits select an instance of a variable font
    with TTFont(file, fontNumber=font_number, lazy=True) as tables:
        # Number the glyphs: working out their real names takes a second for a CJK font.
        tables.setGlyphOrder(list(map(str, range(tables["maxp"].numGlyphs))))
        return ImageFont.truetype(file, 72, int(index)), frozenset(tables.getBestCmap())
