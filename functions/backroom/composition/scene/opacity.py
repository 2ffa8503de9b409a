"""Which elements and paints hide what is drawn before them."""

from typing import Any

from backroom.composition.scene import colours, nodes
from backroom.composition.scene.nodes import Node, number
from backroom.composition.scene.tree import Placed

OPAQUE = 0.8
_DEFAULT_FILLS = {"Frame": "#fff", "Text": "#000"}


def drawing_order(placed: Placed) -> list[tuple[float, int]]:
    """A sort key that puts elements in the order in which they are drawn."""
    return [(number(each.node.get("zIndex")), each.index) for each in placed.with_ancestors()][::-1]


def hiding_fills(placed: Placed) -> list[Any]:
    """The element's fills that can hide something: opaque colours, gradients, and pictures with a known position."""
    node = placed.node
    if node["tag"] in ("Group", "Pen", "Line") or not all(is_solid(each.node) for each in placed.with_ancestors()):
        return []
    if node["tag"] == "Image" and node.get("url"):
        return [{"type": "image", "mode": "stretch", "url": node["url"]}]
    return [paint for paint in nodes.as_list(node.get("fill", _DEFAULT_FILLS.get(node["tag"]))) if may_hide(paint)]


def may_hide(paint: object) -> bool:
    if not isinstance(paint, dict) or "r" in paint:
        return (colours.read(paint) or (0, 0, 0, 0))[3] > OPAQUE
    if nodes.is_picture(paint):
        return is_solid(paint) and paint.get("mode", "cover") in ("cover", "fit", "stretch")
    # Each stop of a gradient is tested like a solid paint.
    return is_solid(paint) and all(map(may_hide, nodes.as_list(paint.get("stops") or paint.get("color")) or [None]))


def is_solid(holder: Node) -> bool:
    """Whether an element or a paint is visible, nearly opaque and not blended. Its colours are not looked at."""
    is_shown = holder.get("visible", True) and not (holder.get("mask") or holder.get("eraser"))
    is_plain = holder.get("blendMode") in (None, "normal", "pass-through")
    return bool(is_shown and is_plain and number(holder.get("opacity"), 1) > OPAQUE)
