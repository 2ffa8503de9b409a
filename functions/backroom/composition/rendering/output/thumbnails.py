"""Small sRGB copies of prints, for screens."""

import io
import math
from pathlib import Path

from PIL import Image, ImageCms

from backroom.composition.rendering.output import print_colours

LONGEST = 1200


def write(image: Image.Image, profile: bytes | None, target: Path) -> None:
    small = print_colours.on_white(image.reduce(math.ceil(max(image.size) / LONGEST)))
    if profile:
        small = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB").apply(small)
    small.save(target, "JPEG", quality=85)
