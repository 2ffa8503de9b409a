"""A made challenge, and its pictures in three sizes."""

import colorsys
import io
from dataclasses import dataclass

from PIL import Image

from backroom.captcha.solutions import WIDTH, WIDTHS, Solution

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Made:
    prompt: str
    solution: Solution
    media: dict[str, bytes]  # by the names of `solutions.media_names`


def in_sizes(picture: Image.Image, extra: Image.Image | None = None) -> dict[str, bytes]:
    media = {}
    for image, suffix, form in ((picture, "jpg", "JPEG"), (extra, "png", "PNG")):
        for width in WIDTHS if image else ():
            assert image
            size = (image.width * width // WIDTH, image.height * width // WIDTH)
            scaled = image.reduce(2) if width * 2 == WIDTH else image.resize(size, Image.Resampling.BILINEAR)
            scaled.save(file := io.BytesIO(), form, quality=82, compress_level=1)
            media[f"{width}.{suffix}"] = file.getvalue()
    return media


def colour(hue: float, lightness: float, saturation: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))
