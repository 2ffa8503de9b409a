"""Joins the PDFs that rdocx and rpptx write."""

import io
import re
from collections.abc import Iterable
from contextlib import ExitStack

import pikepdf

# rdocx and rpptx add ActualText marks, which make Chrome and pdfium read a line's text twice. `save` removes them.
_ACTUAL_TEXT = re.compile(rb"/ActualText .*?\n(?=>> BDC)", re.DOTALL)


def save(parts: Iterable[bytes], target: str) -> None:
    """Join these PDFs into one."""
    with pikepdf.new() as whole, ExitStack() as opened:
        for part in parts:
            pages = opened.enter_context(pikepdf.open(io.BytesIO(part))).pages
            for page in pages:
                page.contents_coalesce()
                page.Contents.write(_ACTUAL_TEXT.sub(b"", page.Contents.read_bytes()))
            whole.pages.extend(pages)
        if not whole.pages:
            whole.add_blank_page()
        whole.save(target)
