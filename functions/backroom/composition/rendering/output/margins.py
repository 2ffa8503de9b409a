"""Adds bleed and crop marks around the trimmed page."""

import math

import cv2
import numpy as np
import skia
from PIL import Image, ImageDraw

from backroom.composition.rendering.bitmap import as_image, pixels_of
from backroom.composition.rendering.output import bleed
from backroom.composition.rendering.output.cut_lines import CutLine
from backroom.composition.scene.paper import INCH, MARK_MM, Paper

_HAIRLINE_MM = 0.1
_LARGEST_SAMPLED = 2000  # the longer side of the picture that a cut line's bleed is worked out from


def add(image: Image.Image, paper: Paper, cut_line: CutLine | None = None) -> Image.Image:
    drawn = image
    if image.size != paper.with_bleed:
        more = [
            (extra // 2, extra - extra // 2)
            for extra in (paper.with_bleed[1] - image.height, paper.with_bleed[0] - image.width)
        ]
        if cut_line and cut_line.spans_page:
            has_ground = image.mode == "RGBX" or (image.mode == "RGBA" and image.crop((0, 0, 2, 2)).getbbox())
            blank = (255 if has_ground else 0,) * 4  # white, or else transparent, or no ink
            larger = cv2.copyMakeBorder(pixels_of(image), *more[0], *more[1], cv2.BORDER_CONSTANT, value=blank)
        else:  # a scene that ends at the trim is mirrored outwards, so that an inexact cut shows no white edge
            larger = cv2.copyMakeBorder(pixels_of(image), *more[0], *more[1], cv2.BORDER_REFLECT)
        image = as_image(np.asarray(larger), image.mode)
    if cut_line:
        image = _with_ring(image, drawn, paper, cut_line)
    return _with_crop_marks(image, paper) if paper.size != paper.with_bleed else image


def extended(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """The image with its last column and row repeated up to `size`."""
    if image.size == size:
        return image
    right, bottom = size[0] - image.width, size[1] - image.height
    larger = cv2.copyMakeBorder(pixels_of(image), 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    return as_image(np.asarray(larger), image.mode)


def _with_ring(image: Image.Image, drawn: Image.Image, paper: Paper, cut_line: CutLine) -> Image.Image:
    """The image with the bleed around its cut line."""
    if not (ring := bleed.around(cut_line, paper, drawn.reduce(math.ceil(max(drawn.size) / _LARGEST_SAMPLED)))):
        return image
    to_image = skia.Matrix.Translate((image.width - drawn.width) // 2, (image.height - drawn.height) // 2)
    skia.Matrix.Concat(to_image, ring.matrix).invert(to_ring := skia.Matrix())
    colours = as_image(ring.pixels, image.mode)
    colours = colours.transform(image.size, Image.Transform.AFFINE, to_ring.get9()[:6])
    return Image.composite(colours, image, Image.fromarray(bleed.coverage(ring.path, to_image, image.size)))


def _with_crop_marks(image: Image.Image, paper: Paper) -> Image.Image:
    cmyk, (width, height) = image.mode == "CMYK", paper.size
    sheet = Image.new(image.mode, paper.size, (0, 0, 0, 0) if cmyk else "white")
    sheet.paste(image, ((width - image.width) // 2, (height - image.height) // 2))
    margin, length, thick = (max(1, round(mm / INCH * paper.dpi)) for mm in (paper.margin_mm, MARK_MM, _HAIRLINE_MM))
    pen, ink = ImageDraw.Draw(sheet), (255, 255, 255, 255) if cmyk else "black"  # registration black
    for x, reach in ((margin, (0, length - 1)), (width - 1 - margin, (width - length, width - 1))):
        for y, drop in ((margin, (0, length - 1)), (height - 1 - margin, (height - length, height - 1))):
            pen.line((reach[0], y, reach[1], y), ink, thick)
            pen.line((x, drop[0], x, drop[1]), ink, thick)
    return sheet
