"""Selects a PDF's pages, and adds a watermark."""

import html
import io
import math
import subprocess
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pikepdf

_STAMP_SIDE = 1000


def edit(source: Path, indices: Sequence[int], watermark: str | None) -> Path:
    target = source.with_name("edited.pdf")
    with pikepdf.open(source) as whole, pikepdf.new() as part:
        pdf = whole if list(indices) == list(range(len(whole.pages))) else _copy_pages(whole, indices, part)
        if watermark:
            with pikepdf.open(io.BytesIO(_stamp(watermark))) as stamp:
                form = pdf.copy_foreign(stamp.pages[0].as_form_xobject())
                for page in pdf.pages:
                    page.add_overlay(form, pikepdf.Rectangle(page.cropbox))
                pdf.save(target, min_version=max(whole.pdf_version, "1.4"))
        else:
            pdf.save(target, min_version=whole.pdf_version)
    return target


def _copy_pages(whole: pikepdf.Pdf, indices: Sequence[int], part: pikepdf.Pdf) -> pikepdf.Pdf:
    """Copy the selected pages into the empty PDF `part`, and return it.

    Deleting the other pages from `whole` would not do: bookmarks and shared resources keep their content in the file.
    """
    part.pages.extend(whole.pages[index] for index in indices)
    part.remove_unreferenced_resources()
    # PDF/A needs the first two, and hidden layers need the third.
    for key in ("/OutputIntents", "/Metadata", "/OCProperties"):
        if key in whole.Root:
            part.Root[key] = part.copy_foreign(whole.make_indirect(whole.Root[key]))
    if "/Metadata" in part.Root:  # declare PDF/A level B, since level A needs structure tags, which are not copied
        part.Root.Metadata.write(part.Root.Metadata.read_bytes().replace(b"conformance>A<", b"conformance>B<"))
    part.trailer.Info = part.copy_foreign(whole.docinfo)
    return part


def _stamp(text: str) -> bytes:
    """A square page with the text along its diagonal. librsvg shapes it and finds fonts for any script."""
    ems = sum(1 if unicodedata.east_asian_width(each) in "WF" or each in "MW" else 0.72 for each in text)
    size = min(_STAMP_SIDE / 5, _STAMP_SIDE * math.sqrt(2) * 0.72 / ems)
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="{_STAMP_SIDE}" height="{_STAMP_SIDE}">
      <text transform="translate({_STAMP_SIDE / 2} {_STAMP_SIDE / 2}) rotate(-45)"
            y="{size * 0.35}" text-anchor="middle"
            font-family="Noto Sans" font-weight="bold" font-size="{size}" fill="#808080" fill-opacity="0.3"
      >{html.escape(text)}</text></svg>"""
    return subprocess.run(["rsvg-convert", "--format=pdf"], input=svg.encode(), capture_output=True, check=True).stdout
