"""Where pages lie on a printer's sheet, and where it is cut. Lengths are millimetres, from the bottom left corner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backroom.backbone.errors import Permanent
from backroom.composition.models.order import Imposition
from backroom.composition.scene.paper import MARK_GAP_MM, MARK_MM, Paper

Size = tuple[float, float]
Box = tuple[float, float, float, float]  # left, bottom, right, top
_TOLERANCE_MM = 0.001


class Place(NamedTuple):
    trim: Box
    visible: Box  # the trim, with as much bleed as its neighbours leave room for
    turn: int  # in degrees, anticlockwise


@dataclass(frozen=True)
class Grid:
    """Rows and columns of equal pages. It is centred on the sheet, so its cuts are the same on both sides."""

    sheet: Size
    cell: Size  # the trimmed page as it lies on the sheet
    is_turned: bool
    bleed: float
    gap: float

    @property
    def columns(self) -> int:
        return self._count(0)

    @property
    def capacity(self) -> int:
        return self._count(0) * self._count(1)

    @property
    def margin(self) -> float:
        """The least room around the grid: the bleed, and a cut mark outside it."""
        return max(self.bleed, MARK_GAP_MM) + MARK_MM

    def place(self, index: int, filled: int, *, is_back: bool) -> Place:
        """The place of one of the `filled` pages of a sheet, in reading order.

        A sheet is turned over from left to right, so a back lies where a mirror would show its front.
        """
        row, column = divmod(index, self.columns)
        left, bottom = self._starts(0)[column], self._starts(1)[-1 - row]
        right, top = left + self.cell[0], bottom + self.cell[1]
        has_neighbour = (
            column > 0,
            index + self.columns < filled,
            column + 1 < self.columns and index + 1 < filled,
            row > 0,
        )
        bleeds = [min(self.bleed, self.gap / 2) if each else self.bleed for each in has_neighbour]
        trim = (left, bottom, right, top)
        visible = (left - bleeds[0], bottom - bleeds[1], right + bleeds[2], top + bleeds[3])
        turn = 90 if self.is_turned else 0
        return Place(self._mirrored(trim), self._mirrored(visible), -turn) if is_back else Place(trim, visible, turn)

    def cut_marks(self) -> list[Box]:
        """The two ends of each mark. The marks are in the margin, in line with every cut."""
        xs, ys = (
            sorted({round(start + offset, 4) for start in self._starts(axis) for offset in (0, self.cell[axis])})
            for axis in (0, 1)
        )
        far, near = self.margin, self.margin - MARK_MM

        def spans(cuts: list[float]) -> list[tuple[float, float]]:
            return [(cuts[0] - far, cuts[0] - near), (cuts[-1] + near, cuts[-1] + far)]

        upright = [(x, start, x, end) for x in xs for start, end in spans(ys)]
        return upright + [(start, y, end, y) for y in ys for start, end in spans(xs)]

    def _count(self, axis: int) -> int:
        room = self.sheet[axis] - 2 * self.margin + self.gap + _TOLERANCE_MM
        return max(0, math.floor(room / (self.cell[axis] + self.gap)))

    def _starts(self, axis: int) -> list[float]:
        step, count = self.cell[axis] + self.gap, self._count(axis)
        first = (self.sheet[axis] - count * step + self.gap) / 2
        return [first + index * step for index in range(count)]

    def _mirrored(self, box: Box) -> Box:
        return self.sheet[0] - box[2], box[1], self.sheet[0] - box[0], box[3]


def check(setup: Imposition, pages: Sequence[Paper]) -> None:
    """Raise if a template's pages cannot be imposed."""
    for index, page in enumerate(pages):
        grid_for(setup, page.trim_mm, page.bleed_mm)
        if setup.two_sided and index % 2 and page.trim_mm != pages[index - 1].trim_mm:
            detail = f"page {index + 1} cannot be the back of page {index}, since their sizes differ"
            raise Permanent("invalid_request", f"{detail}; set `two_sided` to false", path="output.impose.two_sided")


def grid_for(setup: Imposition, page: Size, bleed: float) -> Grid:
    """The grid that holds the most pages. They are turned on their side only if more fit that way."""
    sheet, gap = setup.sheet_mm, 2 * bleed if setup.gap_mm is None else setup.gap_mm
    upright, turned = Grid(sheet, page, False, bleed, gap), Grid(sheet, page[::-1], True, bleed, gap)
    grid = turned if turned.capacity > upright.capacity else upright
    if not grid.capacity:
        problem = "a page of {:.4g} × {:.4g} mm does not fit on a sheet of {:.4g} × {:.4g} mm".format(*page, *sheet)
        detail = f"{problem}, with {grid.margin:g} mm on each side for bleed and cut marks; choose a larger sheet"
        raise Permanent("sheet_too_small", detail, path="output.impose.sheet")
    return grid
