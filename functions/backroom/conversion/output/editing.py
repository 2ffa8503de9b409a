"""Picking a PDF's pages, and marking them."""

import html
import io
import math
import subprocess
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pikepdf

_SIDE = 1000


def edit(source: Path, indices: Sequence[int], watermark: str | None) -> Path:
    target = source.with_name("edited.pdf")
    with pikepdf.open(source) as whole, pikepdf.new() as part:
        pdf = whole if list(indices) == list(range(len(whole.pages))) else _pick(whole, indices, part)
        if watermark:
            with pikepdf.open(io.BytesIO(_stamp(watermark))) as stamp:
                form = pdf.copy_foreign(stamp.pages[0].as_form_xobject())
                for page in pdf.pages:
                    page.add_overlay(form, pikepdf.Rectangle(page.cropbox))
                pdf.save(target, min_version=max(whole.pdf_version, "1.4"))
        else:
            pdf.save(target, min_version=whole.pdf_version)
    return target


def _pick(whole: pikepdf.Pdf, indices: Sequence[int], part: pikepdf.Pdf) -> pikepdf.Pdf:
    """Into a new file: a page that is only deleted lives on behind bookmarks, and its pictures among the resources."""
    part.pages.extend(whole.pages[index] for index in indices)
    part.remove_unreferenced_resources()
    for key in ("/OutputIntents", "/Metadata", "/OCProperties"):  # PDF/A needs two, and hidden layers the third
        if key in whole.Root:
            part.Root[key] = part.copy_foreign(whole.make_indirect(whole.Root[key]))
    if "/Metadata" in part.Root:  # level A promises the tags, which stay behind
        part.Root.Metadata.write(part.Root.Metadata.read_bytes().replace(b"conformance>A<", b"conformance>B<"))
    part.trailer.Info = part.copy_foreign(whole.docinfo)
    return part


def _stamp(text: str) -> bytes:
    """A square page with the text along its diagonal. librsvg shapes it and finds fonts for any script."""
    ems = sum(1 if unicodedata.east_asian_width(each) in "WF" or each in "MW" else 0.72 for each in text)
    size = min(_SIDE / 5, _SIDE * math.sqrt(2) * 0.72 / ems)
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="{_SIDE}" height="{_SIDE}">
      <text transform="translate({_SIDE / 2} {_SIDE / 2}) rotate(-45)" y="{size * 0.35}" text-anchor="middle"
            font-family="Noto Sans" font-weight="bold" font-size="{size}" fill="#808080" fill-opacity="0.3"
      >{html.escape(text)}</text></svg>"""
    return subprocess.run(["rsvg-convert", "--format=pdf"], input=svg.encode(), capture_output=True, check=True).stdout
