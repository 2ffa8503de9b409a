"""The cut line, which is made of the shapes with `data.cut`, and the findings about what comes too near to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
import skia
from numpy.typing import NDArray

from backroom.backbone.errors import Permanent
from backroom.composition.models.results import Finding
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.engines.native import lettering, shapes
from backroom.composition.rendering.engines.native.figures import Figure
from backroom.composition.rendering.text.findings import name_of
from backroom.composition.scene import geometry, tree
from backroom.composition.scene.nodes import Element
from backroom.composition.scene.paper import INCH, Box, Paper
from backroom.composition.scene.tree import Placed
from backroom.composition.slots.artwork import Artwork
from backroom.composition.slots.kinds import qr

_SLACK_MM = 0.5
_SAMPLES = 32  # along each side of a picture


@dataclass(frozen=True)
class CutLine:
    """Its paths are in the scene's units."""

    paths: list[skia.Path]
    closed: list[skia.Path]  # those of the paths that enclose something
    area: skia.Path  # what they enclose
    spans_page: bool  # whether the area touches all four sides of the trim, so that there is no straight cut
    is_filled: bool  # whether one of its shapes is painted, and so ends at the cut


def remove_strokes(elements: list[Element]) -> None:
    """A cut line's own stroke only shows it in an editor, and is never printed."""
    for element in elements:
        if tree.is_cut_line(element.node):
            if element.node["tag"] in ("Text", "Group", "Pen"):
                detail = f"a {element.node['tag']} cannot be the cut line; set `data.cut` on a shape"
                raise Permanent("invalid_scene", detail, path=f"{element.path}.data.cut")
            element.node.pop("stroke", None)


def find(artwork: Artwork, paper: Paper) -> CutLine | None:
    """The page's cut line. Call this once the texts are laid out, since they may move it."""
    paths, enclosed, is_filled, slack = [], [], False, _units(_SLACK_MM, paper)
    for placed in (each for each in tree.visible(artwork.page) if tree.is_cut_line(each.node)):
        figure = Figure(placed.node | {"children": []} if Element(placed.node).size else placed.node)
        paths.append(path := shapes.transformed(figure.path, shapes.as_matrix(placed.matrix)))
        if not geometry.contains(paper.trim, shapes.edges(path.computeTightBounds()), slack):
            where = next(each.path for each in artwork.elements if each.node is placed.node)
            detail = "the cut line runs off the trimmed page; make it smaller, or `print` larger"
            raise Permanent("invalid_scene", detail, path=where)
        if tree.is_closed_cut(placed.node):
            enclosed.append(path)
            is_filled |= bool(figure.fills)
    if not paths:
        return None
    area = reduce(lambda one, other: skia.Op(one, other, skia.kUnion_PathOp), enclosed or [skia.Path()])
    return CutLine(
        paths, enclosed, area, geometry.contains(shapes.edges(area.computeTightBounds()), paper.trim, slack), is_filled
    )


def findings(cut_line: CutLine, artwork: Artwork, pictures: dict[str, Bitmap], paper: Paper) -> Iterator[Finding]:
    """Report texts, QR codes and whole pictures that the cut would go through, or that are outside its safe area."""
    zones = _Zones(cut_line, paper)
    for placed in tree.visible(artwork.page):
        element, points = Element(placed.node), _points_of(placed, pictures)
        if not points:
            continue
        name, outside = _name_of(element), [point for point in points if zones.is_outside(point)]
        is_template_text = element.is_text and id(placed.node) not in artwork.filled_texts
        if is_template_text and len(outside) == len(points):
            continue  # a note on the waste, such as the name of a sticker sheet
        finding = partial(Finding, element=element.key or "", position=placed.position)
        if (outside or zones.crosses(points)) and not is_template_text:
            detail = f"{name} runs over the cut line, and a part would be cut off"
            yield finding(code="outside_cut_line", detail=detail, serious=True)
        elif outside or any(zones.margin.contains(*point) for point in points):
            detail = f"{name} is outside the safe area, and the cut may touch it"
            yield finding(code="outside_safe_area", detail=detail)


class _Zones:
    def __init__(self, cut_line: CutLine, paper: Paper) -> None:
        self._cut_line, self._paper = cut_line, paper

    def is_outside(self, point: geometry.Point) -> bool:
        return not (self._cut_line.area.isEmpty() or self._cut_line.area.contains(*point))

    def crosses(self, points: list[geometry.Point]) -> bool:
        """Whether the points lie on both sides of one of several cuts, such as a hole."""
        closed = self._cut_line.closed
        return len(closed) > 1 and any(len({path.contains(*point) for point in points}) > 1 for path in closed)

    @cached_property
    def margin(self) -> skia.Path:
        """All that is within `safe_mm` of a cut."""
        paper, margin = self._paper, skia.Path()
        width = paper.safe[0] - paper.trim[0] if paper.safe else 0
        for path in self._cut_line.paths if width else ():
            margin.addPath(shapes.band(path, width))
        return margin


def _name_of(element: Element) -> str:
    if element.is_text:
        return name_of(element)
    return qr.name_of(element) if "qr" in element.data else f'photo "{element.key}"'


def _points_of(placed: Placed, pictures: dict[str, Bitmap]) -> list[geometry.Point]:
    """Points on what the element paints, in the page's units, if it must be printed whole."""
    node, points = placed.node, list[geometry.Point]()
    if node["tag"] == "Text":
        text = lettering.outline_text(node, skia.Matrix())
        points = shapes.points_on(text.letters)
        points += [corner for _, place in text.emoji for corner in geometry.corners(tuple(place))]
    elif "qr" in Element(node).data:
        for code in node.get("children", ()):  # its modules, without the quiet zone
            points = _spread_over(geometry.box_in_parent(code), np.ones((_SAMPLES, _SAMPLES), np.bool_))
    for paint in (paint for paint in Element(node).pictures() if paint.get("cut") == "fit"):
        alpha = pictures[paint["url"]].image.convert("RGBA").resize((_SAMPLES, _SAMPLES), 0).getchannel("A")
        points += _spread_over(placed.box, np.asarray(alpha) > 32)
    return list(placed.matrix.transformPoints(points))


def _spread_over(box: Box, cells: NDArray[np.bool_]) -> list[geometry.Point]:
    """The middle of each true cell of a grid over the box."""
    shares = (np.argwhere(cells)[:, ::-1] + 0.5) / len(cells)
    return [(x, y) for x, y in (box[:2] + shares * np.subtract(box[2:], box[:2])).tolist()]


def _units(mm: float, paper: Paper) -> float:
    return mm / INCH * paper.dpi / paper.ratio
