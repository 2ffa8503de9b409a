"""Reading a picture as its owner saw it. A browser draws a blank for what it cannot read, and half for half a file."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pi_heif
import simplejpeg
from PIL import ExifTags, Image, ImageCms, ImageFilter, ImageOps, UnidentifiedImageError

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.composition.bitmap import Bitmap

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_open` has our own limit

_DAMAGE = re.compile(r"(?i)premature end|bad huffman|instead of RST|\d{3} extraneous bytes before marker 0xd9")
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP")


def decode(source: Path, label: str, scale_for: Callable[[tuple[int, int]], float]) -> tuple[Bitmap, tuple[int, int]]:
    """The picture in sRGB, and its full size. `scale_for` says how much of that size is needed."""
    try:
        with source.open("rb") as file:
            opened = _open(file, label)
            if opened.mode == "F":
                raise Permanent("unsupported_type", f"{label} has floating-point pixels; save it with 8 or 16 bits")
            orientation = opened.getexif().get(ExifTags.Base.Orientation, 1)
            size = opened.size[::-1] if orientation in (5, 6, 7, 8) and opened.format != "TIFF" else opened.size
            # Decoding a JPEG at a fraction of its size saves most of the work.
            scale = min(1, scale_for(size))
            least = (math.ceil(opened.width * scale), math.ceil(opened.height * scale))
            if opened.format in ("JPEG", "MPO") and (quick := _checked_jpeg(source, opened, least)):
                return quick.upright(orientation), size
            opened.draft(None, least)
            ImageOps.exif_transpose(opened, in_place=True)
            return Bitmap.of(_in_srgb(opened)), size
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        detail = f"{label} is damaged or cut off after {source.stat().st_size / 1000:,.0f} kB; upload it again"
        raise Permanent("unreadable", detail) from error


def _checked_jpeg(source: Path, opened: Image.Image, least: tuple[int, int]) -> Bitmap | None:
    """libjpeg only warns of damage inside a file, and Pillow then gives grey where the picture should be.

    This decoder heeds the warnings. Of an ordinary photo, what it gives is used too.
    """
    width, height = least if opened.mode == "RGB" else (1, 1)
    try:
        decoded = Bitmap(simplejpeg.decode_jpeg(source.read_bytes(), "RGBA", min_width=width, min_height=height), True)
    except ValueError as warning:
        if _DAMAGE.search(str(warning)):
            raise
        return None
    if opened.mode != "RGB":
        return None
    if profile := _foreign_profile(opened):
        (image := decoded.image.convert("RGB")).info["icc_profile"] = profile
        return Bitmap.of(_in_srgb(image))
    return decoded


def _foreign_profile(image: Image.Image) -> bytes | None:
    """Most photos' is sRGB, and converting them would cost as much as decoding."""
    profile: bytes | None = image.info.get("icc_profile")
    is_srgb = profile and image.mode not in ("CMYK", "L", "LA") and b"sRGB" in profile[:1000].replace(b"\0", b"")
    return None if is_srgb else profile


def _open(source: IO[bytes], label: str) -> Image.Image:
    try:
        opened = Image.open(source, formats=_FORMATS)
    except UnidentifiedImageError as error:
        detail = f"{label} is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP file, whatever its name says"
        raise Permanent("unsupported_type", detail) from error
    if opened.width * opened.height > limits.PHOTO_PIXELS:
        raise Permanent("too_large", f"{label} has more than {limits.PHOTO_PIXELS // 10**6} megapixels")
    return opened


def _in_srgb(image: Image.Image) -> Image.Image:
    """Pillow's `convert` ignores a colour profile, and turns 16-bit grey white."""
    profile = _foreign_profile(image)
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
    if converted or image.mode != "RGB":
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
