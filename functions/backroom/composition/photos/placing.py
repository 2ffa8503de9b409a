"""Making each picture of a page ready for its frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PIL import Image

from backroom.backbone.errors import Permanent
from backroom.composition import geometry
from backroom.composition.bitmap import Bitmap
from backroom.composition.geometry import Placed
from backroom.composition.merge import Artwork, Picture
from backroom.composition.models import Finding, Print
from backroom.composition.paper import Box, Paper
from backroom.composition.photos import cropping, decoding, faces, windows
from backroom.composition.scene import Element, Node, number
from backroom.composition.supplies import Supplies

_BLURRY = 2  # times enlarged, where there is no print size to go by
_LARGEST = 64_000_000  # pixels, for a frame that reaches far off the page


@dataclass(frozen=True)
class Bench:
    """Crops and findings go by `paper`, and only the pixels by `ratio`, so a preview has those of its print."""

    supplies: Supplies
    paper: Paper
    setup: Print | None
    ratio: float


def place_all(artwork: Artwork, bench: Bench) -> tuple[dict[str, Bitmap], list[Finding]]:
    """The pixels for each `url`, which is changed to be that element's own."""
    page, findings, names = list(geometry.visible(artwork.page)), list[Finding](), dict[Bitmap, str]()

    def mask(url: str) -> Image.Image:
        return _own(artwork.pictures[url], lambda _: 0.25, "mask", bench)[0].image

    paints = [(placed, paint) for placed in page for paint in Element(placed.node).pictures()]
    for placed, _ in paints:
        _measure(placed.node, artwork, bench)
    renamed = []
    for placed, paint in paints:
        picture = artwork.pictures[paint["url"]]
        image, found = (
            _photo(placed, paint, picture, mask, bench) if picture.element else _asset(placed, paint, picture, bench)
        )
        findings += [each for each in found if each not in findings]
        renamed.append((paint, names.setdefault(image, f"placed-{len(names)}")))
    for element in artwork.elements:  # Leafer would try to load those of hidden elements too
        for paint in element.pictures():
            paint["url"] = ""
    for paint, name in renamed:
        paint["url"] = name
    return {name: image for image, name in names.items()}, findings


def _measure(node: Node, artwork: Artwork, bench: Bench) -> None:
    """An Image takes a side that it lacks from its picture."""
    if node["tag"] == "Image" and node.get("url") and not (node.get("width") and node.get("height")):
        width, height = _own(artwork.pictures[node["url"]], lambda _: 1, "whole", bench)[1]
        scale = number(node.get("width")) / width or number(node.get("height")) / height or 1
        node.update(width=width * scale, height=height * scale)


def _own(
    picture: Picture, scale_for: Callable[[tuple[int, int]], float], purpose: object, bench: Bench
) -> tuple[Bitmap, tuple[int, int]]:
    def make() -> tuple[Bitmap, tuple[int, int]]:
        path = bench.supplies.fetch(picture.source, picture.label)
        image, size = decoding.decode(
            path, picture.label, lambda size: 1 if scale_for(size) >= 0.5 else scale_for(size)
        )
        scale = scale_for(size)
        if scale < 0.5:  # a browser shrinks well up to twice, and beyond that draws moire
            image = image.scaled((math.ceil(size[0] * scale), math.ceil(size[1] * scale)))
        return image, size

    return bench.supplies.remember((picture.source, purpose), make)


def _asset(placed: Placed, paint: Node, picture: Picture, bench: Bench) -> tuple[Bitmap, list[Finding]]:
    """The template's own, which keeps its mode. Only its number of pixels may change."""
    left, top, right, bottom = geometry.box(placed.node)
    mode, zoom = paint.get("mode", "cover"), geometry.stretch(placed.matrix) * bench.ratio
    given = paint.get("scale", 1)
    scales = [number(given.get(axis) if isinstance(given, dict) else given, 1) for axis in "xy"]
    in_pixels = mode in ("clip", "normal", "repeat")

    def scale_for(size: tuple[int, int]) -> float:
        if (
            paint.get("size")
            or paint.get("clipSize")
            or paint.get("scaleFixed")
            or (paint.get("rotation") and not in_pixels)
        ):
            return 1
        return max(
            1e-3,
            zoom * (max(map(abs, scales)) if in_pixels else max((right - left) / size[0], (bottom - top) / size[1])),
        )

    image, size = _own(
        picture,
        scale_for,
        (mode, zoom, right - left, bottom - top, repr(paint | {"url": ""} if paint is not placed.node else None)),
        bench,
    )
    if in_pixels and image.size != size:  # a saved crop is in the picture's pixels
        paint["scale"] = {"x": scales[0] * size[0] / image.size[0], "y": scales[1] * size[1] / image.size[1]}
    return image, []


def _photo(
    placed: Placed, paint: Node, picture: Picture, mask: Callable[[str], Image.Image], bench: Bench
) -> tuple[Bitmap, list[Finding]]:
    left, top, right, bottom = geometry.box(placed.node)
    matrix = placed.matrix
    frame = ((right - left) * math.hypot(matrix.xx, matrix.xy), (bottom - top) * math.hypot(matrix.yx, matrix.yy))
    if placed.node.get("path") and not geometry.free_form(placed.node):
        raise Permanent("invalid_scene", f"the `path` of the frame of {picture.label} must be SVG's text")
    if min(frame) <= 0 or matrix.xx * matrix.yy == matrix.xy * matrix.yx:
        raise Permanent("invalid_scene", f"the frame of {picture.label} has no size")
    seen, anchor = (
        windows.seen(placed, bench.paper.trim, mask),
        geometry.point_in(cropping.WHOLE, paint.pop("align", "center")),
    )
    seeks = Element(placed.node).is_face_safe and not picture.crop
    paint.update(mode="stretch", cut=True)  # it is cut to the frame's shape here
    key = (
        picture,
        frame,
        seen.tobytes(),
        anchor,
        seeks,
        bench.paper.ratio,
        bench.ratio,
        bench.setup and bench.setup.min_dpi,
        bench.paper.dpi,
    )
    return bench.supplies.remember(key, partial(_cut, picture, frame, seen, anchor, seeks, bench))


def _cut(
    picture: Picture,
    frame: tuple[float, float],
    seen: windows.Seen,
    anchor: tuple[float, float],
    seeks: bool,
    bench: Bench,
) -> tuple[Bitmap, list[Finding]]:
    crop = picture.crop
    within = (crop.x, crop.y, min(1, crop.x + crop.width), min(1, crop.y + crop.height)) if crop else cropping.WHOLE

    def usual(size: tuple[int, int]) -> Box:
        return cropping.cover(within, frame[0] / frame[1] * size[1] / size[0], anchor)

    def enlarged(part: Box, size: tuple[int, int]) -> float:
        return frame[0] * bench.paper.ratio / ((part[2] - part[0]) * size[0])

    def scale_for(size: tuple[int, int]) -> float:
        return max(enlarged(usual(size), size) * (cropping.MOST_ZOOM if seeks else 1), 480 / max(size))

    image, size = decoding.decode(bench.supplies.fetch(picture.source, picture.label), picture.label, scale_for)
    if not image.is_opaque and not image.image.getbbox():
        raise Permanent("unreadable", f"{picture.label} is wholly transparent; upload another")
    part = usual(size)
    whole = seen.all() and (part[2] - part[0]) * (part[3] - part[1]) > 0.97
    found = [] if whole else faces.find(image, small_too=seeks)
    part = cropping.around_faces(part, found, seen) if seeks else part
    shares = cropping.shown(part, found, seen)
    findings = _sharpness(picture, enlarged(part, size), bench)
    # Who is left out of a saved crop was left out on purpose.
    if (cropping.is_cut(shares) if crop else shares < 0.88).any():
        detail = f"a face in {picture.label} is cut off by its frame"
        findings.append(Finding(element=picture.element or "", code="face_cut", detail=detail, serious=True))
    scale = min(bench.ratio, math.sqrt(_LARGEST / (frame[0] * frame[1])))
    width, height = image.size
    box = (part[0] * width, part[1] * height, min(part[2], 1) * width, min(part[3], 1) * height)
    return image.scaled((max(1, round(frame[0] * scale)), max(1, round(frame[1] * scale))), box), findings


def _sharpness(picture: Picture, enlarged: float, bench: Bench) -> list[Finding]:
    if bench.setup:
        dpi = round(bench.paper.dpi / enlarged)
        blurry, detail = (
            dpi < bench.setup.min_dpi,
            f"prints at {dpi} dpi, under the {bench.setup.min_dpi} that it needs,",
        )
    else:
        blurry, detail = enlarged > _BLURRY + 0.01, f"is enlarged {enlarged:.1f} times to cover its frame,"
    detail = f"{picture.label} {detail} and will look blurry"
    return [Finding(element=picture.element or "", code="low_resolution", detail=detail, serious=True)] * blurry
