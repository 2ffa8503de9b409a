"""Builds each shape's outline as a Skia path. Its start and direction match Leafer's, since dashes reveal both."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import skia
from fontTools.misc.transform import Transform
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path

from backroom.composition.rendering.engines.native import subset
from backroom.composition.scene import geometry
from backroom.composition.scene.geometry import Point
from backroom.composition.scene.nodes import Node, four_sides, number
from backroom.composition.scene.paper import Box


def outline(node: Node, box: skia.Rect) -> skia.Path:
    """The element's outline. `box` gives the size of a shape that has no points or path."""
    tag = node["tag"]
    if tag == "Path":
        try:
            path = skia.Path(from_svg(geometry.as_svg(node.get("path") or "")))
        except geometry.BAD_PATH:
            raise subset.unsupported(node, "path") from None
    elif tag == "Ellipse":
        path = _ellipse(node, box)
    elif tag in ("Polygon", "Star", "Line"):
        closed = bool(node.get("closed", tag != "Line")) if node.get("points") else tag != "Line"
        path = _polyline(_vertices(node, box), closed, node.get("curve"), number(node.get("cornerRadius")))
    else:
        path = _rectangle(box, four_sides(node.get("cornerRadius")))
    path.setFillType(skia.PathFillType.kEvenOdd if node.get("windingRule") == "evenodd" else skia.PathFillType.kWinding)
    return path


def as_matrix(transform: Transform) -> skia.Matrix:
    xx, xy, yx, yy, dx, dy = transform
    return skia.Matrix.MakeAll(xx, yx, dx, xy, yy, dy, 0, 0, 1)


def edges(area: skia.Rect) -> Box:
    """The same as `tuple(area)`, which is many times slower."""
    return area.left(), area.top(), area.right(), area.bottom()


def transformed(path: skia.Path, matrix: skia.Matrix) -> skia.Path:
    path.transform(matrix, copy := skia.Path())
    return copy


def band(path: skia.Path, reach: float) -> skia.Path:
    """The area within `reach` of the path's line."""
    pen = skia.Paint(Style=skia.Paint.kStroke_Style, StrokeWidth=2 * reach, StrokeJoin=skia.Paint.kRound_Join)
    pen.getFillPath(path, area := skia.Path(), None, 10)
    return area


def points_on(path: skia.Path) -> list[Point]:
    """The points at which the path's lines and curves end."""
    return [(points[-1].x(), points[-1].y()) for _, points in path if points]


@functools.lru_cache(8192)
def from_svg(text: str) -> skia.Path:
    """Parse SVG path data. The result is cached and shared, so copy it before changing it."""
    parse_path(text, pen := _Pen())
    return pen.path


class _Pen(BasePen):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.path = skia.Path()
        self._moveTo, self._lineTo, self._closePath = self.path.moveTo, self.path.lineTo, self.path.close
        self._qCurveToOne, self._curveToOne = self.path.quadTo, self.path.cubicTo


def _rectangle(box: skia.Rect, corners: Sequence[float]) -> skia.Path:
    if not any(corners):
        return skia.Path().addRect(box)
    rounded = skia.RRect()
    rounded.setRectRadii(box, [skia.Point(radius, radius) for radius in corners])
    return skia.Path().addRRect(rounded, skia.PathDirection.kCW, 0)


def _ellipse(node: Node, box: skia.Rect) -> skia.Path:
    start, end, hole = (number(node.get(name)) for name in ("startAngle", "endAngle", "innerRadius"))
    is_whole, is_closed = not (start or end) or abs(end - start) == 360, node.get("closed", True)
    sweep = 360 if is_whole else (end - start) % 360
    path = skia.Path()

    def arc(oval: skia.Rect, begin: float, by: float, *, anew: bool) -> None:
        path.arcTo(oval, begin, by / 2, anew)  # in halves, since Skia draws nothing for 360°
        path.arcTo(oval, begin + by / 2, by / 2, False)

    if hole and (hole < 1 or is_closed):
        arc(box.makeInset(box.width() * (1 - hole) / 2, box.height() * (1 - hole) / 2), start, sweep, anew=True)
        arc(box, start + sweep, -sweep, anew=is_whole)
        return path.close()
    if is_closed and not (hole or is_whole):
        path.moveTo(box.centerX(), box.centerY())
    arc(box, start, sweep, anew=path.isEmpty())
    return path.close() if is_whole or (is_closed and not hole) else path


def _vertices(node: Node, box: skia.Rect) -> Sequence[Point]:
    if node.get("points"):
        return geometry.path_outline(node)[0]
    return (
        [(0, 0), (box.width(), 0)] if node["tag"] == "Line" else geometry.radial_points(node, box.width(), box.height())
    )


def _polyline(points: Sequence[Point], closed: bool, curve: Any, radius: float) -> skia.Path:
    at = [complex(*point) for point in points]
    if curve and len(at) > 2:
        path = _smooth(at, closed, 0.5 if curve is True else curve)
    elif radius and len(at) > 2:
        path = _rounded(at, closed, radius)
    else:
        path = skia.Path().addPoly([skia.Point(*point) for point in points], False)
    return path.close() if closed else path


def _neighbours(at: list[complex], closed: bool) -> list[tuple[complex, complex, complex]]:
    """(previous point, corner, next point) for each corner. In a closed shape, the first point's triple comes last."""
    line = [*at, *at[:2]] if closed else at
    return list(zip(line, line[1:], line[2:], strict=False))


def _xy(*points: complex) -> list[float]:
    return [part for point in points for part in (point.real, point.imag)]


def _smooth(at: list[complex], closed: bool, tension: float) -> skia.Path:
    """A spline whose tangent at each point is parallel to the line between that point's neighbours."""
    handles = []
    for before, point, after in _neighbours(at, closed):
        near, far = abs(point - before), abs(after - point)
        pull = (after - before) * tension / (near + far or 1)
        handles.append((point - pull * near, point, point + pull * far))
    path = skia.Path().moveTo(*_xy(at[0]))
    if closed:
        handles.insert(0, handles[-1])
    else:
        path.quadTo(*_xy(*handles[0][:2]))
    for (_, _, leaving), (arriving, point, _) in pairwise(handles):
        path.cubicTo(*_xy(leaving, arriving, point))
    return path if closed else path.quadTo(*_xy(handles[-1][2], at[-1]))


def _rounded(at: list[complex], closed: bool, radius: float) -> skia.Path:
    """Rounds the corners. Each uses at most half of its shorter side, or all of it if it is the only corner."""
    path, share = (
        skia.Path().moveTo(*_xy((at[0] + at[1]) / 2 if closed else at[0])),
        1 if len(at) + closed == 3 else 0.5,
    )
    for before, point, after in _neighbours(at, closed):
        room = share * min(abs(before - point), abs(after - point))
        turn = (after - point) * (before - point).conjugate()
        path.arcTo(*_xy(point, after), min(radius, room, room * abs(math.tan(math.atan2(turn.imag, turn.real) / 2))))
    return path if closed else path.lineTo(*_xy(at[-1]))
