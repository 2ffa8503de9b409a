"""An xlsx file's formulas. LibreOffice lacks some of Excel's functions, and would print a wrong figure for them."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FORMULA = rb"<(?:\w+:)?f(?:\s[^<>]*)?(?:/>|(?<!/)>[^<]*</(?:\w+:)?f>)"
_WITH_RESULT = re.compile(rb"(<(?:\w+:)?c\b[^<>]*>)\s*" + _FORMULA + rb"\s*(?:<(?:\w+:)?v\b[^<>]*(?<!/)>([^<]*))?")
_BLOCK = 1 << 20


def keep_saved_results(path: Path) -> None:
    """Put each formula's saved result in its place. A workbook that was never calculated is left to LibreOffice."""
    with zipfile.ZipFile(path) as workbook:
        if not _was_calculated(workbook):
            return
        with zipfile.ZipFile(path.with_suffix(".values"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in dict.fromkeys(workbook.namelist()):
                with copy.open(name, "w") as member:
                    for block in _blocks(workbook, name):
                        member.write(_WITH_RESULT.sub(_without_formula, block) if _SHEET.fullmatch(name) else block)
    path.with_suffix(".values").replace(path)


def _was_calculated(workbook: zipfile.ZipFile) -> bool:
    """Libraries that write workbooks leave a formula's result out, or put 0 for every one."""
    any_result = False
    for name in filter(_SHEET.fullmatch, workbook.namelist()):
        for block in _blocks(workbook, name):
            for cell, result in _WITH_RESULT.findall(block):
                if not result and b'"str"' not in cell:
                    return False
                any_result |= result not in (b"", b"0")
    return any_result


def _without_formula(cell: re.Match[bytes]) -> bytes:
    return re.sub(_FORMULA, b"", cell[0])


def _blocks(workbook: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet's blocks end with a row, so that no cell is cut."""
    with workbook.open(name) as member:
        rest = b""
        while block := member.read(_BLOCK):
            rows, end, rest = (rest + block).rpartition(b"row>")
            if not end:
                rows, rest = rest, b""
            yield rows + end
        yield rest
