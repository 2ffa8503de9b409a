"""Converts to CMYK by the printer's profile. Black and greys get black ink alone, since four inks would blur."""

import functools
import io
from collections.abc import Callable, Iterator
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageCms

from backroom.backbone.errors import Permanent
from backroom.composition.scene import colours, geometry, nodes, tree
from backroom.composition.scene.nodes import Node

_PLAIN_BLENDS = (None, "normal", "pass-through")
_LIGHTEST_BLACK = 0x33  # designers often use #222 or #333 for black


@functools.cache
def srgb() -> bytes:
    """An sRGB profile of ICC version 2, which every printer reads. Pillow's own is newer, and holds the time."""
    return resources.files("pikepdf").joinpath("pdfa/data/sRGB.icc").read_bytes()


def check_profile(profile: bytes) -> bytes:
    try:
        _transform(profile)
        _transform_back(profile)
    except ImageCms.PyCMSError as error:
        raise Permanent("unreadable", "`icc_profile` is not a printer's CMYK profile") from error
    return profile


def to_cmyk(image: Image.Image, profile: bytes) -> Image.Image:
    # Pillow's own `apply` would also copy the profile into the result, which takes far longer than one colour does.
    inked = Image.new("CMYK", image.size)
    _transform(profile).transform.apply(image.getim(), inked.getim())
    return inked


def to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """How the inks look on a screen."""
    return _transform_back(profile).apply(image)


def are_neutral(pixels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Which of these RGB colours are black, grey or white. A tint is harder to see in a dark one."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    return np.asarray((most - least <= 2) | ((most <= _LIGHTEST_BLACK) & (most - least <= 8)))


def is_black(colour: tuple[int, int, int]) -> bool:
    return max(colour) <= _LIGHTEST_BLACK and bool(are_neutral(np.array(colour, np.uint8)))


@functools.lru_cache(4)
def black_ink_for_greys(profile: bytes) -> NDArray[np.uint8]:
    """For each grey from 0 to 255, the amount of black ink that is as dark, up to 255."""
    amounts = np.arange(255, -1, -1)
    ramp = Image.frombytes("CMYK", (256, 1), bytes(part for amount in amounts for part in (0, 0, 0, amount)))
    greys = np.maximum.accumulate(np.asarray(to_srgb(ramp, profile).convert("L"))[0])
    table = np.interp(np.arange(256), greys, amounts).round().astype(np.uint8)
    table[0], table[255] = 255, 0
    return table


def draw_in_cmyk(page: Node, draw: Callable[[], Image.Image], profile: bytes) -> Image.Image:
    """Draw the page in CMYK, with its black and grey paints in black ink only.

    To find their pixels, the page is drawn twice: with those paints white, and then as dark as their ink. The
    difference is added to the black channel.
    """
    greys = list(_grey_paints(page))
    for node, name, _ in greys:
        node[name] = "#fff"
    without = on_white(draw())
    inked = to_cmyk(without, profile)
    if not greys:
        return inked
    for node, name, grey in greys:
        node[name] = "#" + f"{255 - black_ink_for_greys(profile)[grey]:02x}" * 3
    # The difference is relative to the brightness, so that a tint over the paint does not change it.
    light, dark = (np.asarray(each.convert("L"), np.uint16) for each in (without, on_white(draw())))
    added = Image.fromarray(((light - np.minimum(dark, light)) * 255 // np.maximum(light, 1)).astype(np.uint8))
    *others, black = inked.split()
    return Image.merge("CMYK", (*others, ImageChops.add(black, added)))


def on_white(image: Image.Image) -> Image.Image:
    """The image without transparency, on a white background."""
    if is_opaque(image):
        return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return paper


def is_opaque(image: Image.Image) -> bool:
    return image.mode != "RGBA" or image.getchannel("A").getextrema()[0] == 255


def _grey_paints(page: Node) -> Iterator[tuple[Node, str, int]]:
    """Each element with a plain black or grey fill or stroke, that property's name, and the grey from 0 to 254."""
    page_elements = list(tree.visible(page))
    # What is under a blending element must keep its colour, or the blend would come out differently.
    blending = [each for each in page_elements if each.node.get("blendMode") not in _PLAIN_BLENDS]
    for placed in page_elements:
        is_text = placed.node["tag"] == "Text"
        if any(each.node.get("mask") or each in blending for each in placed.with_ancestors()) or (
            not is_text and any(geometry.overlap(placed.bounds, each.bounds) for each in blending)
        ):
            continue
        for name, usual in (("fill", "#000" if is_text else None), ("stroke", None)):
            paints = nodes.as_list(placed.node.get(name, usual))
            *parts, alpha = (round(255 * part) for part in (len(paints) == 1 and _colour(paints[0])) or (0, 0, 0, 0))
            if alpha == 255 and parts[1] < 255 and are_neutral(np.array(parts, np.uint8)):
                yield placed.node, name, parts[1]


def _colour(paint: Any) -> colours.Colour | None:
    if not isinstance(paint, dict):
        return colours.read(paint)
    is_plain = paint.get("visible", True) and paint.get("blendMode") in _PLAIN_BLENDS
    return colours.read(paint.get("color", paint), paint.get("opacity", 1)) if is_plain else None


@functools.lru_cache(4)
def _transform_back(profile: bytes) -> ImageCms.ImageCmsTransform:
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB", intent, flags)


@functools.lru_cache(4)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform:
    return ImageCms.buildTransform(
        ImageCms.createProfile("sRGB"),
        io.BytesIO(profile),
        "RGB",
        "CMYK",
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
        ImageCms.Flags.BLACKPOINTCOMPENSATION,
    )
