"""Writes PNG and JPEG files, each tagged with its resolution and colour profile."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from isal import isal_zlib
from PIL import Image

from backroom.composition.rendering.bitmap import pixels_of
from backroom.composition.rendering.output import print_colours
from backroom.composition.scene.paper import INCH, Paper

_STRIP_ROWS = 32  # few enough to stay in the processor's cache
_UP_FILTER = 2


def write(image: Image.Image, form: str, paper: Paper, profile: bytes | None, target: Path) -> None:
    if form == "png":
        with target.open("wb") as file:
            write_png(image, paper.dpi, file)
    else:
        dpi = (max(1, round(paper.dpi)),) * 2
        write_jpeg(image, target, quality=95, subsampling=0, dpi=dpi, icc_profile=profile or print_colours.srgb())


def write_jpeg(image: Image.Image, target: Path | IO[bytes], **options: object) -> None:
    """What is transparent becomes white. `options` are Pillow's."""
    (image if image.mode == "RGBX" else print_colours.on_white(image)).save(target, "JPEG", **options)


def deflated(image: Image.Image, mode: str) -> Iterator[bytes]:
    """The image's rows, compressed for PNG or PDF: PNG's Up filter, then deflate.

    With the ISA-L library, this takes a tenth of Pillow's time.
    """
    packer = isal_zlib.compressobj(0)
    for top in range(0, image.height, _STRIP_ROWS):
        rows = pixels_of(image, max(0, top - 1), top + _STRIP_ROWS)  # with the row above
        steps = rows[1:] - rows[:-1] if top else np.concatenate((rows[:1], rows[1:] - rows[:-1]))
        filtered = np.empty((len(steps), 1 + image.width * len(mode)), np.uint8)
        filtered[:, 0] = _UP_FILTER
        if len(mode) < len(image.mode):
            cv2.cvtColor(steps, cv2.COLOR_RGBA2RGB, filtered[:, 1:].reshape(len(steps), -1, 3))
        else:
            filtered[:, 1:] = steps.reshape(len(steps), -1)
        yield packer.compress(filtered.data)
    yield packer.flush()


def write_png(image: Image.Image, dpi: float, file: IO[bytes]) -> None:
    mode, per_metre = "RGB" if print_colours.is_opaque(image) else "RGBA", round(dpi / INCH * 1000)

    def chunk(kind: bytes, data: bytes) -> None:
        checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
        file.writelines((struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)))

    file.write(b"\x89PNG\r\n\x1a\n")
    chunk(b"IHDR", struct.pack(">IIBBBBB", *image.size, 8, 2 if mode == "RGB" else 6, 0, 0, 0))
    chunk(b"iCCP", b"sRGB\0\0" + isal_zlib.compress(print_colours.srgb()))
    chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))
    for data in filter(None, deflated(image, mode)):
        chunk(b"IDAT", data)
    chunk(b"IEND", b"")
