"""The slot kind `photo`: a shape that is filled with a customer's picture."""

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design
from backroom.composition.models.order import Photo
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element, Node
from backroom.composition.slots.artwork import Artwork, Picture
from backroom.composition.slots.kind import SlotKind, Values

# Maps the mode of the sample's paint to the properties that a photo inherits from it. "clip" and "normal" are left
# out, since their crop suits only the sample.
_INHERITED = {
    "cover": (),
    "fit": ("padding",),
    "stretch": (),
    "repeat": ("size", "scale", "rotation", "skew", "offset", "padding", "repeat", "gap", "interlace", "freeTransform"),
}


class PhotoSlot(SlotKind):
    name = "photo"
    field = "uploads"

    def matches(self, element: Element) -> bool:
        return element.node["tag"] in nodes.SHAPES

    def fill(self, element: Element, values: Values, artwork: Artwork) -> None:
        key = element.key or ""
        photo = values.instance.uploads.get(key)
        if photo and not _has_editor_crop(element, photo, artwork.design):
            picture = Picture(f'photo "{key}"', photo.source, photo.crop, key, values.path(self.field, key))
            artwork.set_picture(_replace_sample(element), picture)

    def remove_sample(self, element: Element, artwork: Artwork) -> None:
        vanishes = element.may_vanish and element.key and element.is_declared and "children" not in element.node
        if element.is_required or vanishes:
            artwork.set_picture(_replace_sample(element), None)


def mode_of(element: Element) -> str:
    """How a customer's photo is placed in this frame."""
    mode = str(_sample_paint(element).get("mode"))
    return mode if mode in _INHERITED else "cover"


def _sample_paint(element: Element) -> Node:
    return next(filter(nodes.is_picture, nodes.as_list(element.node.get("fill"))), {})


def _has_editor_crop(element: Element, photo: Photo, design: Design) -> bool:
    """Whether the element already draws this same photo, with a crop that an editor saved."""
    return not photo.crop and any(
        paint.get("mode") == "clip" and design.assets.get(paint["url"], paint["url"]) == photo.source
        for paint in element.pictures()
    )


def _replace_sample(element: Element) -> Node:
    """Replace the sample's paint with a new one for the customer's photo, and return the new one."""
    node = element.node
    if element.size is None and not (node.get("path") or node.get("points")):
        detail = f'the {node["tag"]} "{element.key}" needs a width and a height to take a photo'
        raise Permanent("invalid_scene", detail, path=element.path)
    if node["tag"] == "Image":  # an Image always stretches its `url`, which would distort the photo
        node.update(tag="Rect")
        node.pop("url", None)
    fills = nodes.as_list(node.get("fill"))
    sample, mode = _sample_paint(element), mode_of(element)
    inherited = {name: sample[name] for name in ("align", "blendMode", "opacity", *_INHERITED[mode]) if name in sample}
    photo = {"type": "image", "mode": mode, "url": "", **inherited}
    node["fill"] = [photo if paint is sample else paint for paint in fills] if sample else photo
    return photo
