"""Adds bleed and crop marks around the trimmed page."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from backroom.composition.scene.paper import INCH, MARK_MM, Paper

_HAIRLINE_MM = 0.1


def add(image: Image.Image, paper: Paper) -> Image.Image:
    if image.size != paper.with_bleed:
        # A scene that ends at the trim is mirrored outwards, so that an inexact cut shows no white edge.
        more = [
            (extra // 2, extra - extra // 2)
            for extra in (paper.with_bleed[1] - image.height, paper.with_bleed[0] - image.width)
        ]
        mirrored = cv2.copyMakeBorder(np.asarray(image), *more[0], *more[1], cv2.BORDER_REFLECT)
        image = Image.frombuffer(image.mode, paper.with_bleed, mirrored, "raw", image.mode, 0, 1)
    return _with_crop_marks(image, paper) if paper.size != paper.with_bleed else image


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
