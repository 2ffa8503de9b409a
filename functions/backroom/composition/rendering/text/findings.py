"""The findings about a text that has been laid out."""

from collections.abc import Iterator

from backroom.composition.models.results import Finding
from backroom.composition.rendering.text import outlines
from backroom.composition.rendering.text.layout import Layout, Text
from backroom.composition.rendering.text.surroundings import Surroundings, line_boxes
from backroom.composition.scene import geometry
from backroom.composition.scene.nodes import Element
from backroom.composition.scene.paper import Paper
from backroom.composition.scene.tree import Placed

_POINTS_PER_INCH = 72


def name_of(element: Element) -> str:
    return f'text "{element.key}"' if element.key else f'the text that starts "{element.text[:20]}"'


def of_text(
    placed: Placed, text: Text, layout: Layout, sample: Layout | None, surroundings: Surroundings, paper: Paper
) -> Iterator[Finding]:
    """The findings about one text.

    For a customer's text, `sample` is the layout of the template text that it replaced. Otherwise it is None.
    """
    element, matrix = Element(placed.node), placed.matrix

    def finding(code: str, detail: str, *, serious: bool = False) -> Finding:
        detail = f"{name_of(element)} {detail}"
        return Finding(element=element.key or "", code=code, detail=detail, serious=serious, position=placed.position)

    if layout.size < text.size:
        yield finding("text_shrunk", f"was shrunk to {layout.size / text.size:.0%} of its size to fit")
    lines = [geometry.transform_box(line, matrix) for line in line_boxes(placed, layout)]
    if paper.safe and not all(geometry.contains(paper.safe, line) for line in lines):
        yield finding("outside_safe_area", "is outside the safe area, and the cut may touch it")
    points = round(layout.size * geometry.min_scale(matrix) * paper.ratio / paper.dpi * _POINTS_PER_INCH, 1)
    if sample and lines and points < paper.min_text_pt:
        detail = f"prints at {points:g} pt, under the {paper.min_text_pt:g} pt that it needs to be read"
        yield finding("text_too_small", detail, serious=True)
    # If the design partly hides its own sample, the hiding is taken as intended. The customer's text is then reported
    # only if half or more of it is hidden.
    if (
        sample
        and (hidden := surroundings.hidden_share(placed, layout))
        and (hidden >= 0.5 or not surroundings.hidden_share(placed, sample))
    ):
        how_much = "all" if hidden == 1 else "a part"
        yield finding("not_visible", f"has {how_much} of its letters off the page or under a shape", serious=True)
    if strays := text.letters_in_second_font():
        detail = f'is set in two fonts, since its own lacks "{strays[:10]}"; use a font that has all its letters'
        yield finding("mixed_fonts", detail, serious=True)
    # An emoji is flat artwork, so it may be enlarged twice as much as a photo.
    if pixels := outlines.coarsest_emoji(text, layout):
        enlarged = layout.size * geometry.max_scale(matrix) * paper.ratio / pixels
        if paper.blur(enlarged / 2):
            yield finding("low_resolution", f"has an emoji that {paper.blur(enlarged)}", serious=True)
