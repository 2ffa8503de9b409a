"""An SVG as a picture that can be cropped and scaled like a photo, but is drawn anew for each size."""

import math
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backroom.backbone import limits
from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent, Retryable, located
from backroom.composition.rendering.bitmap import Bitmap, Vector
from backroom.composition.scene.paper import Box

PROCESS = Supervisor("the SVG reader", "backroom.composition.rendering.svg.process", megabytes=400)
_HEAD_BYTES = 65_536
_BEFORE_MARKUP = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte order marks and white space, in UTF-8 or UTF-16
_OVERVIEW_SIDE = 600
_MOST_EFFECT_SIDE = 4000
_EFFECT_PIXELS = 250_000_000  # for all of an SVG's masks and filter steps together, which keeps it within its time


def is_svg(source: Path) -> bool:
    """Whether the file, which may be compressed (SVGZ), starts like an SVG."""
    with source.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return False
    if not head.lstrip(_BEFORE_MARKUP).startswith(b"<"):
        return False
    text = head.decode("utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    first_tag = re.search(r"<(?:\w+:)?(\w+)", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text))
    return bool(first_tag and first_tag[1] == "svg")


class Svg:
    """Has the interface of `decoding.Photo`. The bitmap of a `part` also carries its `vector`, for a PDF."""

    def __init__(self, source: Path, label: str, font_files: Sequence[Path]) -> None:
        self._source, self._label, self._font_files = source, label, font_files
        self._pdf = source.with_name(f"{source.name}.pdf")
        facts = self._convert(_OVERVIEW_SIDE)
        self.size: tuple[float, float] = tuple(facts["size"])  # in CSS pixels
        self.pixel: float = facts["coarsest_pixel"]  # of any bitmap in it. It is 0 if there are only vectors
        self._has_photos: bool = facts["has_photos"]
        self._effect_side = 0  # the most pixels that masks and filters get along the longer side
        if effects := facts["effects"]:
            self._effect_side = max(_OVERVIEW_SIDE, min(_MOST_EFFECT_SIDE, math.isqrt(_EFFECT_PIXELS // effects)))
            self.pixel = max(self.pixel, max(self.size) / self._effect_side)

    def overview(self, scale: float) -> Bitmap:
        """A small bitmap of the whole picture, whatever the scale."""
        width, height = (math.ceil(side / max(self.size) * _OVERVIEW_SIDE) for side in self.size)
        return _bitmap(self._draw(self._pdf, (0, 0, 1, 1), (width, height)))

    def part(self, box: Box, size: tuple[int, int]) -> Bitmap:
        """Draw `box`, which is in fractions of the picture, with exactly `size` pixels."""
        scale = max(size[0] / (box[2] - box[0]) / self.size[0], size[1] / (box[3] - box[1]) / self.size[1])
        if (side := min(math.ceil(scale * max(self.size)), self._effect_side)) > _OVERVIEW_SIDE:
            self._convert(side)
        pixels, photo_pixels = self._draw(self._pdf, box, size), None
        if self._has_photos:
            painted = self._pdf.with_suffix(".painted")
            self._ask(operation="paint_over_pictures", source=str(self._pdf), target=str(painted))
            photo_pixels = (self._draw(painted, box, size) != pixels).any(2)
        return _bitmap(pixels, Vector(self._pdf.read_bytes(), box, photo_pixels=photo_pixels))

    def _convert(self, longer_side: int) -> dict[str, Any]:
        files = {"source": str(self._source), "font_files": list(map(str, self._font_files)), "target": str(self._pdf)}
        return self._ask(operation="convert", longer_side=longer_side, **files)

    def _draw(self, pdf: Path, box: Box, size: tuple[int, int]) -> NDArray[np.uint8]:
        target = self._pdf.with_suffix(".pixels")
        self._ask(operation="draw", source=str(pdf), box=list(map(float, box)), size=size, target=str(target))
        pixels = np.fromfile(target, np.uint8).reshape(size[1], size[0], 4)
        target.unlink()
        return pixels

    def _ask(self, **request: object) -> dict[str, Any]:
        with located(label=self._label):
            try:
                return PROCESS.ask(request, limits.SVG_SECONDS)
            except (EngineFailed, Retryable) as failure:
                if failure.code == "timeout":
                    detail = f"it takes more than {limits.SVG_SECONDS} s to draw; simplify it, or upload a PNG"
                    raise Permanent("too_large", detail) from failure
                if failure.code == "engine_crashed":  # it would crash again
                    raise Permanent("unsupported_svg", "it cannot be drawn; simplify it, or upload a PNG") from failure
                raise


def _bitmap(pixels: NDArray[np.uint8], vector: Vector | None = None) -> Bitmap:
    return Bitmap(pixels, bool(pixels[..., 3].min() == 255), vector)
