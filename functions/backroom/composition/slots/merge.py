"""A template's scene with one customer's photos and words in it."""

import copy
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from backroom.backbone.errors import Permanent
from backroom.composition.models import Crop, Design, Finding, Instance, Photo, Slot
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element, Node

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
# Fillers, selectors and the blank Braille cell: they show nothing, though Unicode calls them letters, marks or signs.
_SHOWS_NOTHING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U0001d159\U000e0000-\U000e0fff]"
)
# What a customer's photo takes over from the sample's paint. A crop ("clip", "normal") suits only the sample.
_KEPT_IN_MODE = {
    "cover": (),
    "fit": ("padding",),
    "stretch": (),
    "repeat": ("size", "scale", "rotation", "skew", "offset", "padding", "repeat", "gap", "interlace", "freeTransform"),
}


@dataclass(frozen=True)
class Picture:
    """A picture to fetch. A customer's has the key of its `element`; the template's own have none."""

    label: str
    source: str
    crop: Crop | None = None
    element: str | None = None


@dataclass(frozen=True)
class Words:
    """A text that a customer gave, and which must therefore be made to fit."""

    sample: str


@dataclass(frozen=True)
class Artwork:
    page: Node  # each picture's `url` is now a key of `pictures`
    elements: list[Element]
    pictures: dict[str, Picture] = field(default_factory=dict)
    words: dict[int, Words] = field(default_factory=dict)  # by the `id` of the node
    findings: list[Finding] = field(default_factory=list)

    def place(self, paint: Node, picture: Picture) -> None:
        paint["url"] = f"picture-{len(self.pictures)}"
        self.pictures[paint["url"]] = picture


def slots(elements: list[Element]) -> list[Slot]:
    """What a customer may fill. Elements that share a key get the same value."""
    found: dict[tuple[str, bool], Slot] = {}
    for element in elements:
        if element.key:
            new = Slot(key=element.key, takes="text" if element.is_text else "photo", required=False)
            found.setdefault((element.key, element.is_text), new).required |= element.is_required
    return list(found.values())


def variables(elements: list[Element]) -> list[str]:
    own_texts = (each.text for each in elements if each.is_text and not each.is_required)
    return sorted({name for text in own_texts for name in nodes.VARIABLE.findall(text)})


def check(offered: list[Slot], instance: Instance, given: Mapping[str, str]) -> None:
    """A sample name or photo must never be printed, and a value must never be dropped."""
    for takes, where, values in (("photo", "uploads", instance.uploads), ("text", "texts", instance.texts)):
        keys = dict.fromkeys(slot.key for slot in offered if slot.takes == takes)
        if unknown := [key for key in values if key not in keys]:
            there_are = f"there are {', '.join(list(keys)[:20])}" if keys else "there are none"
            raise Permanent("unknown_element", f'the template has no {takes} "{unknown[0]}"; {there_are}')
        filled = {*values, *(given if takes == "text" else ())}
        if missing := [s.key for s in offered if s.takes == takes and s.required and s.key not in filled]:
            raise Permanent("missing_value", f'the {takes} "{missing[0]}" has no value; give it in `{where}`')


def blanks(elements: list[Element], instance: Instance, given: Mapping[str, str]) -> Iterator[Finding]:
    """The required texts and the variables whose values show nothing. An optional text's may be blank."""
    for element in elements:
        if not element.is_text or element.data.get("optional") is True:
            continue
        key, whole = element.key or "", _whole_value(element, instance, given)
        if whole is None:
            names = [name for name in nodes.VARIABLE.findall(element.text) if name in given and _is_blank(given[name])]
            advice = "give it a value, or set `data.optional` on its Text"
            details = [f"the variable {{{{{name}}}}} is blank; {advice}" for name in names]
        else:
            details = [f'the text "{key}" is required, but is blank'] * (element.is_required and _is_blank(whole))
        yield from (Finding(element=key, code="missing_value", detail=detail, serious=True) for detail in details)


def _hidden(artwork: Artwork, instance: Instance, given: Mapping[str, str]) -> Iterator[Finding]:
    """The customer's values whose elements are all switched off."""
    shown = {(element.key, element.is_text) for element in map(Element, nodes.visible_nodes(artwork.page))}
    for element in artwork.elements:
        key = element.key or ""
        has_value = (
            not _is_blank(_whole_value(element, instance, given) or "") if element.is_text else key in instance.uploads
        )
        if has_value and (key, element.is_text) not in shown:
            shown.add((key, element.is_text))
            detail = (
                f'{"text" if element.is_text else "photo"} "{key}" is not on the print: the template hides its element'
            )
            yield Finding(element=key, code="not_visible", detail=detail, serious=True)


def _is_blank(text: str) -> bool:
    return all(each.isspace() or unicodedata.category(each) in ("Cc", "Cf") for each in _SHOWS_NOTHING.sub("", text))


def merge(design: Design, instance: Instance, given: Mapping[str, str]) -> Artwork:
    artwork = _copy(design)
    check(slots(artwork.elements), instance, given)
    # A new order with these is refused. One that an earlier version accepted is drawn, and waits for review.
    artwork.findings.extend(blanks(artwork.elements, instance, given))
    artwork.findings.extend(_hidden(artwork, instance, given))
    for element in artwork.elements:
        if element.is_text:
            is_given = _whole_value(element, instance, given) is not None
            sample, element.node["text"] = element.text, text_of(element, instance, given)
            if is_given or element.node["text"] != sample:
                artwork.words[id(element.node)] = Words(sample)
        photo = None if element.is_text else instance.uploads.get(element.key or "")
        if photo and _is_cropped_already(element, photo, design):
            photo = None
        paint = _make_room(element) if photo else None
        _place_own(artwork, element, design, but=paint)
        if photo and paint:
            artwork.place(paint, Picture(f'photo "{element.key}"', photo.source, photo.crop, element.key))
    return artwork


def as_designed(design: Design) -> Artwork:
    """All that is printed whatever the order. A sample that a customer must replace needs no source and no glyphs."""
    artwork = _copy(design)
    for element in artwork.elements:
        if element.is_text:
            element.node["text"] = "" if element.is_required else nodes.VARIABLE.sub("", element.text)
        _place_own(
            artwork, element, design, but=_make_room(element) if element.is_required and not element.is_text else None
        )
    return artwork


def _copy(design: Design) -> Artwork:
    page = copy.deepcopy(nodes.page_of(design.scene))
    elements = nodes.elements(page)
    for node in (element.node for element in elements):
        # Leafer fails on the first, and takes "none" for the last colour that it used.
        if not node.get("children"):
            node.pop("children", None)
        node.update({name: "" for name in ("fill", "stroke") if node.get(name) == "none"})
    return Artwork(page, elements)


def _place_own(artwork: Artwork, element: Element, design: Design, but: Node | None) -> None:
    for own in element.pictures():
        if own is not but:
            artwork.place(own, Picture(f'the template\'s picture "{shown(own["url"])}"', asset(design, own["url"])))


def _is_cropped_already(element: Element, photo: Photo, design: Design) -> bool:
    """Whether this very photo is in the scene, with a crop that an editor saved."""
    return not photo.crop and any(
        own.get("mode") == "clip" and design.assets.get(own["url"], own["url"]) == photo.source
        for own in element.pictures()
    )


def asset(design: Design, url: str) -> str:
    if url in design.assets:
        return design.assets[url]
    if re.match(r"https?://[^/]|data:", url):
        return url
    raise Permanent("missing_asset", f'the scene draws "{shown(url)}"; give its source in `assets`')


def shown(url: str) -> str:
    return url.partition("?")[0][:100]


def text_of(element: Element, instance: Instance, given: Mapping[str, str]) -> str:
    """A customer's text and a variable's value are never expanded in their turn."""
    if (whole := _whole_value(element, instance, given)) is not None:
        return whole.strip("\r\n")
    own = element.text

    def fill(match: re.Match[str]) -> str:
        if match[1] not in given:
            raise Permanent("missing_value", f"the template prints {match[0]}; give it in `variables`")
        value = given[match[1]].strip("\r\n")
        # Isolated, or an Arabic name would turn the English sentence round it.
        return f"\u2068{value}\u2069" if match[0] != own and _RIGHT_TO_LEFT.search(own + value) else value

    return nodes.VARIABLE.sub(fill, own)


def _whole_value(element: Element, instance: Instance, given: Mapping[str, str]) -> str | None:
    """The customer's text that replaces all of this element's, if there is one."""
    if element.key in instance.texts:
        return instance.texts[element.key]
    named = nodes.VARIABLE.findall(element.text)
    # "Dear {{name}}!" keeps its wording, though its id is "name" too.
    if element.key and element.key not in named and (element.is_required or not named):
        return given.get(element.key)
    return None


def _make_room(element: Element) -> Node:
    """Put a paint for the customer's photo in the place of its sample, and return that paint."""
    node = element.node
    if element.size is None and not (node.get("path") or node.get("points")):
        raise Permanent(
            "invalid_scene", f'the {node["tag"]} "{element.key}" needs a width and a height to take a photo'
        )
    if node["tag"] == "Image":  # its `url` always stretches, which no designer chose
        node.update(tag="Rect")
        node.pop("url", None)
    fills = nodes.as_list(node.get("fill"))
    sample: Node = next((paint for paint in fills if nodes.is_picture(paint)), {})
    mode = sample["mode"] if str(sample.get("mode")) in _KEPT_IN_MODE else "cover"
    kept = {name: sample[name] for name in ("align", "blendMode", "opacity", *_KEPT_IN_MODE[mode]) if name in sample}
    photo = {"type": "image", "mode": mode, "url": "", **kept}
    node["fill"] = [photo if paint is sample else paint for paint in fills] if sample else photo
    return photo
