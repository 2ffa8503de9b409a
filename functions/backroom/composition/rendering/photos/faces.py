"""Finding faces with BlazeFace, Google's detector, which `backroom setup` takes from its npm package."""

import functools
import itertools
from typing import Any

import numpy as np
from PIL import Image

from backroom.composition.rendering import installation
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.scene import geometry
from backroom.composition.scene.paper import Box

WHOLE_SIDE, TILED_SIDE = 480, 1280  # the most pixels of a photo's longer side that a search uses
_SIDE, _CELLS = 192, 48  # the model's input in pixels, and its output grid
_MIN_SCORE = 0.4  # a logit; it equals a probability of 0.6
# The model misses faces smaller than a twentieth of its input, so small faces are searched for in tiles. This is a
# tile's side, as a share of the photo's longer side.
_TILE = 0.45
_AROUND_CROP = 1.5  # a crop is searched with its surroundings, where the rest of a cut face lies


def find(bitmap: Bitmap, *, small_too: bool, crop: Box | None = None) -> list[Box]:
    """Face boxes in fractions of the photo, with forehead and chin. `small_too` also searches tile by tile.

    A close `crop` gets a search of its own, since a face that is small in the photo may be large on the print.
    """
    close_view = _close_view(crop, bitmap.size) if crop else None
    sampled_side = TILED_SIDE if small_too or close_view else WHOLE_SIDE
    photo = bitmap.sampled(sampled_side)
    photo = photo.reduce(max(1, 2 * max(photo.size) // sampled_side)).convert("RGB")
    width, height = photo.size
    side = max(photo.size)
    views = [(0.0, 0.0, float(side))]
    if close_view:
        views.append((close_view[0] * side, close_view[1] * side, close_view[2] * side))
    if small_too:
        tile = side * _TILE
        starts = (
            np.linspace(0, max(0, length - tile), 1 + max(0, int(np.ceil((length - tile) / tile / 0.65))))
            for length in photo.size
        )
        views += [(x, y, tile) for x, y in itertools.product(*starts)]
    kept: list[Box] = []
    for view in views:
        for area in _detect(photo, *view):
            x, y = geometry.point_in(area, "center")
            if not any(geometry.contains(each, (x, y, x, y)) for each in kept):
                kept.append(area)
    return [(max(0, a / width), max(0, b / height), min(1, c / width), min(1, d / height)) for a, b, c, d in kept]


def _close_view(crop: Box, size: tuple[int, int]) -> tuple[float, float, float] | None:
    """The left, top and side of a square around a close crop, in shares of the photo's longer side."""
    width, height = size[0] / max(size), size[1] / max(size)
    side = _AROUND_CROP * max((crop[2] - crop[0]) * width, (crop[3] - crop[1]) * height)
    side = max(side, _SIDE / 2 / TILED_SIDE)
    x, y = geometry.point_in(crop, "center")
    return (x * width - side / 2, y * height - side / 2, side) if side < 1 else None


def _detect(photo: Image.Image, left: float, top: float, side: float) -> list[Box]:
    """The faces in one square of the photo, highest score first."""
    view = photo.crop((round(left), round(top), round(left + side), round(top + side)))
    pixels = np.asarray(view.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32) / 127.5 - 1
    found = _model()(pixels[None])
    boxes, scores = found[0][0], found[1][0, :, 0]
    faces: list[Box] = []
    for cell in sorted(np.flatnonzero(scores > _MIN_SCORE), key=lambda each: -scores[each]):
        dx, dy, width, height = (float(each) / _SIDE * side for each in boxes[cell, :4])
        x, y = left + (cell % _CELLS + 0.5) / _CELLS * side + dx, top + (cell // _CELLS + 0.5) / _CELLS * side + dy
        faces.append((x - width / 2, y - height * 0.7, x + width / 2, y + height * 0.55))
    return faces


@functools.cache
def _model() -> Any:
    from ai_edge_litert.interpreter import Interpreter  # imported late, since it is slow

    interpreter = Interpreter(str(installation.FACE_MODEL), num_threads=1)
    interpreter.allocate_tensors()

    def run(pixels: Any) -> list[Any]:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels)
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    return run
