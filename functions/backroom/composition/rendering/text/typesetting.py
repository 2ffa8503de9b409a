"""Lays out every text of a page. A customer's text shrinks until it fits its box and clears its neighbours."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from backroom.backbone.errors import Permanent, located
from backroom.composition.models.results import Finding
from backroom.composition.rendering.text import findings, outlines
from backroom.composition.rendering.text.fonts import FontLibrary
from backroom.composition.rendering.text.layout import Layout, Text
from backroom.composition.rendering.text.surroundings import Surroundings, gives_way
from backroom.composition.scene import geometry, tree
from backroom.composition.scene.nodes import Element, number
from backroom.composition.scene.paper import Paper
from backroom.composition.scene.tree import Placed
from backroom.composition.slots.artwork import Artwork

_SHRINK_STEP = 0.02


def lay_out_all(artwork: Artwork, library: FontLibrary, paper: Paper, pixels_per_unit: float) -> list[Finding]:
    """Set the `layout` property of each visible Text, and return the findings about the texts."""
    for path, family in artwork.offered_fonts.items():
        with located(path):
            library.named(family, 400, italic=False)
    page = list(tree.visible(artwork.page))
    texts: dict[Placed, Text] = {}
    layouts: dict[Placed, Layout] = {}
    for placed in (each for each in page if each.node["tag"] == "Text"):  # first with the template's samples
        with _located(placed, artwork):
            if filled := artwork.filled_texts.get(id(placed.node)):
                text = _sample_text(placed, filled.sample, library)
            else:
                text = Text(placed.node, Element(placed.node).text, library)
            texts[placed], layouts[placed] = text, _apply_box(placed, text.lay_out(text.size, cut=True))
            if not filled and layouts[placed].overlaps_itself:
                raise Permanent("text_too_long", "it does not fit on its circle; shorten it, or raise `data.curve`")
    surroundings = Surroundings(page, layouts, paper.trim)
    samples = {placed: layout for placed, layout in layouts.items() if id(placed.node) in artwork.filled_texts}
    # A text in a fixed box gives way to no neighbour, so the others must see its real words.
    for placed in sorted(samples, key=lambda each: gives_way(each, samples[each])):
        with _located(placed, artwork):
            texts[placed] = Text(placed.node, Element(placed.node).text, library)
            layouts[placed] = _shrink_to_fit(placed, texts[placed], surroundings.clearance_test(placed))
        surroundings.update(placed)
    found: list[Finding] = []
    for placed, text in texts.items():
        layout, matrix = layouts[placed], placed.matrix
        scale, upright = pixels_per_unit * geometry.max_scale(matrix), not matrix.xy and matrix.xx == matrix.yy
        with _located(placed, artwork):
            found += findings.of_text(placed, text, layout, samples.get(placed), surroundings, paper)
            placed.node.update(layout=outlines.describe(text, layout, scale, upright=upright), fontSize=layout.size)
    return found


def _located(placed: Placed, artwork: Artwork) -> AbstractContextManager[None]:
    """Name the text in an error, with the path of the customer's value if it has one, and else its own."""
    filled = artwork.filled_texts.get(id(placed.node))
    own_path = artwork.elements[0].path + "".join(f".children[{index}]" for index in placed.position)
    return located(filled.path if filled else own_path, findings.name_of(Element(placed.node)))


def _sample_text(placed: Placed, sample: str, library: FontLibrary) -> Text:
    """The template's sample as a `Text`. It is never printed, so "I" stands in if it is blank or cannot be shaped."""
    try:
        return Text(placed.node, sample if sample.strip() else "I", library)
    except Permanent:
        return Text(placed.node, "I", library)


def _apply_box(placed: Placed, layout: Layout) -> Layout:
    placed.node["layout"] = {"box": layout.box}  # an anchored element's position depends on its box
    placed.resized()
    return layout


def _shrink_to_fit(placed: Placed, text: Text, is_clear: Callable[[Layout], bool]) -> Layout:
    least = number(Element(placed.node).data.get("minFontSize")) or max(text.size / 3, min(text.size / 2, 8))
    least = min(least, text.size)
    for step in range(round(1 / _SHRINK_STEP) + 1):
        size = max(text.size * (1 - step * _SHRINK_STEP), least)
        layout = _apply_box(placed, text.lay_out(size))
        if layout.fits and is_clear(layout):
            return layout
        if size == least:
            break
    raise Permanent("text_too_long", f"it does not fit even at {least / text.size:.0%} of its size; shorten it")
