"""Removes an xls file's sheet protection, which would stop rows from growing, and finds its East Asian formats."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

import olefile
import xlrd

from backroom.conversion.documents.damage import Damaged, parsing
from backroom.conversion.documents.preparation.sheets import number_formats
from backroom.conversion.rules.task import CellsByFormat

_PROTECT = 0x12
_DATES = (14, 22)  # xlrd gives these built-in formats their American codes


def prepare(path: Path) -> None:
    with olefile.OleFileIO(str(path), write_mode=True) as ole:
        name = "Workbook" if ole.exists("Workbook") else "Book"
        stream = bytearray(ole.openstream(name).read())
        if b"\x12\0\x02\0\x01\0" in stream:
            for at in list(_records(stream, _PROTECT)):
                stream[at] = 0
            ole.write_stream(name, bytes(stream))


def _records(stream: bytearray, wanted: int) -> Iterator[int]:
    at = 0
    while at + 4 < len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == wanted and size:
            yield at + 4
        at += 4 + size


def east_asian_formats(path: Path) -> CellsByFormat:
    """The cells that need an explicit East Asian format code, grouped by that code.

    We cannot add records to an xls file, so the codes are applied in LibreOffice after it has opened the file.
    """
    try:
        with parsing(Exception):  # xlrd raises many kinds of exception for a bad file
            return _east_asian_formats(path)
    except Damaged:  # LibreOffice reads more files than xlrd does
        return {}


def _east_asian_formats(path: Path) -> CellsByFormat:
    found: CellsByFormat = {}
    with xlrd.open_workbook(str(path), io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True) as book:
        saved = {key: each.format_str for key, each in book.format_map.items() if each.format_str and key not in _DATES}
        used = {each.format_key for each in book.xf_list}
        codes = number_formats.explicit_codes(used, saved, [font.name for font in book.font_list])
        styles = {index: code for index, each in enumerate(book.xf_list) if (code := codes.get(each.format_key))}
        for number in range(book.nsheets if styles else 0):
            sheet = book.sheet_by_index(number)
            cells = ((column, row) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
            for column, row in sorted(cell for cell in cells if sheet.cell_xf_index(cell[1], cell[0]) in styles):
                runs = found.setdefault(styles[sheet.cell_xf_index(row, column)], [])
                if runs and runs[-1][:2] == [number, column] and runs[-1][3] == row - 1:
                    runs[-1][3] = row
                else:
                    runs.append([number, column, row, row])
            book.unload_sheet(number)
    return found
