"""Converts to CMYK by the printer's profile. Black text gets black ink alone, since four inks would blur it."""

import functools
import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageChops, ImageCms

from backroom.backbone.errors import Permanent
from backroom.composition.scene import colours, nodes, tree
from backroom.composition.scene.nodes import Node


def check_profile(profile: bytes) -> bytes:
    try:
        _transform(profile)
    except ImageCms.PyCMSError as error:
        raise Permanent("unreadable", "`icc_profile` is not a printer's CMYK profile") from error
    return profile


def draw_in_cmyk(page: Node, draw: Callable[[], Image.Image], profile: bytes) -> Image.Image:
    """Draw the page in CMYK, with black text in black ink only.

    To find the text's pixels, the page is drawn twice: with that text in white, and then in black. The difference is
    added to the black channel.
    """
    texts = [each.node for each in tree.visible(page) if _is_black_text(each.node)]
    for node in texts:
        node["fill"] = "#fff"
    without = on_white(draw())
    inked = _transform(profile).apply(without)
    if not texts:
        return inked
    for node in texts:
        node["fill"] = "#000"
    # The difference is relative to the brightness, so that a tint over the text does not change it.
    light, dark = (np.asarray(each.convert("L"), np.uint16) for each in (without, on_white(draw())))
    text = Image.fromarray(((light - np.minimum(dark, light)) * 255 // np.maximum(light, 1)).astype(np.uint8))
    *others, black = inked.split()
    return Image.merge("CMYK", (*others, ImageChops.add(black, text)))


def on_white(image: Image.Image) -> Image.Image:
    """The image without transparency, on a white background."""
    if is_opaque(image):
        return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return paper


def is_opaque(image: Image.Image) -> bool:
    return image.mode != "RGBA" or image.getchannel("A").getextrema()[0] == 255


def _is_black_text(node: Node) -> bool:
    paints = nodes.as_list(node.get("fill", "#000"))
    if (
        node["tag"] != "Text"
        or len(paints) != 1
        or node.get("mask")
        or node.get("blendMode", "normal") not in ("normal", "pass-through")
    ):
        return False
    paint = paints[0]
    colour = (
        colours.read(paint.get("color", paint), paint.get("opacity", 1))
        if isinstance(paint, dict)
        else colours.read(paint)
    )
    *parts, alpha = colour or (0, 0, 0, 0)
    # Dark neutral greys count as black, since designers often use #222 or #333 for it.
    return alpha == 1 and max(parts) <= 0x33 / 255 and max(parts) - min(parts) <= 8.5 / 255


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
