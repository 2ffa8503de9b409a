"""How much of a frame is seen: inside its own shape, its masks, the boxes that clip it and the trimmed page."""

from collections.abc import Callable

import numpy as np
from fontTools.misc.transform import Identity, Transform
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw

from backroom.composition import geometry
from backroom.composition.geometry import Outline, Placed
from backroom.composition.paper import Box
from backroom.composition.scene import Element, Node

CELLS = 96
Seen = NDArray[np.bool_]


def seen(frame: Placed, trim: Box, picture: Callable[[str], Image.Image]) -> Seen:
    """A grid over the frame's box. `picture` opens one of the template's own by its `url`."""
    left, top, right, bottom = geometry.box(frame.node)
    to_grid = (
        Identity.scale(CELLS / (right - left), CELLS / (bottom - top))
        .translate(-left, -top)
        .transform(frame.matrix.inverse())
    )
    window = _filled([geometry.corners(trim)], to_grid)
    for each in frame.line():
        if each is frame or geometry.clips(each.node):
            window = ImageChops.darker(window, _filled(geometry.outline(each.node), to_grid.transform(each.matrix)))
        if mask := _mask_of(each):
            window = ImageChops.darker(window, _opening(Placed(mask, each.parent), to_grid, picture, mask["mask"]))
        for sibling in each.parent.node["children"] if each.parent else ():
            if sibling.get("eraser"):
                window = ImageChops.subtract(
                    window, _opening(Placed(sibling, each.parent), to_grid, picture, sibling["eraser"])
                )
    return np.asarray(window) > 127


def _mask_of(placed: Placed) -> Node | None:
    """The last mask among the siblings before it."""
    siblings = placed.parent.node["children"] if placed.parent else [placed.node]
    before = siblings[: next(index for index, each in enumerate(siblings) if each is placed.node)]
    return next((each for each in reversed(before) if each.get("mask")), None)


def _opening(mask: Placed, to_grid: Transform, picture: Callable[[str], Image.Image], kind: object) -> Image.Image:
    matrix = to_grid.transform(mask.matrix)
    if mask.node["tag"] == "Group":
        opening = Image.new("L", (CELLS, CELLS))
        for child in mask.node.get("children") or ():
            opening = ImageChops.lighter(opening, _opening(Placed(child, mask), to_grid, picture, kind))
        return opening
    shape = _filled(geometry.outline(mask.node), matrix)
    drawn = next(Element(mask.node).pictures(), None)
    left, top, right, bottom = geometry.box(mask.node)
    if not drawn or "path" in str(kind) or not geometry.stretch(matrix) * (right - left) * (bottom - top):
        return shape
    image = picture(drawn["url"])
    levels = image.convert("RGB").convert("L") if kind == "grayscale" else image.convert("RGBA").getchannel("A")
    back = matrix.translate(left, top).scale((right - left) / image.width, (bottom - top) / image.height).inverse()
    coefficients = (back.xx, back.yx, back.dx, back.xy, back.yy, back.dy)
    return ImageChops.darker(shape, levels.transform((CELLS, CELLS), Image.Transform.AFFINE, coefficients))


def _filled(outline: Outline, matrix: Transform) -> Image.Image:
    grid = Image.new("L", (CELLS, CELLS))
    for contour in outline:
        if len(contour) > 2:
            points = [
                (max(-1e6, min(x, 1e6)) - 0.5, max(-1e6, min(y, 1e6)) - 0.5) for x, y in matrix.transformPoints(contour)
            ]
            ImageDraw.Draw(layer := Image.new("L", grid.size)).polygon(points, 255, 255)
            grid = ImageChops.difference(grid, layer)  # a contour inside another is a hole
    return grid
