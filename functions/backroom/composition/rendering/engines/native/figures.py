"""Defines `Figure`, which turns an element of Leafer's JSON into the geometry and paints that `painter` draws."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import skia

from backroom.composition.rendering.engines.native import shapes
from backroom.composition.scene import geometry, nodes
from backroom.composition.scene.nodes import Node, number

_DEFAULTS: dict[str, Node] = {
    "Frame": {"fill": "#fff", "overflow": "hide"},
    "Text": {"fill": "#000", "strokeAlign": "outside"},
    "Line": {"strokeAlign": "center", "height": 0},
    "Path": {"strokeAlign": "center"},
}
_SQUARE = ("Rect", "Image", "Box", "Frame", "Ellipse")  # tags whose strokes have no long, pointed corners


class Figure:
    """One scene element, ready for Skia: with Leafer's defaults filled in, and its path, transform and bounds."""

    def __init__(self, given: Node) -> None:
        node: Node = {"strokeAlign": "inside", "strokeWidth": 1, "opacity": 1} | _DEFAULTS.get(given["tag"], {})
        for name, value in given.items():
            if name == "toPoint" and value:
                node.update(
                    width=math.hypot(value["x"], value["y"]), rotation=math.degrees(math.atan2(value["y"], value["x"]))
                )
            elif value is not None:
                node[name] = value
        if node.get("url"):
            node["fill"] = {"type": "image", "mode": "stretch", "url": node["url"]}
        self.node = node
        self.tag: str = node["tag"]
        self.is_group, self.is_visible = self.tag in ("Group", "Pen"), node.get("visible", True) and node["opacity"] > 0
        self.children = sorted(map(Figure, node.get("children", ())), key=lambda child: child.node.get("zIndex", 0))
        self.fills = _shown(node.get("fill"))
        self.strokes = _shown(node.get("stroke")) if node["strokeWidth"] else []
        self.shadows, self.inner_shadows = _shown(node.get("shadow")), _shown(node.get("innerShadow"))

    @cached_property
    def path(self) -> skia.Path:
        return shapes.outline(self.node, self._frame)

    @cached_property
    def box(self) -> skia.Rect:
        """The element's bounding box. Its paints and its anchor are positioned relative to this box."""
        if self.tag == "Path" or self.node.get("points"):
            return shapes.outline(self.node | {"cornerRadius": 0}, self._frame).computeTightBounds()
        return self._frame

    @cached_property
    def matrix(self) -> skia.Matrix:
        if "fixedMatrix" in self.node:  # set by the PDF writer, when it replaces elements with pictures
            return shapes.as_matrix(self.node["fixedMatrix"])
        has_anchor = self.node.get("around") or self.node.get("origin")
        return shapes.as_matrix(geometry.local_matrix(self.node, shapes.edges(self.box) if has_anchor else None))

    @property
    def stroke_reach(self) -> float:
        """How far the stroke extends beyond the element's outline."""
        share = {"inside": 0, "center": 0.5, "outside": 1}[self.node["strokeAlign"]]
        return float(self.node["strokeWidth"] * share) if self.strokes else 0

    @cached_property
    def reach(self) -> skia.Rect:
        """The bounds of all that the element paints, in its own units. Leafer clips a layer to these bounds."""
        if self.is_group:
            return self.children_reach
        node, spread = self.node, self.stroke_reach
        if spread and self.tag not in _SQUARE:
            is_straight = self.tag != "Text" and self.path.countPoints() == 2
            corners = 0 if is_straight else spread * (10 if node.get("strokeJoin", "miter") == "miter" else 1)
            spread += max(corners, node["strokeWidth"] * (node.get("strokeCap", "none") != "none"))
        # Letters may extend beyond their lines, so a text gets a margin of one font size.
        content = (
            [skia.Rect(*node["layout"]["content"]).makeOutset(*[node["fontSize"]] * 2)] if "layout" in node else []
        )
        inner = _union([self.box, *content])
        cast = (
            inner.makeOffset(s["x"], s["y"]).makeOutset(*[1.5 * s["blur"] + abs(s.get("spread", 0))] * 2)
            for s in self.shadows
        )
        whole = _union([inner, *cast]).makeOutset(spread, spread)
        return _union([whole, self.children_reach]) if self.children and node.get("overflow") != "hide" else whole

    @cached_property
    def children_reach(self) -> skia.Rect:
        return _union(child.matrix.mapRect(child.reach) for child in self._measured())

    @cached_property
    def _frame(self) -> skia.Rect:
        node = self.node
        if self.tag == "Text":
            left, top, right, bottom = geometry.box(node)
            return skia.Rect(left, top, right + 0.16 * number(node.get("fontSize")) * bool(node.get("italic")), bottom)
        if self.is_group or (self.children and "width" not in node):
            return _union(child.matrix.mapRect(child.box) for child in self._measured())
        return skia.Rect(0, 0, node.get("width", 100), node.get("height", 100))

    def _measured(self) -> Iterable["Figure"]:
        """The children that count towards this element's bounds. Masked children and erasers do not."""
        is_masked = False
        for child in self.children:
            if (
                geometry.takes_room(child.node)
                and not child.node.get("eraser")
                and (child.node.get("mask") or not is_masked)
            ):
                yield child
            is_masked |= bool(child.node.get("mask"))


def _shown(value: object) -> list[Any]:
    listed = nodes.as_list(value)
    return [each for each in listed if isinstance(each, str) or (each.get("visible", True) and each.get("opacity", 1))]


def _union(areas: Iterable[skia.Rect]) -> skia.Rect:
    """The smallest rectangle around all the areas. Skia's own `join` would skip a line, which has no height."""
    corners = (
        corner for area in areas if area.width() or area.height() for corner in geometry.corners(shapes.edges(area))
    )
    return skia.Rect(*geometry.bounding_box(corners))
