"""Edits an xlsx file's cells before an engine sees them.

Formulas are replaced by their saved results, because LibreOffice lacks some functions and would print wrong figures.
"""

import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from lxml import etree

from backroom.conversion.documents.contents.sheets import position
from backroom.conversion.documents.preparation.sheets import number_formats

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FORMULA = rb"<(?:\w+:)?f(?:\s[^<>]*)?(?:/>|(?<!/)>[^<]*</(?:\w+:)?f>)"
_WITH_RESULT = re.compile(rb"(<(?:\w+:)?c\b[^<>]*>)\s*" + _FORMULA + rb"\s*(?:<(?:\w+:)?v\b[^<>]*(?<!/)>([^<]*))?")
_CELL = re.compile(rb"<(?:\w+:)?c\b([^<>]*?)(?:/>|>.*?</(?:\w+:)?c>)", re.DOTALL)
_PROTECTION = re.compile(rb"<(?:\w+:)?sheetProtection\b[^<>]*/>")
# Chinese numerals in a formula such as TEXT(A1, "[DBNum2]"). LibreOffice needs their language, and a format after it.
_NUMERALS = re.compile(rb'(\[DBNum\d\])(?!\[\$-)(?=("|&quot;)?)')
_STYLES = "xl/styles.xml"
_BLOCK = 1 << 20


def prepare(path: Path) -> None:
    """Put each formula's saved result in its place, and take off the protection that would stop rows from growing.

    A workbook that was never calculated is left to LibreOffice. So is a 0 in one that asks to be calculated on opening.
    """
    saved = _formula_results(path) == "saved"
    with zipfile.ZipFile(path) as workbook:
        styles = _with_east_asian_formats(workbook.read(_STYLES)) if _STYLES in workbook.NameToInfo else None
        recalculates_on_load = "xl/workbook.xml" in workbook.NameToInfo and b"fullCalcOnLoad" in workbook.read(
            "xl/workbook.xml"
        )
        sheets = filter(_SHEET.fullmatch, workbook.namelist())
        blocks = (block for name in sheets for block in _blocks(workbook, name))
        if not saved and not styles and not any(b"sheetProtection" in each or b"[DBNum" in each for each in blocks):
            return

    def result(cell: re.Match[bytes]) -> bytes:
        if saved and not (recalculates_on_load and cell[2] == b"0"):
            return re.sub(_FORMULA, b"", cell[0])
        return _NUMERALS.sub(lambda found: found[1] + b"[$-804]" + b"General" * bool(found[2]), cell[0])

    _rewrite(path, lambda _, block: _PROTECTION.sub(b"", _WITH_RESULT.sub(result, block)), styles)


def _with_east_asian_formats(styles: bytes) -> bytes | None:
    """The styles with explicit codes for East Asian formats, or None if there are none."""
    try:
        root = etree.fromstring(styles, etree.XMLParser(resolve_entities=False))
        used = {int(each.get("numFmtId", 0)) for each in root.iterfind("{*}cellXfs/*")}
        saved = {int(each.get("numFmtId", 0)): each for each in root.iterfind("{*}numFmts/*")}
    except (etree.XMLSyntaxError, ValueError):
        return None
    fonts = [each.get("val", "") for each in root.iterfind("{*}fonts/*/{*}name")]
    codes = number_formats.explicit_codes(used, {key: each.get("formatCode", "") for key, each in saved.items()}, fonts)
    if not codes:
        return None
    if root.find("{*}numFmts") is None:
        root.insert(0, root.makeelement(root.tag.replace("styleSheet", "numFmts")))
    listing = root.find("{*}numFmts")
    for key, code in codes.items():
        entry = saved[key] if key in saved else etree.SubElement(listing, listing.tag.removesuffix("s"))
        entry.attrib.update({"numFmtId": str(key), "formatCode": code})
    listing.set("count", str(len(listing)))
    return bytes(etree.tostring(root))


def lacks_results(path: Path) -> bool:
    return _formula_results(path) == "lacking"


def drop_cells(path: Path, should_drop: Mapping[str, Callable[[int, int], bool]]) -> None:
    """`should_drop` maps a sheet's part name to a test of a cell's row and column."""

    def keep(part: str, cell: re.Match[bytes]) -> bytes:
        # A cell without a reference might be a hidden one, so it is dropped too.
        where = re.search(rb"""\sr=["']([A-Z]+\d+)""", cell[1])
        return b"" if where is None or should_drop[part](*position(where[1].decode())) else cell[0]

    _rewrite(path, lambda part, block: _CELL.sub(partial(keep, part), block) if part in should_drop else block)


def _formula_results(path: Path) -> Literal["none needed", "saved", "lacking"]:
    """Whether the workbook's formulas have saved results, or it has no formulas ("none needed").

    Libraries that write workbooks leave the results out, or save 0 for every one. Both count as "lacking".
    """
    found: Literal["none needed", "saved", "lacking"] = "none needed"
    with zipfile.ZipFile(path) as workbook:
        for name in filter(_SHEET.fullmatch, workbook.namelist()):
            for block in _blocks(workbook, name):
                for cell, result in _WITH_RESULT.findall(block) if b"f>" in block or b"f " in block else ():
                    if not result and b'"str"' not in cell:
                        return "lacking"
                    found = "lacking" if found != "saved" and result in (b"", b"0") else "saved"
    return found


def _rewrite(path: Path, change: Callable[[str, bytes], bytes], styles: bytes | None = None) -> None:
    changed = path.with_suffix(".changed")
    with zipfile.ZipFile(path) as workbook, zipfile.ZipFile(changed, "w") as copy:
        for name in dict.fromkeys(workbook.namelist()):
            with copy.open(name, "w") as member:
                for block in [styles] if styles and name == _STYLES else _blocks(workbook, name):
                    member.write(change(name, block) if _SHEET.fullmatch(name) else block)
    changed.replace(path)


def _blocks(workbook: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Read a part in blocks. A sheet's blocks end at the end of a row, so that no cell is cut in two."""
    with workbook.open(name) as member:
        rest = b""
        while block := member.read(_BLOCK):
            rows, end, rest = (rest + block).rpartition(b"row>")
            if not end:
                rows, rest = rest, b""
            yield rows + end
        yield rest
