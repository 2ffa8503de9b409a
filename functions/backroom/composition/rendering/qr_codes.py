"""Turns each QR code into a Path, so that every engine draws it alike, and reports a code that would not scan."""

from collections.abc import Iterator, Mapping

import numpy as np
import segno
import skia
from numpy.typing import NDArray

from backroom.composition.models.results import Finding
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.photos.visibility import CELLS, Grid, Visibility
from backroom.composition.scene import colours, geometry, nodes, tree
from backroom.composition.scene.nodes import Element, number
from backroom.composition.scene.paper import INCH, Box, Paper
from backroom.composition.scene.tree import Placed
from backroom.composition.slots.artwork import Artwork
from backroom.composition.slots.kinds import qr

Modules = NDArray[np.bool_]  # a code's squares, where True is dark

_QUIET_ZONE = 4  # the light margin that the standard asks for, in modules
_LEAST_MODULE_MM = 0.3
_LEAST_MODULE_PIXELS = 2.5
_FINDER = 8  # the side of a corner's position pattern with its separator, in modules
_MOST_COVERED = 0.08  # the share of a code that a logo in its middle may hide
_MOST_BYTES_AT_LEVEL_H = 1270


def draw_all(artwork: Artwork, pictures: Mapping[str, Bitmap], paper: Paper) -> list[Finding]:
    """Replace the Rect of each visible QR code by a Box with its Path. Call it once the pictures are placed."""
    page = list(tree.visible(artwork.page)) if artwork.qr_codes else []
    visibility, findings = Visibility(page, paper.trim, lambda url: pictures[url].image), []
    for placed in (each for each in page if id(each.node) in artwork.qr_codes):
        node, content, element = placed.node, artwork.qr_codes[id(placed.node)], Element(placed.node)
        dark, light = _colours(node.get("fill"))
        node["fill"] = background = {"type": "solid", "color": light}
        has_area = element.size and geometry.determinant(placed.matrix)
        hidden = ~visibility.seen(placed) | visibility.covered(placed, background) if has_area else None
        area = _square_in(placed)
        modules = _encode(content, "M")
        if hidden is not None and _hidden_modules(hidden, placed.box, area, len(modules))[2:-2, 2:-2].any():
            modules = _encode(content, "H" if len(content.encode()) <= _MOST_BYTES_AT_LEVEL_H else "M")
        findings += [
            Finding(
                element=element.key or "",
                code=code,
                detail=f"{qr.name_of(element)} {detail}",
                serious=serious,
                position=placed.position,
            )
            for code, detail, serious in _faults(placed, area, len(modules), hidden, paper)
        ]
        scale = (area[2] - area[0]) / (len(modules) + 2 * _QUIET_ZONE)
        corner = {"x": area[0] + _QUIET_ZONE * scale, "y": area[1] + _QUIET_ZONE * scale}
        path = {"tag": "Path", "path": _outline(modules), "windingRule": "evenodd", "fill": dark, "scale": scale}
        node.update(tag="Box", width=placed.box[2], height=placed.box[3], children=[path | corner])
    return findings


def _encode(content: str, error_level: str) -> Modules:
    # Without the ECI mark, a scanner guesses the encoding of anything but ASCII.
    is_ascii = content.isascii()
    code = segno.make_qr(content, error_level, encoding=None if is_ascii else "utf-8", eci=not is_ascii)
    return np.array(code.matrix, bool)


def _colours(fill: object) -> tuple[object, object]:
    """The colours of the modules and of the ground. A dark `fill` is the first, and a light one the second."""
    paint = next(iter(nodes.as_list(fill)), None)
    red, green, blue, alpha = colours.read(paint.get("color", paint) if isinstance(paint, dict) else paint) or [0] * 4
    if not alpha:
        return "#000000", "#ffffff"
    colour = "#" + bytes(round(255 * part) for part in (red, green, blue)).hex()
    return (colour, "#ffffff") if 0.299 * red + 0.587 * green + 0.114 * blue < 0.6 else ("#000000", colour)


def _square_in(placed: Placed) -> Box:
    """The largest square in the middle of the Rect that is clear of its stroke and its round corners."""
    node, (_, _, width, height) = placed.node, placed.box
    share = {"outside": 0, "center": 0.5}.get(str(node.get("strokeAlign")), 1) if node.get("stroke") else 0
    stroke = share * max(number(each, 1) for each in nodes.as_list(node.get("strokeWidth", 1)) or [0])
    radius = min(max(nodes.four_sides(node.get("cornerRadius"))), width / 2, height / 2)
    half = max(0, min(width, height) / 2 - stroke - max(0, radius - stroke) * (1 - 0.5**0.5))
    return width / 2 - half, height / 2 - half, width / 2 + half, height / 2 + half


def _outline(modules: Modules) -> str:
    """The dark areas as one SVG path. Separate squares would show hairlines between them in some viewers."""
    region, path = skia.Region(), skia.Path()
    region.setRects([skia.IRect.MakeXYWH(x, y, 1, 1) for y, x in np.argwhere(modules).tolist()])
    region.getBoundaryPath(path)
    letters = {skia.Path.kMove_Verb: "M", skia.Path.kLine_Verb: "L"}
    return "".join(
        f"{letters[verb]}{points[-1].x():g} {points[-1].y():g}" if verb in letters else "Z" for verb, points in path
    )


def _hidden_modules(hidden: Grid, frame: Box, area: Box, count: int) -> Modules:
    """Which modules are hidden, of the code and of the two rows of its quiet zone that a scanner cannot do without."""
    shares = (np.arange(_QUIET_ZONE - 2, count + _QUIET_ZONE + 2) + 0.5) / (count + 2 * _QUIET_ZONE)
    columns, rows = (
        ((area[axis] + shares * (area[axis + 2] - area[axis])) / frame[axis + 2] * CELLS).astype(int) for axis in (0, 1)
    )
    return np.asarray(hidden[np.ix_(rows, columns)])


def _faults(
    placed: Placed, area: Box, count: int, hidden: Grid | None, paper: Paper
) -> Iterator[tuple[str, str, bool]]:
    """The code, detail and seriousness of each finding. `count` is the number of modules on a side."""
    across, side = count + 2 * _QUIET_ZONE, area[2] - area[0]
    millimetres = side * geometry.min_scale(placed.matrix) * paper.ratio / paper.dpi * INCH
    least = across * max(_LEAST_MODULE_MM, _LEAST_MODULE_PIXELS / paper.dpi * INCH)
    if millimetres < least:
        detail = f"is {millimetres:.1f} mm wide, and needs {least:.1f} mm to scan; enlarge it, or shorten its content"
        yield "qr_too_small", detail, True
    if hidden is not None:
        lost, middle = _hidden_modules(hidden, placed.box, area, count), slice(2 + _FINDER, -2 - _FINDER)
        if lost.sum() > lost[middle, middle].sum() or lost.sum() > _MOST_COVERED * count**2:
            yield "not_visible", "is partly off the page or covered, and may not scan", True
    quiet = side * _QUIET_ZONE / across
    code = area[0] + quiet, area[1] + quiet, area[2] - quiet, area[3] - quiet
    if paper.safe and not geometry.contains(paper.safe, geometry.transform_box(code, placed.matrix)):
        yield "outside_safe_area", "is outside the safe area, and the cut may touch it", False
