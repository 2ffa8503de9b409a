"""Adds a value to a vsdx file's text widths that have only a formula, as Lucidchart writes them.

Without a value, libvisio drops the shape.
"""

import re
from pathlib import Path

from backroom.conversion.documents.packages import Package

_PAGE = re.compile(r"visio/pages/page\d+\.xml")
_WITHOUT_VALUE = re.compile(rb"""<Cell N=["']TxtWidth["'](?![^<>]*\sV=)""")


def prepare(path: Path) -> None:
    with Package(path) as package:
        pages = {part: package.read(part) for part in package.namelist() if _PAGE.fullmatch(part)}
        changed = {part: _WITHOUT_VALUE.sub(rb'\g<0> V="1"', page) for part, page in pages.items()}
        if changed != pages:
            package.save_with(changed)
