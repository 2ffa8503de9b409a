"""A PDF's pages as pictures, or as text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pypdfium2

from backroom.backbone import limits
from backroom.backbone.errors import Permanent

_DPI = 150
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "jpeg": {"quality": 88, "subsampling": 0},
    "webp": {"quality": 85, "method": 2},
}


def pictures(pdf: Path, indices: Sequence[int], form: str, width: int | None) -> list[Path]:
    paths = [pdf.with_name(f"page{index}.{form}") for index in indices]
    with pypdfium2.PdfDocument(pdf) as document:
        document.init_forms()
        scales = [_scale(document.get_page_size(index), width) for index in indices]
        for index, scale, path in zip(indices, scales, paths, strict=True):
            page = document[index]
            page.render(scale=scale, rev_byteorder=True).to_pil().save(path, **_SAVING[form])
            page.close()
    return paths


def _scale(size: tuple[float, float], width: int | None) -> float:
    across, down = size
    most = min(limits.PAGE_PICTURE_SIDE / max(across, down), math.sqrt(limits.PAGE_PICTURE_PIXELS / (across * down)))
    if width and width / across > most:
        raise Permanent("too_large", f"a page would be too large a picture; give a `width` up to {int(most * across)}")
    # pdfium rounds the size up.
    return (width - 0.01) / across if width else min(_DPI / 72 - 1e-6, most)


def text(pdf: Path, indices: Sequence[int]) -> Path:
    """A form feed stands between two pages."""
    with pypdfium2.PdfDocument(pdf) as document:
        found = [document[index].get_textpage().get_text_range() for index in indices]
    path = pdf.with_name("text")
    # pdfium marks a hyphen at a line's end so, whether or not it belongs to the word.
    path.write_text("\n\f".join(found).replace("\r\n", "\n").replace("\ufffe", "-") + "\n", "utf-8")
    return path
