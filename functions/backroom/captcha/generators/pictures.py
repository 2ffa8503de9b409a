"""A made challenge, and its pictures in three sizes."""

import colorsys
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

from backroom.captcha.rules.solutions import WIDTH, WIDTHS, Solution

cv2.setNumThreads(1)  # for pictures this small, threads cost more than they save

Colour = tuple[int, ...]


@dataclass(frozen=True)
class GeneratedChallenge:
    prompt: str
    solution: Solution
    media: dict[str, bytes]  # by the names of `solutions.media_names`


def encode_all_widths(picture: Image.Image, extra: Image.Image | None = None) -> dict[str, bytes]:
    media, pixels = {}, np.asarray(picture)
    for width in WIDTHS:
        media[f"{width}.jpg"] = simplejpeg.encode_jpeg(_scaled(pixels, width), 82, colorsubsampling="420", fastdct=True)
        if extra:
            small = _scaled(np.asarray(extra), width)
            media[f"{width}.png"] = cv2.imencode(".png", small[..., [2, 1, 0, 3]] if small.ndim == 3 else small)[
                1
            ].tobytes()
    return media


def _scaled(pixels: NDArray[np.uint8], width: int) -> Any:
    return pixels if width == WIDTH else cv2.resize(pixels, None, fx=width / WIDTH, fy=width / WIDTH)


def colour(hue: float, lightness: float, saturation: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))
