"""The position and shape of elements, as Leafer computes them."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

from fontTools.misc.transform import Identity, Transform
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path

from backroom.composition.scene.nodes import Node, four_sides, number
from backroom.composition.scene.paper import Box

Point = tuple[float, float]
Outline = list[list[Point]]

BAD_PATH = (ValueError, IndexError, KeyError, TypeError, AssertionError)  # what parsing a malformed path may raise
_CURVE_STEPS = 12
# Leafer's numbers for the commands of a path, with their letters and how many values follow.
_COMMANDS = {1: ("M", 2), 2: ("L", 2), 5: ("C", 6), 7: ("Q", 4), 11: ("Z", 0)}


def takes_room(node: Node) -> bool:
    """Whether the node counts towards its parent's size. In Leafer, `visible: false` does and `visible: 0` does not."""
    return node.get("visible") is False or node.get("visible") != 0


def clips(node: Node) -> bool:
    return (
        node["tag"] in ("Box", "Frame") and node.get("overflow", "hide" if node["tag"] == "Frame" else "show") != "show"
    )


def scale_of(node: Node) -> Point:
    """The scale along x and y. `scale` sets both, and the property that comes last in the JSON wins."""
    found = {"x": 1.0, "y": 1.0}
    for name, value in node.items():
        if name == "scale":
            found |= {axis: number(value.get(axis) if isinstance(value, dict) else value, 1) for axis in "xy"}
        elif name in ("scaleX", "scaleY"):
            found[name[-1].lower()] = number(value, 1)
    return found["x"], found["y"]


def local_matrix(node: Node, own_box: Box | None = None) -> Transform:
    across, down = scale_of(node)
    turn, skew_x, skew_y = (math.radians(number(node.get(name))) for name in ("rotation", "skewX", "skewY"))
    matrix = Identity.rotate(turn).transform((1, skew_y, skew_x, 1, 0, 0)).scale(across, down)
    x, y = (number(node.get(axis)) + number(node.get(f"offset{axis.upper()}")) for axis in "xy")
    if anchor := node.get("around") or node.get("origin"):
        pivot = point_in(own_box or box(node), anchor)
        matrix = matrix.translate(-pivot[0], -pivot[1])
        x, y = (x, y) if node.get("around") else (x + pivot[0], y + pivot[1])
    return Identity.translate(x, y).transform(matrix)


def point_in(area: Box, anchor: Any) -> Point:
    """The point of `area` that `anchor` means: a name such as "top-left", an offset, or a "percent" point."""
    if isinstance(anchor, dict):
        x, y = number(anchor.get("x")), number(anchor.get("y"))
        if anchor.get("type") != "percent":
            return area[0] + x, area[1] + y
    else:
        x, y = (
            0 if low in str(anchor) else 1 if high in str(anchor) else 0.5
            for low, high in (("left", "right"), ("top", "bottom"))
        )
    return area[0] + x * (area[2] - area[0]), area[1] + y * (area[3] - area[1])


def box(node: Node) -> Box:
    if node["tag"] == "Text":
        given = 0, 0, number(node.get("width")), number(node.get("height"))
        return tuple(node["layout"]["box"]) if "layout" in node else given
    if free := path_outline(node):
        return bounding_box(point for contour in free for point in contour)
    if node["tag"] == "Line":
        end = node["toPoint"] if isinstance(node.get("toPoint"), dict) else {"x": node.get("width", 100)}
        return bounding_box([(0, 0), (number(end.get("x")), number(end.get("y")))])
    if grows_with_children(node):
        return bounding_box(
            corner for child in filter(takes_room, node["children"]) for corner in corners(box_in_parent(child))
        )
    if node["tag"] in ("Group", "Pen"):
        return 0, 0, 0, 0
    return 0, 0, number(node.get("width"), 100), number(node.get("height"), 100)


def box_in_parent(node: Node) -> Box:
    own = box(node)
    return transform_box(own, local_matrix(node, own))


def grows_with_children(node: Node) -> bool:
    has_own_box = node["tag"] in ("Text", "Line") or node.get("path") or node.get("points")
    is_sized = node["tag"] not in ("Group", "Pen") and node.get("width") and node.get("height")
    return not (has_own_box or is_sized) and any(map(takes_room, node.get("children") or ()))


def outline(node: Node, own_box: Box | None = None) -> Outline:
    """The outline as polygons. A text or a group counts as its box, and a part of an ellipse as the whole one."""
    if free := path_outline(node):
        return free
    left, top, right, bottom = own_box or box(node)
    across, down = (right - left) / 2, (bottom - top) / 2

    if node["tag"] in ("Ellipse", "Polygon", "Star"):
        ring, hole = radial_points(node, right - left, bottom - top), number(node.get("innerRadius")) % 1
        inner = [(across + (x - across) * hole, down + (y - down) * hole) for x, y in ring]
        return [ring, inner] if hole and node["tag"] == "Ellipse" else [ring]
    radii = [min(radius, across, down) for radius in four_sides(node.get("cornerRadius"))]
    contour = []
    for quarter, ((x, y), radius) in enumerate(zip(corners((left, top, right, bottom)), radii, strict=True)):
        x, y = x + math.copysign(radius, left + across - x), y + math.copysign(radius, top + down - y)
        turns = (math.pi * (1 + (quarter + step / 6) / 2) for step in range(7 if radius else 1))
        contour += [(x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]
    return [contour]


def radial_points(node: Node, width: float, height: float) -> list[Point]:
    """The corners of a Polygon or a Star, or enough points for an Ellipse, clockwise from the top."""
    count = {"Polygon": number(node.get("sides"), 3), "Star": 2 * number(node.get("corners"), 5)}.get(node["tag"], 48)
    count, inner = min(720, max(3, int(count))), number(node.get("innerRadius"), 0.382) if node["tag"] == "Star" else 1
    turns = (math.radians(number(node.get("startAngle"))) + step * math.tau / count for step in range(count))
    return [
        (width / 2 * (1 + reach * math.sin(turn)), height / 2 * (1 - reach * math.cos(turn)))
        for turn, reach in zip(turns, itertools.cycle((1, inner)))
    ]


def as_svg(path: str | list[Any]) -> str:
    return path if isinstance(path, str) else " ".join(_svg_tokens(path))


def path_outline(node: Node) -> Outline:
    if path := node.get("path"):
        pen = _Flattener()
        try:
            parse_path(as_svg(path), pen)
        except BAD_PATH:
            return []
        return [contour for contour in pen.contours if contour]
    points = node.get("points")
    if not isinstance(points, list) or not points:
        return []
    flat = [
        number(each)
        for point in points
        for each in ((point.get("x"), point.get("y")) if isinstance(point, dict) else [point])
    ]
    return [list(zip(flat[::2], flat[1::2], strict=False))]


def _svg_tokens(path: list[Any]) -> Iterator[str]:
    values = iter(path)
    for command in values:
        if isinstance(command, dict):
            yield from (str(command[key]) for key in ("name", "x1", "y1", "x2", "y2", "x", "y") if key in command)
        else:
            letter, count = _COMMANDS[command]
            yield from (letter, *(str(next(values, "")) for _ in range(count)))


class _Flattener(BasePen):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.contours: Outline = []

    def _moveTo(self, point: Point) -> None:
        self.contours.append([point])

    def _lineTo(self, point: Point) -> None:
        self.contours[-1].append(point)

    def _curveToOne(self, *controls: Point) -> None:
        points = (self.contours[-1][-1], *controls)
        for t in (step / _CURVE_STEPS for step in range(1, _CURVE_STEPS + 1)):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3)
            x, y = (sum(w * point[axis] for w, point in zip(weights, points, strict=True)) for axis in (0, 1))
            self.contours[-1].append((x, y))


def corners(area: Box) -> list[Point]:
    return [(area[0], area[1]), (area[2], area[1]), (area[2], area[3]), (area[0], area[3])]


def bounding_box(points: Iterable[Point]) -> Box:
    xs, ys = zip(*(list(points) or [(0, 0)]), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def transform_box(area: Box, matrix: Transform) -> Box:
    return bounding_box(matrix.transformPoints(corners(area)))


def contains(outer: Box, inner: Box, slack: float = 0.01) -> bool:
    return max(outer[0] - inner[0], outer[1] - inner[1], inner[2] - outer[2], inner[3] - outer[3]) <= slack


def overlap(one: Box, other: Box) -> float:
    """How far one box would have to move to be clear of the other. 0 if they do not overlap."""
    return max(0, min(one[2] - other[0], other[2] - one[0], one[3] - other[1], other[3] - one[1]))


def encloses(shape: Outline, point: Point) -> bool:
    x, y = point
    edges = (edge for contour in shape for edge in zip(contour, [*contour[1:], contour[0]], strict=True))
    return (
        sum((ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay) for (ax, ay), (bx, by) in edges) % 2 == 1
    )


def max_scale(matrix: Transform) -> float:
    return max(axis_scales(matrix))


def min_scale(matrix: Transform) -> float:
    """The smaller of the scale along a baseline and the scale at right angles to it."""
    along = axis_scales(matrix)[0]
    return along and min(along, abs(determinant(matrix)) / along)


def axis_scales(matrix: Transform) -> Point:
    return math.hypot(matrix.xx, matrix.xy), math.hypot(matrix.yx, matrix.yy)


def determinant(matrix: Transform) -> float:
    return float(matrix.xx * matrix.yy - matrix.xy * matrix.yx)
