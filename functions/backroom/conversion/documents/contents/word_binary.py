"""Extracts the text and fonts of Word's binary files (doc), following Microsoft's [MS-DOC]."""

import bisect
import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import olefile

from backroom.conversion.rules.fidelity import Contents

# Offsets of entries in the file's header (the FIB). STORY_LENGTHS starts the lengths of the body, footnotes and so on.
# Each other entry gives the position and size of a structure in the table stream.
STORY_LENGTHS, _STYLES, _CHARACTER_FORMATS, _FONT_TABLE, _PIECE_TABLE = 0x4C, 0xA2, 0xFA, 0x112, 0x1A2
DELETED, HIDDEN = 0x0800, 0x083C  # Word's codes for the character formats "deleted" and "hidden"


def doc(path: Path) -> Contents:
    """The main text and the footnotes."""
    main, table = word_streams(path)
    length = sum(struct.unpack_from("<2I", main, STORY_LENGTHS))
    visible, hidden = blanked(main, table, DELETED, HIDDEN)
    text, found = doc_text(visible, table)[:length], 1
    while found:  # replace each field by its result, innermost first, since fields nest
        text, found = re.subn("\x13([^\x13-\x15]*)(?:\x14([^\x13-\x15]*))?\x15", _field_result, text)
    text = text.replace("\x1f", "").encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    at, size = struct.unpack_from("<2I", main, _STYLES)
    # Styles are not resolved, so the result is inexact if any style hides text.
    return Contents(
        [text], hidden, is_exact=b"\x3c\x08\x81" not in table[at : at + size].replace(b"\x08\x01", b"\x08\x81")
    )


def blanked(main: bytes, table: bytes, *formats: int) -> tuple[bytes, list[str]]:
    """Replace each letter that has one of these formats by a soft hyphen, which does not print.

    Returns the changed main stream, and the texts that were replaced.
    """
    spans, visible, removed = formatted(main, table, *formats), bytearray(main), []
    starts = [span[0] for span in spans]
    for start, size, is_8_bit in _pieces(main, table):
        end = start + size * (2 - is_8_bit)
        for first, last, _ in spans[max(0, bisect.bisect(starts, start) - 1) : bisect.bisect(starts, end)]:
            span = slice(max(start, first), min(end, last))
            removed.append(text := _characters(main[span], is_8_bit))
            visible[span] = re.sub(r"[^\x00-\x08\x0a-\x1f]", "\x1f", text).encode("ascii" if is_8_bit else "utf-16-le")
    return bytes(visible), removed


def _field_result(field: re.Match[str]) -> str:
    is_recalculated = re.match(r"(?i)\s*(PAGE|NUMPAGES|PAGEREF|DATE|TIME|EMBED|EQ)\b", field[1])
    return " " if is_recalculated else f" {field[2] or ''}"


def doc_text(main: bytes, table: bytes) -> str:
    """The text of the body, notes and headers, with one character for each of Word's positions."""
    pieces = _pieces(main, table)
    return "".join(
        _characters(main[start : start + size * (2 - is_8_bit)], is_8_bit) for start, size, is_8_bit in pieces
    )


def _characters(data: bytes, is_8_bit: bool) -> str:
    return data.decode("cp1252", "replace") if is_8_bit else "".join(map(chr, memoryview(data).cast("H")))


def _pieces(main: bytes, table: bytes) -> Iterator[tuple[int, int, bool]]:
    """For each piece of text: its offset, its length in characters, and whether those take one byte each."""
    (at,) = struct.unpack_from("<I", main, _PIECE_TABLE)
    while table[at] == 1:
        at += 3 + int.from_bytes(table[at + 1 : at + 3], "little")
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    starts = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for index in range(count):
        (place,) = struct.unpack_from("<I", table, at + 5 + 4 * (count + 1) + 8 * index + 2)
        is_8_bit = bool(place & 1 << 30)
        yield (place & ~(1 << 30)) // 2 if is_8_bit else place, starts[index + 1] - starts[index], is_8_bit


def formatted(main: bytes, table: bytes, *formats: int) -> list[tuple[int, int, int]]:
    """The start and end of each span with one of these formats, and the offset at which that end is stored."""
    at, size = struct.unpack_from("<2I", main, _CHARACTER_FORMATS)
    count, spans = (size - 4) // 8, []
    for number in struct.unpack_from(f"<{count}I", table, at + 4 * (count + 1)):
        page = main[number * 512 : number * 512 + 512]
        bounds = struct.unpack_from(f"<{page[511] + 1}I", page)
        for index, span in enumerate(itertools.pairwise(bounds)):
            start = 2 * page[4 * len(bounds) + index]
            if start and _has(page[start + 1 : start + 1 + page[start]], formats):
                spans.append((*span, number * 512 + 4 * (index + 1)))
    return sorted(spans)


def _has(formats: bytes, wanted: tuple[int, ...]) -> bool:
    at = 0
    while at + 2 < len(formats):
        code = int.from_bytes(formats[at : at + 2], "little")
        if code in wanted and formats[at + 2] & 1:
            return True
        at += 2 + (1, 1, 2, 4, 2, 2, 1 + formats[at + 2], 3)[code >> 13]
    return False


def doc_fonts(path: Path, *, asian: bool) -> list[str]:
    main, table = word_streams(path)
    start, size = struct.unpack_from("<2I", main, _FONT_TABLE)
    names, at = [], start + 4
    while at < start + size:
        names.append(table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "ignore").partition("\0")[0])
        at += 1 + table[at]
    # The font table lists unused fonts too, so search for the formatting codes that apply a font. In bytes, "OJ" sets
    # the font of Latin text and "PJ" that of Asian text.
    codes = b"OP" if asian else b"O"
    used = {0, *(number[0] for number in re.findall(b"(?s)[%s]J(.)\\x00" % codes, main + table))}
    return [name for number, name in enumerate(names) if number in used]


def word_streams(path: Path) -> tuple[bytes, bytes]:
    with olefile.OleFileIO(path) as ole:
        main = ole.openstream("WordDocument").read()
        return main, ole.openstream(table_name(main)).read()


def table_name(main: bytes) -> str:
    return "1Table" if main[0x0B] & 2 else "0Table"
