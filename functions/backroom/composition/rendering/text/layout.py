"""Breaks a Text into lines, and positions them where Leafer would."""

import bisect
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from backroom.composition.rendering.text.arcs import Arc
from backroom.composition.rendering.text.fonts import FontLibrary
from backroom.composition.rendering.text.shaping import Glyph, Paragraph, TextStyle, shape
from backroom.composition.scene import geometry
from backroom.composition.scene.nodes import WEIGHTS, Element, Node, four_sides, number
from backroom.composition.scene.paper import Box

_UNNOTICED_KERNING = 3  # units of the scene
_VERTICAL_ALIGN = {"top": 0, "middle": 0.5, "bottom": 1}
_HORIZONTAL_ALIGN = {"center": 0.5, "right": 1}


@dataclass(frozen=True)
class Line:
    paragraph: Paragraph
    start: int
    end: int
    width: float
    indent: float
    x: float = 0
    baseline: float = 0
    justified: bool = False
    tail: Paragraph | None = None  # an ellipsis


@dataclass(frozen=True)
class Layout:
    size: float
    lines: list[Line]
    box: Box
    content: Box
    fits: bool  # whether it fits its box with no word broken
    arc: Arc | None = None  # for a curved text, whose `lines` are still straight

    @cached_property
    def letters(self) -> list[Box]:
        """The approximate box of each line's glyphs. A curved line has many small boxes."""
        boxes = []
        for line in (line for line in self.lines if line.width > 0):
            box = line.x, line.baseline - 0.76 * self.size, line.x + line.width, line.baseline + 0.2 * self.size
            boxes += self.arc.slices(box, line.baseline) if self.arc else [box]
        return boxes

    @property
    def overlaps_itself(self) -> bool:
        """Whether a curved line is too long, or too tall, for its circle."""
        return bool(self.arc and any(line.width > self.arc.room(line.baseline, self.size) for line in self.lines))


class Text:
    """A Text element's words, converted to glyphs once so that they can be laid out at any font size."""

    def __init__(self, node: Node, words: str, library: FontLibrary) -> None:
        self._radius = number(Element(node).data.get("curve"))
        if self._radius:  # a curved text shrinks where a straight one would wrap, and is centred by default
            node = {"textAlign": "center"} | node | {"textWrap": "none"} if node.get("width") else node
        self._node, self.size = node, number(node.get("fontSize")) or 12
        given = str(node.get("fontWeight"))
        weight = 100 * (WEIGHTS.index(given) + 1) if given in WEIGHTS else int(given) if given.isdecimal() else 400
        spacing, case = self._ems(node.get("letterSpacing"), 0), node.get("textCase")
        family = str(node.get("fontFamily") or "")
        self._style = TextStyle(library, family, weight, bool(node.get("italic")), spacing, case == "small-caps")
        words = unicodedata.normalize("NFC", _cased(words, case)).replace("\t", " ").replace("\u00ad", "")
        words = words.replace("ß", "ss") if self._style.small_caps else words  # its capital is two letters
        self._paragraphs = [shape(each, self._style) for each in words.splitlines() or [""]]
        self._width, self._height = number(node.get("width")), number(node.get("height"))
        top, right, bottom, left = self._padding = four_sides(node.get("padding"))
        self._room = (
            self._width and max(0.01, self._width - left - right),
            self._height and max(0.01, self._height - top - bottom),
        )
        self._align = str(node.get("textAlign", ""))

    def letters_in_second_font(self) -> str:
        return "".join(dict.fromkeys(letter for each in self._paragraphs for letter in each.letters_in_second_font()))

    @property
    def has_coloured_glyphs(self) -> bool:
        return any(paragraph.has_coloured_glyphs for paragraph in self._paragraphs)

    def lay_out(self, size: float, *, cut: bool = False) -> Layout:
        """With `cut`, text that overflows is shortened as its `textOverflow` says."""
        node, (width, height), (top, _, bottom, _) = self._node, self._room, self._padding
        line_height, gap = (
            self._ems(node.get("lineHeight"), 1.5) * size,
            number(node.get("paraSpacing")) * size / self.size,
        )
        lines = [line for paragraph in self._paragraphs for line in self._wrap(paragraph, size)]
        total_height = line_height * len(lines) + gap * (len(self._paragraphs) - 1)
        # A single line always fits, even if the designer drew the box lower than the line height.
        fits = not (height and len(lines) > 1 and total_height > height + 0.01) and all(
            self._fits_unbroken(line) for line in lines
        )
        overflow = str(node.get("textOverflow", "show")) if cut and width and height else "show"
        if overflow != "show" and total_height > height:
            lines, total_height, down = self._cut(lines, line_height, size, overflow), max(height, line_height), 0.0
        else:
            lines = [self._shortened(line, size, overflow) for line in lines] if overflow != "show" else lines
            down = (
                _VERTICAL_ALIGN.get(str(node.get("verticalAlign")), 0)
                if height or node.get("autoSizeAlign", True)
                else 0
            )
        y = (top if height else top * (down == 0) - bottom * (down == 1)) + (height - total_height) * down
        baseline, placed = y + (line_height + 0.7 * size) / 2, []
        span = width or (0 if node.get("autoSizeAlign", True) else max(line.width for line in lines))
        for index, line in enumerate(lines):
            baseline += gap * (index > 0 and line.start == 0)
            placed.append(replace(self._aligned(line, span), baseline=baseline + index * line_height))
        content = (min(line.x for line in placed), y, max(line.x + line.width for line in placed), y + total_height)
        layout = Layout(size, placed, self._box_around(content), content, fits)
        return self._curved(layout) if self._radius else layout

    def _box_around(self, content: Box) -> Box:
        top, right, bottom, left = self._padding
        across = (0, self._width) if self._width else (content[0] - left, content[2] + right)
        upright = (0, self._height) if self._height else (content[1] - top, content[3] + bottom)
        return across[0], upright[0], across[1], upright[1]

    def _curved(self, straight: Layout) -> Layout:
        baseline = (straight.lines[0].baseline + straight.lines[-1].baseline) / 2
        arc = Arc(self._radius, geometry.point_in(straight.box, "center"), baseline)
        curved = replace(straight, arc=arc)
        content = arc.around_middle(curved.letters)
        fits = straight.fits and not curved.overlaps_itself
        return replace(curved, box=self._box_around(content), content=content, fits=fits)

    def _wrap(self, paragraph: Paragraph, size: float) -> Iterator[Line]:
        wrap, length, start = self._node.get("textWrap", "normal"), len(paragraph.text), 0
        indent = number(self._node.get("paraIndent")) * size / self.size
        while True:
            end, room = length, (self._room[0] - indent) / size + 1e-6
            if self._room[0] and wrap != "none" and length:
                end = 0 if wrap == "break" else _furthest(paragraph, paragraph.breaks, start, room)
                end = end or _furthest(paragraph, paragraph.clusters, start, room)
                end = end or paragraph.clusters[bisect.bisect_right(paragraph.clusters, start)]
            yield Line(paragraph, start, end, paragraph.width(start, end) * size, indent)
            if end == length:
                return
            start, indent = end, 0

    def _fits_unbroken(self, line: Line) -> bool:
        breaks = line.paragraph.breaks
        at_break = not breaks or breaks[bisect.bisect_left(breaks, line.end)] == line.end
        inside = not self._room[0] or line.indent + line.width <= self._room[0] + 0.01
        return inside and (at_break or self._node.get("textWrap") == "break")

    def _aligned(self, line: Line, span: float) -> Line:
        align, (_, right, _, left), rtl = self._align, self._padding, line.paragraph.is_rtl
        spread = "both" in align or ("justify" in align and line.end < len(line.paragraph.text))
        if self._room[0] and spread and not line.tail:
            return replace(line, x=left + line.indent * (not rtl), width=span - line.indent, justified=True)
        # Unless told otherwise, a line starts on the side where its script does.
        share = _HORIZONTAL_ALIGN.get(align, int(rtl and align != "left" and span > 0))
        edge = left if self._room[0] else left * (share == 0) - right * (share == 1)
        return replace(line, x=edge + (span - line.width) * share + (-line.indent if rtl else line.indent))

    def _cut(self, lines: list[Line], line_height: float, size: float, overflow: str) -> list[Line]:
        """Drop the lines whose baseline is below the box, as Leafer does, and shorten the rest as `overflow` says."""
        first = (line_height + 0.7 * size) / 2
        kept = (
            lines[: max(1, int((max(self._room[1], line_height) - first) // line_height) + 1)]
            if line_height > 0
            else lines
        )
        if self._node.get("textWrap") == "none":
            return [self._shortened(line, size, overflow, always=len(lines) > 1 and line is kept[-1]) for line in kept]
        return [*kept[:-1], self._shortened(kept[-1], size, overflow, always=len(lines) > len(kept))]

    def _shortened(self, line: Line, size: float, overflow: str, *, always: bool = False) -> Line:
        if not always and line.indent + line.width <= self._room[0]:
            return line
        paragraph = line.paragraph
        tail = shape({"hide": "", "ellipsis": "..."}.get(overflow, overflow), self._style)
        extra = tail.width(0, len(tail.text))
        end = min(
            line.end, _furthest(paragraph, paragraph.clusters, line.start, (self._room[0] - line.indent) / size - extra)
        )
        end = max(end, line.start)
        return replace(line, end=end, width=(paragraph.width(line.start, end) + extra) * size, tail=tail)

    def _ems(self, length: Any, otherwise: float) -> float:
        if isinstance(length, dict):
            return number(length.get("value")) / (1 if length.get("type") == "percent" else self.size)
        return otherwise if length is None else number(length) / self.size

    def glyphs(self, line: Line, size: float) -> Iterator[tuple[Glyph, float, float]]:
        """Each glyph of a line, with the x and y of its origin."""
        paragraph = line.paragraph
        shaped = paragraph.glyphs(line.start, paragraph.trimmed(line.start, line.end))
        gaps = self._gaps(paragraph, shaped) if line.justified else set()
        tail = line.tail.glyphs(0, len(line.tail.text)) if line.tail else []
        shaped = tail + shaped if paragraph.is_rtl else shaped + tail
        # Leafer positions a line, or a justified word, as if it had no kerning. We copy that where it is unnoticeable.
        kerned = [size * glyph.kerning for glyph in shaped]
        kerned = (
            kerned if (gaps or abs(sum(kerned)) < _UNNOTICED_KERNING) and not paragraph.is_rtl else [0] * len(shaped)
        )
        spare = line.width - size * sum(glyph.advance for glyph in shaped)
        x, pending_kerning = (
            line.x + spare * (paragraph.is_rtl and not gaps) + sum(kerned) * _HORIZONTAL_ALIGN.get(self._align, 0),
            0.0,
        )
        for index, glyph in enumerate(shaped):
            yield glyph, x + glyph.x * size, line.baseline + glyph.y * size
            x, pending_kerning = x + glyph.advance * size, pending_kerning - kerned[index]
            if index in gaps:
                x, pending_kerning = x + pending_kerning + (spare + sum(kerned)) / len(gaps), 0

    def _gaps(self, paragraph: Paragraph, shaped: list[Glyph]) -> set[int]:
        """The indices of the glyphs after which justifying adds room. As in Leafer, both sides of a space count."""
        breaks, found = set(paragraph.breaks), set()
        for index in range(len(shaped) - 1):
            one, other = sorted((shaped[index].at, shaped[index + 1].at))
            between_letters = "letter" in self._align and not paragraph.joins(one)
            if one != other and (
                between_letters or other in breaks or " " in (paragraph.text[one], paragraph.text[other])
            ):
                found.add(index)
        return found


def _furthest(paragraph: Paragraph, stops: list[int], start: int, room: float) -> int:
    """The last of the break positions `stops` up to which the text from `start` fits in `room`, or 0 if none."""
    end = 0
    for index in range(bisect.bisect_right(stops, start), len(stops)):
        if paragraph.width(start, stops[index]) > room:
            break
        end = stops[index]
    return end


def _cased(words: str, case: object) -> str:
    if case == "title":
        return re.sub(r"(?<![^\s-])\w", lambda letter: letter[0].title(), words)
    return words.upper() if case == "upper" else words.lower() if case == "lower" else words
