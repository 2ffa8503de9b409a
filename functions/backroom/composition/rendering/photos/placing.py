"""Prepares a bitmap for each picture on a page."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from PIL import Image

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, located
from backroom.composition.models.results import Finding
from backroom.composition.rendering.assets import Assets
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.photos import cropping, decoding, framing
from backroom.composition.rendering.photos.visibility import Visibility
from backroom.composition.rendering.svg.picture import Svg
from backroom.composition.scene import geometry, tree
from backroom.composition.scene.nodes import Element, Node, four_sides, number
from backroom.composition.scene.paper import Box, Paper
from backroom.composition.scene.tree import Placed
from backroom.composition.slots.artwork import Artwork, Picture

_PIXEL_MODES = ("clip", "normal", "repeat")  # the modes that size a picture by its pixels, not by its frame
_LARGE_PIXELS = 16_000_000  # a larger picture is always shrunk to its drawn size before an engine gets it
_MOST_SVG_PIXELS = 64_000_000
_MASK_PIXELS = 1_000_000
_LEAST_PIXELS = 2**14
Size = tuple[float, float]  # a picture's own size, in its pixels


@dataclass(frozen=True)
class Context:
    """What preparing a picture needs, apart from the picture itself.

    `paper` decides the crops and findings. `ratio`, the output's pixels per scene unit, decides only the sharpness. A
    preview and its print have the same `paper`, so they agree.
    """

    assets: Assets
    paper: Paper
    ratio: float
    max_pixels: float = math.inf  # a budget for all bitmaps together. Pictures are scaled down to stay within it
    is_print: bool = False

    def after(self, placed: Iterable[Bitmap]) -> "Context":
        """The context for the next picture, with the pixels of the `placed` bitmaps taken off `max_pixels`.

        The remainder is rounded down to a power of two, so that cache keys seldom change.
        """
        if math.isinf(self.max_pixels):
            return self
        left = self.max_pixels - sum(math.prod(bitmap.size) for bitmap in placed)
        return replace(self, max_pixels=2 ** int(math.log2(max(left, _LEAST_PIXELS))))


def place_all(artwork: Artwork, context: Context) -> tuple[dict[str, Bitmap], list[Finding]]:
    """Prepare the page's pictures. Returns the bitmaps by name and the findings, and sets each `url` to such a name."""
    page, findings, bitmap_names = list(tree.visible(artwork.page)), dict[str, Finding](), dict[Bitmap, str]()

    def open_for_mask(url: str) -> Image.Image | None:
        picture = artwork.pictures[url]
        for_mask = replace(context, max_pixels=_MASK_PIXELS)
        return None if picture.element else _scaled_whole(picture, _mask_scale, "mask", for_mask)[0].image

    visibility = Visibility(page, context.paper.trim, open_for_mask)
    paints = [(placed, paint) for placed in page for paint in Element(placed.node).pictures()]
    for placed, _ in paints:
        _set_missing_size(placed.node, artwork, context)
    changes = []
    for placed, paint in paints:
        picture = artwork.pictures[paint["url"]]
        with located(picture.path, label=""):
            if picture.element and paint["mode"] != "repeat":
                image, found, part = _cropped_photo(placed, paint, picture, visibility, context.after(bitmap_names))
                if paint["mode"] == "cover":
                    artwork.crops.setdefault(picture.element, cropping.crop_of(part))
                # The bitmap already has the frame's shape, so the engine only stretches it. `cut` marks it as a
                # customer's, and keeps the mode that it was cut by. None removes a property.
                change: Node = {"mode": "stretch", "cut": paint["mode"], "align": None, "padding": None}
            else:
                image, found, change = _uncropped_picture(placed, paint, picture, context.after(bitmap_names))
                change |= {"cut": "repeat"} if picture.element else {}
        findings |= {each.detail: each.model_copy(update={"position": placed.position}) for each in found}
        changes.append((paint, change | {"url": bitmap_names.setdefault(image, f"placed-{len(bitmap_names)}")}))
    # Clear every `url` first, or Leafer would try to load the pictures of hidden elements.
    for element in artwork.elements:
        for paint in element.pictures():
            paint["url"] = ""
    for paint, change in changes:
        paint.update(change)
        for name in (name for name, value in change.items() if value is None):
            del paint[name]
    return {name: image for image, name in bitmap_names.items()}, list(findings.values())


def _mask_scale(size: Size, is_vector: bool) -> float:
    return 256 / max(size) if is_vector else 0.25


def _set_missing_size(node: Node, artwork: Artwork, context: Context) -> None:
    """An Image without a width or a height takes it from its picture."""
    if node["tag"] == "Image" and node.get("url") and not (node.get("width") and node.get("height")):
        picture = artwork.pictures[node["url"]]
        full = context.assets.cached(picture.source, picture.label, "size", lambda: _open(picture, context).size)
        width, height = _cropped_size(picture, full)
        scale = number(node.get("width")) / width or number(node.get("height")) / height or 1
        node.update(width=width * scale, height=height * scale)


def _open(picture: Picture, context: Context) -> decoding.Photo | Svg:
    # When printing, a template's own picture is exempt from the memory limits. It was checked when the template was
    # saved, and must still print if the limits have been lowered since.
    is_exempt = context.is_print and not picture.element
    return decoding.open_picture(picture, context.assets, bound_memory=not is_exempt)


def _cropped_size(picture: Picture, full: Size) -> Size:
    if not picture.crop:
        return full
    left, top, right, bottom = cropping.box_of(picture.crop)
    return max(1, round(full[0] * (right - left))), max(1, round(full[1] * (bottom - top)))


def _scaled_whole(
    picture: Picture, scale_for: Callable[[Size, bool], float], purpose: object, context: Context
) -> tuple[Bitmap, Size, float]:
    """The picture (or its saved crop) as a scaled bitmap, its size before scaling, and its `pixel`.

    `scale_for` gets that size, and whether the picture is an SVG.
    """

    def make() -> tuple[Bitmap, Size, float]:
        photo = _open(picture, context)
        size, is_vector = _cropped_size(picture, photo.size), isinstance(photo, Svg)
        scale = scale_for(size, is_vector)
        if not is_vector and scale >= 0.5 and math.prod(size) <= _LARGE_PIXELS:
            scale = 1  # an engine halves a picture well, but gives moiré when it shrinks more
        largest = min(math.sqrt(_MOST_SVG_PIXELS / math.prod(size)), limits.CANVAS_SIDE / max(size)) if is_vector else 1
        scale = min(largest, scale, math.sqrt(context.max_pixels / math.prod(size)))
        width, height = (max(1, round(side * scale)) if is_vector else math.ceil(side * scale) for side in size)
        return photo.part(cropping.box_of(picture.crop), (width, height)), size, photo.pixel

    key = (purpose, picture.crop, picture.fonts, context.max_pixels)
    return context.assets.cached(picture.source, picture.label, key, make)


def _uncropped_picture(
    placed: Placed, paint: Node, picture: Picture, context: Context
) -> tuple[Bitmap, list[Finding], Node]:
    """Scale a picture that the engine positions itself: the template's own, or a repeated photo.

    Returns the bitmap, the findings, and the properties to change in its paint.
    """
    left, top, right, bottom = placed.box
    mode, zoom = paint.get("mode", "cover"), geometry.max_scale(placed.matrix) * context.ratio
    scales, in_pixels = _pair(paint.get("scale"), "x", "y", 1), mode in _PIXEL_MODES

    def scale_for(size: Size, is_vector: bool) -> float:
        has_fixed_size = any(map(paint.get, ("size", "clipSize", "scaleFixed")))
        if has_fixed_size or (paint.get("rotation") and not in_pixels):
            if math.prod(size) <= _LARGE_PIXELS and not is_vector:
                return 1
            return max(1e-3, max(zoom, context.ratio) * max(_pixel_size(placed, paint, size)))
        return max(
            1e-3,
            zoom * (max(map(abs, scales)) if in_pixels else max((right - left) / size[0], (bottom - top) / size[1])),
        )

    image, size, pixel = _scaled_whole(
        picture,
        scale_for,
        (mode, zoom, right - left, bottom - top, repr(paint | {"url": ""} if paint is not placed.node else None)),
        context,
    )
    change: Node = {"format": None}  # Leafer would treat the bitmap of an SVG as an SVG
    # These modes measure in the picture's pixels, so the paint's `scale` must make up for a shrunk bitmap.
    if in_pixels and image.size != size:
        change["scale"] = {"x": scales[0] * size[0] / image.size[0], "y": scales[1] * size[1] / image.size[1]}
    return image, _findings(placed, paint, picture, size, pixel, context.paper), change


def _findings(placed: Placed, paint: Node, picture: Picture, size: Size, pixel: float, paper: Paper) -> list[Finding]:
    element, faults = Element(placed.node), {}
    if not (paint.get("visible", True) and paint.get("opacity", 1) and geometry.overlap(placed.bounds, paper.trim)):
        return []
    across, down = _pixel_size(placed, {"mode": "stretch"} if paint is placed.node else paint, size)
    wide, tall = geometry.axis_scales(placed.matrix)
    blur = paper.blur(max(across * wide, down * tall) * paper.ratio * pixel)
    if blur and (picture.element or element.data.get("allowLowResolution") is not True):
        advice = "" if picture.element else "; if it is meant to be soft, set `data.allowLowResolution`"
        faults["low_resolution"] = f"{blur}, and will look blurry{advice}"
    left, top, right, bottom = placed.box
    if picture.element and max(size[0] * across - (right - left), size[1] * down - (bottom - top)) > 1:
        faults["picture_cut"] = "is larger than the frame that repeats it; give that fill a `size`"
    return [
        Finding(element=element.key or "", code=code, detail=f"{picture.label} {detail}", serious=True)
        for code, detail in faults.items()
    ]


def _pixel_size(placed: Placed, paint: Node, size: Size) -> tuple[float, float]:
    """The size at which Leafer draws one of the picture's pixels, in the element's units."""
    (left, top, right, bottom), padding, mode = placed.box, four_sides(paint.get("padding")), paint.get("mode", "cover")
    width, height = right - left - padding[1] - padding[3], bottom - top - padding[0] - padding[2]
    if mode == "stretch":
        return width / size[0], height / size[1]
    if mode not in _PIXEL_MODES:
        sides = size[::-1] if number(paint.get("rotation")) % 180 == 90 else size
        scale = (min if mode == "fit" else max)(width / sides[0], height / sides[1])
        return scale, scale
    across, down = _pair(paint.get("scale"), "x", "y", 1)
    if paint.get("size"):
        wide, tall = _pair(paint["size"], "width", "height", 0)
        across, down = wide / size[0] or tall / size[1], tall / size[1] or wide / size[0]
    saved = _pair(paint.get("clipSize"), "width", "height", 0)
    if mode != "repeat" and all(saved):
        across, down = across * width / saved[0], down * height / saved[1]
    return abs(across), abs(down)


def _pair(given: object, first: str, second: str, otherwise: float) -> tuple[float, float]:
    one, other = (given.get(first), given.get(second)) if isinstance(given, dict) else (given, given)
    return number(one, otherwise), number(other, otherwise)


def _cropped_photo(
    placed: Placed, paint: Node, picture: Picture, visibility: Visibility, context: Context
) -> tuple[Bitmap, list[Finding], Box]:
    (left, top, right, bottom), matrix = placed.box, placed.matrix
    width, height, (wide, tall) = right - left, bottom - top, geometry.axis_scales(matrix)
    if placed.node.get("path") and not geometry.path_outline(placed.node):
        raise Permanent("invalid_scene", f"the `path` of the frame of {picture.label} must be SVG's text")
    above, after, below, before = (max(0, side) for side in four_sides(paint.get("padding")))
    if min(width - before - after, height - above - below) <= 0 or not geometry.determinant(matrix):
        raise Permanent("invalid_scene", f"the frame of {picture.label} has no size")
    frame = framing.Frame(
        size=(width * wide, height * tall),
        mode=paint["mode"],
        anchor=geometry.point_in(cropping.WHOLE, paint.get("align", "center")),
        room=(before / width, above / height, 1 - after / width, 1 - below / height),
        seeks_faces=Element(placed.node).is_face_safe and not picture.crop and paint["mode"] == "cover",
        to_page=tuple(matrix.translate(left, top).scale(width, height)) if paint["mode"] == "fit" else None,
        seen=(seen := visibility.seen(placed)),
        uncovered=seen & ~visibility.covered(placed, paint),
    )

    def cut() -> tuple[Bitmap, list[Finding], Box]:
        return framing.cut(_open(picture, context), picture, frame, context.paper, context.ratio, context.max_pixels)

    purpose = (picture, frame.key, context.paper, context.ratio, context.max_pixels)
    return context.assets.cached(picture.source, picture.label, purpose, cut)
