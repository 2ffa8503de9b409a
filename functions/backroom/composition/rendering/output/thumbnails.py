"""Small sRGB copies of prints, for screens."""

import math
from dataclasses import replace
from pathlib import Path

from PIL import Image

from backroom.composition.rendering.bitmap import Bitmap, pixels_of
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.rendering.engines.native import painter
from backroom.composition.rendering.output import encoding, print_colours
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element

LONGEST = 1200


def write(image: Image.Image, profile: bytes | None, target: Path) -> None:
    """With the printer's profile, it shows the colours as they will print."""
    small = _reduced(image, math.ceil(max(image.size) / LONGEST))
    if profile:
        inked = small if small.mode == "CMYK" else print_colours.to_cmyk(print_colours.on_white(small), profile)
        small = print_colours.to_srgb(inked, profile)
    encoding.write_jpeg(small, target, quality=85)


def draw(drawing: Drawing, seconds: float) -> Image.Image:
    """Draw a print at a thumbnail's size, without drawing it large first."""
    halvings = max(0, math.ceil(math.log2(max(drawing.width, drawing.height) / LONGEST)))
    factor = 2**halvings
    paints = (paint for node in nodes.visible_nodes(drawing.page) for paint in Element(node).pictures())
    sized_by_pixels = {paint["url"] for paint in paints if paint.get("mode") in ("clip", "normal", "repeat")}
    pictures = {
        url: bitmap if url in sized_by_pixels else _halved(bitmap, halvings) for url, bitmap in drawing.pictures.items()
    }
    width, height = (max(1, side // factor) for side in (drawing.width, drawing.height))
    small = replace(drawing, pictures=pictures, width=width, height=height, pixel_ratio=drawing.pixel_ratio / factor)
    return painter.draw(small, seconds)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    if factor == 1:
        return image
    if image.mode != "RGBX" or min(image.size) < 32 * factor:
        return image.reduce(factor)
    halved = _halved(Bitmap(pixels_of(image), True), int(math.log2(factor)))
    return halved.resized((math.ceil(image.width / factor), math.ceil(image.height / factor))).image


def _halved(bitmap: Bitmap, times: int) -> Bitmap:
    return _halved(bitmap.halved(), times - 1) if times and min(bitmap.size) >= 32 else bitmap
