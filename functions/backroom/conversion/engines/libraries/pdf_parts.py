"""Saving what rdocx and rpptx draw."""

import io
import re
from collections.abc import Iterable
from contextlib import ExitStack

import pikepdf

# They give a line's text once in full and blank out its other runs. Chrome and pdfium then read it twice.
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
