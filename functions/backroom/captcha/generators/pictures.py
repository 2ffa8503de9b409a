"""What a generator returns, and the encoding of its pictures."""

import colorsys
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

from backroom.captcha.rules.media import WIDTH, WIDTHS
from backroom.captcha.rules.solutions import ClickSolution, VoiceSolution

cv2.setNumThreads(1)  # for pictures this small, threads cost more than they save

Colour = tuple[int, ...]
_JPEG_QUALITY = 82
_RGBA_TO_BGRA = [2, 1, 0, 3]  # the order that OpenCV expects


@dataclass(frozen=True)
class GeneratedChallenge:
    prompt: str
    solution: ClickSolution | VoiceSolution
    media: dict[str, bytes]  # maps a file name from rules/media.py to the file's content


def encode_all_widths(picture: Image.Image, extra: Image.Image | None = None) -> dict[str, bytes]:
    """The files for every stored width, by name: the picture as JPEG, and `extra` as PNG.

    `extra` is a slider's piece, or the strip of symbols to find.
    """
    media, pixels = {}, np.asarray(picture)
    for width in WIDTHS:
        scaled = _scaled(pixels, width)
        media[f"{width}.jpg"] = simplejpeg.encode_jpeg(scaled, _JPEG_QUALITY, colorsubsampling="420", fastdct=True)
        if extra:
            scaled = _scaled(np.asarray(extra), width)
            _, png = cv2.imencode(".png", scaled[..., _RGBA_TO_BGRA] if extra.mode == "RGBA" else scaled)
            media[f"{width}.png"] = png.tobytes()
    return media


def _scaled(pixels: NDArray[np.uint8], width: int) -> Any:
    return pixels if width == WIDTH else cv2.resize(pixels, None, fx=width / WIDTH, fy=width / WIDTH)


def colour(hue: float, lightness: float, saturation: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))
