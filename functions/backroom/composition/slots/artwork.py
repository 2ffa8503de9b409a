"""A working copy of a template's page, which slot kinds fill and the renderer draws."""

import copy
import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from backroom.backbone.errors import FieldError, Permanent
from backroom.composition.models.design import Design
from backroom.composition.models.order import Crop
from backroom.composition.models.results import Finding
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Node


@dataclass(frozen=True)
class Picture:
    """A picture to fetch."""

    label: str  # the picture's name in errors and findings
    source: str
    crop: Crop | None = None
    element: str | None = None  # the key of its slot, or None for a picture of the template's own
    path: str = field(default="", compare=False)  # the JSON path of a customer's picture in the request
    fonts: tuple[str, ...] = ()  # the sources of the template's fonts, which the text in an SVG may use


class FilledText(NamedTuple):
    """A Text with a customer's words in it, which must be shrunk to fit."""

    sample: str  # the template's own text, which the customer's replaced
    path: str  # the JSON path of the customer's value in the request


class Artwork:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.page = copy.deepcopy(nodes.page_of(design.scene))
        self.elements = nodes.elements(self.page, nodes.page_path(design.scene))
        self.pictures: dict[str, Picture] = {}  # maps a paint's rewritten `url` to its picture
        self.filled_texts: dict[int, FilledText] = {}  # keyed by the `id()` of the Text's node
        self.qr_codes: dict[int, str] = {}  # each code's content, keyed by the `id()` of its Rect's node
        self.offered_fonts: dict[str, str] = {}  # by JSON path. Filled only when a template is checked
        self.crops: dict[str, Crop] = {}  # the part of each slot's photo that covers its first frame
        self.findings: list[Finding] = []
        self._slot_paints: set[int] = set()  # the `id()` of each paint that a slot kind has set
        for element in self.elements:
            _normalise(element.node)

    def set_picture(self, paint: Node, picture: Picture | None) -> None:
        """Make an image paint draw a customer's picture, or nothing."""
        self._slot_paints.add(id(paint))
        paint["url"] = self._add(picture) if picture else ""

    def add_template_pictures(self) -> None:
        """Look up the source of each picture that no slot kind has set."""
        for paint in (paint for element in self.elements for paint in element.pictures()):
            if id(paint) not in self._slot_paints:
                paint["url"] = self.add_template_picture(paint["url"])

    def add_template_picture(self, url: str) -> str:
        return self._add(Picture(f'the template\'s picture "{_short(url)}"', self._source_of(url)))

    def _add(self, picture: Picture) -> str:
        url = f"picture-{len(self.pictures)}"
        self.pictures[url] = replace(picture, fonts=tuple(self.design.fonts))
        return url

    def _source_of(self, url: str) -> str:
        if url in self.design.assets:
            return self.design.assets[url]
        if re.match(r"https?://[^/]|data:", url):
            return url
        problem = f'the scene draws "{_short(url)}"'
        error = FieldError(f"assets.{_short(url)}", "missing_asset", f"{problem}, which is missing")
        raise Permanent(error.code, f"{problem}; give its source in `assets`", errors=[error])


def _normalise(node: Node) -> None:
    """Remove empty `children`, on which Leafer fails, and the colour "none", which it draws in the previous colour."""
    if not node.get("children"):
        node.pop("children", None)
    node.update({name: "" for name in ("fill", "stroke") if node.get(name) == "none"})


def _short(url: str) -> str:
    """The URL as shown in messages: shortened, and without its query, which may hold a signature."""
    return url.partition("?")[0][:100]
