"""Setting every text of a page. A customer's shrinks until it stays in its box and clear of its neighbours."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from backroom.backbone.errors import Permanent
from backroom.composition import geometry
from backroom.composition.geometry import Outline, Placed, Point
from backroom.composition.merge import Artwork, Words
from backroom.composition.models import Finding
from backroom.composition.paper import Box, Paper
from backroom.composition.scene import Element, number
from backroom.composition.text import outlines
from backroom.composition.text.fonts import Library
from backroom.composition.text.layout import Layout, Text

_STEP = 0.02


def set_all(artwork: Artwork, library: Library, paper: Paper, pixels_per_unit: float) -> list[Finding]:
    """Give each Text its `layout`."""
    page = list(geometry.visible(artwork.page))
    texts = [(each, artwork.words.get(id(each.node))) for each in page if each.node["tag"] == "Text"]
    done: dict[int, tuple[Text, Layout]] = {}
    for placed, words in texts:  # first as the designer saw them
        with _named(placed):
            text = _sample(placed, words, library) if words else Text(placed.node, Element(placed.node).text, library)
            done[id(placed)] = text, _keep(placed, text.lay(text.size, cut=True))
    findings = []
    for placed, words in texts:
        with _named(placed) as name:
            text, layout = done[id(placed)]
            if words:
                text = Text(placed.node, Element(placed.node).text, library)
                taken = [(each, done[id(each)][1] if id(each) in done else None) for each in page if each is not placed]
                layout = _fit(placed, text, _test_for(placed, layout, taken, paper.trim))
                done[id(placed)] = text, layout
            if layout.size < text.size:
                detail = f"{name} was shrunk to {layout.size / text.size:.0%} of its size to fit"
                findings.append(Finding(element=Element(placed.node).key or "", code="text_shrunk", detail=detail))
            if paper.safe and not all(geometry.holds(paper.safe, each) for each in _letters(placed, layout)):
                detail = f"{name} is outside the safe area, and the cut may touch it"
                findings.append(
                    Finding(element=Element(placed.node).key or "", code="outside_safe_area", detail=detail)
                )
            matrix = placed.matrix
            scale, upright = pixels_per_unit * geometry.stretch(matrix), not matrix.xy and matrix.xx == matrix.yy
            placed.node.update(layout=outlines.describe(text, layout, scale, upright=upright), fontSize=layout.size)
    return findings


@contextmanager
def _named(placed: Placed) -> Iterator[str]:
    element = Element(placed.node)
    name = f'text "{element.key}"' if element.key else f'the text that starts "{element.text[:20]}"'
    try:
        yield name
    except Permanent as fault:
        raise Permanent(fault.code, f"{name}: {fault.detail}") from fault


def _sample(placed: Placed, words: Words, library: Library) -> Text:
    """It is never printed, so it may have letters that no font has."""
    try:
        return Text(placed.node, (words.sample.strip() and words.sample) or "I", library)
    except Permanent:
        return Text(placed.node, "I", library)


def _keep(placed: Placed, layout: Layout) -> Layout:
    placed.node["layout"] = {"box": layout.box}  # an element may hang by its box's centre
    return layout


def _letters(placed: Placed, layout: Layout) -> list[Box]:
    matrix = placed.matrix
    return [geometry.moved(each, matrix) for each in layout.letters]


def _fit(placed: Placed, text: Text, is_clear: Callable[[Layout], bool]) -> Layout:
    least = number(Element(placed.node).data.get("minFontSize")) or max(text.size / 3, min(text.size / 2, 8))
    least = min(least, text.size)
    for step in range(round(1 / _STEP) + 1):
        size = max(text.size * (1 - step * _STEP), least)
        layout = _keep(placed, text.lay(size))
        if layout.fits and is_clear(layout):
            return layout
        if size == least:
            break
    raise Permanent("text_too_long", f"it does not fit even at {least / text.size:.0%} of its size; shorten it")


def _test_for(
    placed: Placed, sample: Layout, others: list[tuple[Placed, Layout | None]], page: Box
) -> Callable[[Layout], bool]:
    """Where its box is open, a text leaves nothing that its sample lay on, and comes no nearer to the rest."""
    if not geometry.stretch(placed.matrix):
        return lambda _: True
    inward = placed.matrix.inverse()  # all is measured along the text's own lines

    def shape(of: Placed) -> Outline:
        matrix = inward.transform(of.matrix)
        return [matrix.transformPoints(contour) for contour in geometry.outline(of.node)]

    def leaves(wall: Outline, letters: list[Box]) -> bool:
        return not all(geometry.encloses(wall, corner) for each in letters for corner in geometry.corners(each))

    around = {id(each) for each in placed.line()}
    start = geometry.around(corner for each in sample.letters for corner in geometry.corners(each))
    middle = geometry.point_in(start, "center")
    edges = [[inward.transformPoints(geometry.corners(page))]]
    edges += [shape(each) for each in placed.line() if geometry.clips(each.node) and Element(each.node).size]
    obstacles: list[Box] = []
    is_open = not ((placed.node.get("width") and placed.node.get("height")) or placed.node.get("mask"))
    for other, layout in others if is_open else ():
        # A Box without a size grows with its text.
        if (
            other.node["tag"] in ("Group", "Pen")
            or other.node.get("mask")
            or (id(other) in around and not Element(other.node).size)
        ):
            continue
        if layout:
            obstacles += [geometry.moved(each, inward.transform(other.matrix)) for each in layout.letters]
        elif not leaves(outline := shape(other), sample.letters):
            edges.append(outline)
        elif id(other) not in around:
            obstacles.append(geometry.around(point for contour in outline for point in contour))
    # A design may let its own sample run over an edge, and then a customer's text may go as far.
    walls = [
        wall if not leaves(wall, sample.letters) else [geometry.corners(_spread([*wall[0], *geometry.corners(start)]))]
        for wall in edges
    ]
    allowed = {
        each: geometry.overlap(each, start) + 0.01 for each in obstacles if not geometry.holds(each, (*middle, *middle))
    }

    def is_clear(layout: Layout) -> bool:
        letters = [geometry.moved(each, inward.transform(placed.matrix)) for each in layout.letters]
        hits = any(geometry.overlap(obstacle, each) > most for obstacle, most in allowed.items() for each in letters)
        return not hits and not any(leaves(wall, letters) for wall in walls)

    return is_clear


def _spread(points: list[Point]) -> Box:
    left, top, right, bottom = geometry.around(points)
    return left - 0.01, top - 0.01, right + 0.01, bottom + 0.01
