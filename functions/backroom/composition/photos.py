"""Every picture passes through here before an engine sees it: verified, upright, in sRGB and well scaled.

A browser draws a blank for what it cannot read, half a picture for half a file, and moire when it shrinks.
"""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageFilter, ImageOps, UnidentifiedImageError

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.composition.merge import Picture
from backroom.composition.models import Crop

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_open` has our own limit

_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP")
_WHOLE = Crop(x=0, y=0, width=1, height=1)


@dataclass(frozen=True)
class Prepared:
    path: Path
    enlarged: float  # how many times the photo must be blown up to cover its frame


def prepare(source: Path, picture: Picture, pixel_ratio: float, target: Path) -> Prepared:
    """`target` gets the suffix of the format that is written."""
    crop = picture.crop or _WHOLE
    try:
        with _open(source, picture.label) as opened:
            turned = opened.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
            width, height = opened.size[::-1] if turned else opened.size
            part = (width * crop.width, height * crop.height)
            scale = pixel_ratio * max(f / p for f, p in zip(picture.frame, part, strict=True)) if picture.frame else 1
            if scale < 0.25:  # decoding a JPEG at a fraction of its size saves most of the work
                opened.draft(None, (math.ceil(opened.width * scale * 2), math.ceil(opened.height * scale * 2)))
            image = _in_srgb(ImageOps.exif_transpose(opened))
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        detail = f"{picture.label} is damaged or cut off after {source.stat().st_size / 1000:,.0f} kB; upload it again"
        raise Permanent("unreadable", detail) from error
    right, bottom = min(1, crop.x + crop.width), min(1, crop.y + crop.height)
    box = (crop.x * image.width, crop.y * image.height, right * image.width, bottom * image.height)
    size = (max(1, round(part[0] * min(1, scale))), max(1, round(part[1] * min(1, scale))))
    image = image.resize(size, Image.Resampling.LANCZOS, box)
    # The file is read once, on this machine, so it is hardly compressed.
    path = target.with_suffix(".png" if image.mode == "RGBA" else ".bmp")
    image.save(path, compress_level=1, icc_profile=None)
    return Prepared(path, scale)


def _open(source: Path, label: str) -> Image.Image:
    try:
        opened = Image.open(source, formats=_FORMATS)
    except UnidentifiedImageError as error:
        detail = f"{label} is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP file, whatever its name says"
        raise Permanent("unsupported_type", detail) from error
    if opened.width * opened.height > limits.PHOTO_PIXELS:
        opened.close()
        raise Permanent("too_large", f"{label} has more than {limits.PHOTO_PIXELS // 10**6} megapixels")
    return opened


def _in_srgb(image: Image.Image) -> Image.Image:
    """Pillow's `convert` ignores a colour profile, and turns 16-bit grey white."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("CMYK", "L", "RGB"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    try:
        converted = profile and ImageCms.profileToProfile(
            image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:  # a profile that does not fit its picture is ignored, as viewers do
        converted = None
    image = converted or (_printed(image) if image.mode == "CMYK" else image.convert("RGB"))
    if alpha:
        image.putalpha(alpha)
    return image


# How coated paper looks under cyan, magenta and yellow: each corner is (C, M, Y) at none or full.
_INKS = {
    (0, 0, 0): (255, 255, 255),
    (1, 0, 0): (0, 160, 227),
    (0, 1, 0): (229, 9, 127),
    (0, 0, 1): (255, 237, 0),
    (1, 1, 0): (49, 39, 131),
    (1, 0, 1): (0, 150, 64),
    (0, 1, 1): (227, 6, 19),
    (1, 1, 1): (54, 52, 53),
}


def _printed(image: Image.Image) -> Image.Image:
    """CMYK without a profile, by mixing the inks' printed colours. The plain formula gives neon."""
    *colours, black = image.split()
    paper = ImageFilter.Color3DLUT.generate(2, lambda *inks: tuple(part / 255 for part in _INKS[inks]))
    return Image.composite(Image.new("RGB", image.size, (29, 29, 27)), Image.merge("RGB", colours).filter(paper), black)
