"""Draws pages on a printer's sheets, with cut marks. `scene/imposition.py` says where."""

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pikepdf
from pikepdf import Name

from backroom.composition.models.order import Imposition
from backroom.composition.rendering.documents.writer import Reference, Writer
from backroom.composition.scene import imposition
from backroom.composition.scene.imposition import Grid, Place, Size
from backroom.composition.scene.paper import POINTS_PER_MM

_MARK_WIDTH_PT = 0.25
# The separation "All" prints on every plate.
_REGISTRATION = [
    Name.Separation,
    Name.All,
    Name.DeviceCMYK,
    {"/FunctionType": 2, "/Domain": [0, 1], "/C0": [0, 0, 0, 0], "/C1": [1, 1, 1, 1], "/N": 1},
]


@dataclass(frozen=True)
class Side:
    """A page that has been written as a form XObject, to be placed on a sheet."""

    form: Reference
    centre: tuple[float, float]  # of its trim, in the form's points
    size_mm: Size
    bleed_mm: float
    blends_in_cmyk: bool  # a page for a press says so if it has transparency, and its sheet must say the same


@dataclass
class Leaf:
    """A piece of paper after cutting."""

    front: Side
    back: Side | None = None


def add_side(writer: Writer, page: pikepdf.Page) -> Side:
    left, bottom, right, top = map(float, page.trimbox)
    bleed = left - float(page.bleedbox[0])
    page.contents_coalesce()
    contents = page.obj.Contents
    entries = {key: each for key, each in contents.items() if key in ("/Filter", "/DecodeParms")}
    form = {
        **entries,
        "/Type": Name.XObject,
        "/Subtype": Name.Form,
        "/BBox": page.bleedbox,
        "/Resources": page.resources,
    }
    return Side(
        writer.add_stream(form, contents.read_raw_bytes()),
        centre=((left + right) / 2, (bottom + top) / 2),
        size_mm=(round((right - left) / POINTS_PER_MM, 3), round((top - bottom) / POINTS_PER_MM, 3)),
        bleed_mm=round(bleed / POINTS_PER_MM, 3),
        blends_in_cmyk="/Group" in page.obj,
    )


def add_sheets(writer: Writer, leaves: Sequence[Leaf], setup: Imposition) -> None:
    """Leaves of one size share sheets. If any leaf has a back, every sheet gets one, so that duplex stays in step."""
    by_size: dict[tuple[Size, float], list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        by_size[leaf.front.size_mm, leaf.front.bleed_mm].append(leaf)
    has_backs = any(leaf.back for leaf in leaves)
    for (size, bleed), alike in by_size.items():
        grid = imposition.grid_for(setup, size, bleed)
        for start in range(0, len(alike), grid.capacity):
            on_sheet = alike[start : start + grid.capacity]
            _add_sheet(writer, grid, [leaf.front for leaf in on_sheet], is_back=False)
            if has_backs:
                _add_sheet(writer, grid, [leaf.back for leaf in on_sheet], is_back=True)


def _add_sheet(writer: Writer, grid: Grid, sides: Sequence[Side | None], *, is_back: bool) -> None:
    steps = [_placed(side, grid.place(index, len(sides), is_back=is_back)) for index, side in enumerate(sides) if side]
    steps.append(f"/Registration CS 1 SCN {_MARK_WIDTH_PT} w")
    steps += [f"{_points(*mark[:2])} m {_points(*mark[2:])} l S" for mark in grid.cut_marks()]
    forms = {f"/Page{side.form.number}": side.form for side in sides if side}
    box = [0, 0, *(round(length * POINTS_PER_MM, 3) for length in grid.sheet)]
    group = {"/Type": Name.Group, "/S": Name.Transparency, "/CS": Name.DeviceCMYK}
    writer.add_page(
        {
            **({"/Group": group} if any(side and side.blends_in_cmyk for side in sides) else {}),
            **dict.fromkeys(("/MediaBox", "/BleedBox", "/TrimBox"), box),
            "/Resources": {"/XObject": forms, "/ColorSpace": {"/Registration": _REGISTRATION}},
            "/Contents": writer.add_stream({"/Filter": Name.FlateDecode}, zlib.compress("\n".join(steps).encode())),
        }
    )


def _placed(side: Side, place: Place) -> str:
    """The PDF operators that draw the side in its place."""
    left, bottom, right, top = place.visible
    clip = f"{_points(left, bottom, right - left, top - bottom)} re W n"
    centre = _points((place.trim[0] + place.trim[2]) / 2, (place.trim[1] + place.trim[3]) / 2)
    cos, sin = round(math.cos(math.radians(place.turn))), round(math.sin(math.radians(place.turn)))
    moves = f"{cos} {sin} {-sin} {cos} {centre} cm 1 0 0 1 {-side.centre[0]:.4f} {-side.centre[1]:.4f} cm"
    return f"q {clip} {moves} /Page{side.form.number} Do Q"


def _points(*millimetres: float) -> str:
    return " ".join(f"{length * POINTS_PER_MM:.4f}" for length in millimetres)
