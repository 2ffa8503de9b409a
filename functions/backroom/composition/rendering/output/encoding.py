"""Writes PNG, JPEG and PDF files, each tagged with its resolution and colour profile."""

import functools
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pikepdf
from isal import isal_zlib
from PIL import Image, ImageCms

from backroom.composition.rendering.output import print_colours
from backroom.composition.scene.paper import INCH, Paper

_STRIP_ROWS = 32  # few enough to stay in the processor's cache
_POINTS = 72 / INCH  # PDF points per millimetre


def write(image: Image.Image, form: str, paper: Paper, profile: bytes | None, target: Path) -> None:
    if form == "png":
        _png(image, paper.dpi, target)
    elif form == "jpeg":
        dpi = (max(1, round(paper.dpi)),) * 2
        print_colours.on_white(image).save(
            target, "JPEG", quality=95, subsampling=0, dpi=dpi, icc_profile=profile or _srgb()
        )
    else:
        _pdf(print_colours.on_white(image), paper, profile, target)


def join(pages: Sequence[Path], target: Path) -> None:
    with pikepdf.open(pages[0]) as whole, ExitStack() as opened:
        for page in pages[1:]:
            whole.pages.extend(opened.enter_context(pikepdf.open(page)).pages)
        whole.save(target)


def _deflated(image: Image.Image, mode: str) -> Iterator[bytes]:
    """The image's rows, compressed for PNG or PDF: PNG's Up filter, then deflate.

    With the ISA-L library, this takes a tenth of Pillow's time.
    """
    packer, above = isal_zlib.compressobj(0), np.zeros(image.width * len(mode), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        rows = np.frombuffer(strip.tobytes("raw", mode), np.uint8).reshape(strip.height, -1)
        filtered = np.empty((strip.height, rows.shape[1] + 1), np.uint8)
        filtered[:, 0], filtered[0, 1:], above = 2, rows[0] - above, rows[-1]
        np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
        yield packer.compress(filtered.data)
    yield packer.flush()


def _png(image: Image.Image, dpi: float, target: Path) -> None:
    mode, per_metre = "RGB" if print_colours.is_opaque(image) else "RGBA", round(dpi / INCH * 1000)
    with target.open("wb") as file:

        def chunk(kind: bytes, data: bytes) -> None:
            checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
            file.writelines((struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)))

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(b"IHDR", struct.pack(">IIBBBBB", *image.size, 8, 2 if mode == "RGB" else 6, 0, 0, 0))
        chunk(b"iCCP", b"sRGB\0\0" + isal_zlib.compress(_srgb()))
        chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))
        for data in filter(None, _deflated(image, mode)):
            chunk(b"IDAT", data)
        chunk(b"IEND", b"")


def _pdf(image: Image.Image, paper: Paper, profile: bytes | None, target: Path) -> None:
    name, count = pikepdf.Name, len(image.mode)
    width, height = ((side + 2 * paper.margin_mm) * _POINTS for side in paper.trim_mm)

    def box(inset_mm: float) -> list[float]:
        inset = inset_mm * _POINTS
        return [round(edge, 3) for edge in (inset, inset, width - inset, height - inset)]

    with pikepdf.new() as pdf:
        described = pdf.make_stream(profile or _srgb(), N=count)
        picture = pdf.make_stream(
            b"", Type=name.XObject, Subtype=name.Image, Width=image.width, Height=image.height, BitsPerComponent=8
        )
        # DeviceCMYK, so that no later step converts black text back into four inks.
        picture.ColorSpace = name.DeviceCMYK if profile else [name.ICCBased, described]
        predictor = pikepdf.Dictionary(Predictor=12, Colors=count, Columns=image.width)
        picture.write(b"".join(_deflated(image, image.mode)), filter=name.FlateDecode, decode_parms=predictor)
        page = pdf.add_blank_page()
        page.obj.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Artwork=picture))
        page.obj.Contents = pdf.make_stream(f"{width:.3f} 0 0 {height:.3f} 0 0 cm /Artwork Do".encode())
        page.obj.MediaBox, page.obj.TrimBox = box(0), box(paper.margin_mm)
        page.obj.BleedBox = box(paper.margin_mm - paper.bleed_mm)
        intent = pikepdf.Dictionary(Type=name.OutputIntent, S=name.GTS_PDFX, DestOutputProfile=described)
        intent.OutputConditionIdentifier = intent.Info = "Custom" if profile else "sRGB"
        pdf.Root.OutputIntents = [intent]
        pdf.save(target)


@functools.cache
def _srgb() -> bytes:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
