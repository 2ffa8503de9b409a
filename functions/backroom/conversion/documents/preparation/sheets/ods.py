"""Removes an ods file's sheet protection, which would stop its rows and columns from growing."""

import re
from pathlib import Path

from backroom.conversion.documents.packages import Package

_PROTECTED = re.compile(rb'(<table:table\s[^<>]*?)table:protected="true"')


def prepare(path: Path) -> None:
    with Package(path) as package:
        content, count = _PROTECTED.subn(rb"\1", package.read("content.xml"))
        if count:
            package.save_with({"content.xml": content})
