"""A pixel buffer that Pillow, OpenCV and Skia share without copying. A copy costs as much as drawing it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from backroom.composition.scene.paper import Box

cv2.setNumThreads(0)  # use one core, and leave the others to other jobs


def as_image(pixels: NDArray[np.uint8], mode: str) -> Image.Image:
    """An RGBX, RGBA or CMYK image that shares these pixels."""
    image = Image.frombuffer(mode, (pixels.shape[1], pixels.shape[0]), pixels, "raw", mode, 0, 1)
    vars(image)["shared_pixels"] = pixels  # Pillow has no way to hand them back
    return image


def pixels_of(image: Image.Image, top: int = 0, bottom: int | None = None) -> NDArray[np.uint8]:
    """The image's rows from `top` to `bottom`, for reading only. Those of an image from `as_image` are not copied."""
    shared: NDArray[np.uint8] | None = vars(image).get("shared_pixels")
    if shared is not None and image.readonly:  # Pillow clears `readonly` when it makes a copy to draw on
        return shared[top:bottom]
    return np.asarray(image.crop((0, top, image.width, min(bottom or image.height, image.height))))


@dataclass(frozen=True, eq=False)
class Vector:
    """What a bitmap of an SVG was drawn from. A PDF embeds this in the bitmap's place."""

    pdf: bytes  # one page
    shown: Box  # the part of that page, in fractions of it
    area: Box = (0, 0, 1, 1)  # where that part lies, in fractions of the bitmap
    photo_pixels: NDArray[np.bool_] | None = None  # which pixels of that area show a photo, if the SVG embeds one


@dataclass(frozen=True, eq=False)
class Bitmap:
    pixels: NDArray[np.uint8]  # rows of RGBA, not premultiplied
    is_opaque: bool
    vector: Vector | None = None

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        return cls(np.asarray(image if image.mode == "RGBA" else image.convert("RGBA")), image.mode != "RGBA")

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def image(self) -> Image.Image:
        return as_image(self.pixels, "RGBX" if self.is_opaque else "RGBA")

    @cached_property
    def premultiplied(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGBA2mRGBA))

    def scaled(self, size: tuple[int, int], part: Box | None = None) -> "Bitmap":
        """Resize `part`, which is in pixels and defaults to the whole bitmap."""
        part = part or (0, 0, *self.size)
        shrunk = max((part[2] - part[0]) / size[0], (part[3] - part[1]) / size[1])
        left, top, right, bottom = map(round, part)
        # OpenCV's bilinear is seven times as fast as Pillow, but outside this range it gives moiré or blur.
        if self.is_opaque and 1 <= shrunk < 1.5 and min(right - left, bottom - top) > 100:
            return Bitmap(np.asarray(cv2.resize(self.pixels[top:bottom, left:right], size)), True)
        if shrunk < 1.2:
            method = Image.Resampling.BICUBIC
        else:
            method = Image.Resampling.HAMMING if shrunk < 2 else Image.Resampling.LANCZOS
        return Bitmap.of(self.image.resize(size, method, part))

    def resized(self, size: tuple[int, int]) -> "Bitmap":
        """Resize an opaque bitmap bilinearly, as Chromium does. `scaled` may choose a sharper, slower filter."""
        if size == self.size:
            return self
        return Bitmap(np.asarray(cv2.resize(self.pixels, size)), True) if self.is_opaque else self.scaled(size)

    def halved(self) -> "Bitmap":
        """Average each square of four pixels. For an opaque bitmap, this is by far the fastest way to shrink."""
        if not self.is_opaque:
            return Bitmap.of(self.image.reduce(2))
        width, height = (side // 2 for side in self.size)
        half = cv2.resize(self.pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        return Bitmap(np.asarray(half), True)

    def upright(self, orientation: object) -> "Bitmap":
        """Rotate and flip as the EXIF orientation (1 to 8) says."""
        pixels = cv2.transpose(self.pixels) if orientation in (5, 6, 7, 8) else self.pixels
        for axis, flipped in ((1, (2, 3, 6, 7)), (0, (3, 4, 7, 8))):
            pixels = cv2.flip(pixels, axis) if orientation in flipped else pixels
        return Bitmap(np.asarray(pixels), self.is_opaque)

    def sampled(self, longer_side: int) -> Image.Image:
        """A rough, small copy for a detector to look at."""
        scale = min(1, longer_side / max(self.size))
        size = [max(1, round(side * scale)) for side in self.size]
        return Bitmap(np.asarray(cv2.resize(self.pixels, size)), self.is_opaque).image
