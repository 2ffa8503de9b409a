"""The words of Word's binary files, after Microsoft's [MS-DOC]."""

import bisect
import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import olefile

from backroom.conversion.rules.fidelity import Contents

DELETED, HIDDEN = 0x0800, 0x083C  # the codes of those formats


def doc(path: Path) -> Contents:
    """The main text and the footnotes."""
    main, table = word_streams(path)
    length = sum(struct.unpack_from("<2I", main, 0x4C))
    visible, hidden = blanked(main, table, DELETED, HIDDEN)
    text, found = doc_text(visible, table)[:length], 1
    while found:  # a field shows its result, and fields nest
        text, found = re.subn("\x13([^\x13-\x15]*)(?:\x14([^\x13-\x15]*))?\x15", _field_result, text)
    text = text.replace("\x1f", "").encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    at, size = struct.unpack_from("<2I", main, 0xA2)
    # Which text has a style that hides it is not worked out.
    return Contents(
        [text], hidden, is_exact=b"\x3c\x08\x81" not in table[at : at + size].replace(b"\x08\x01", b"\x08\x81")
    )


def blanked(main: bytes, table: bytes, *formats: int) -> tuple[bytes, list[str]]:
    """With optional hyphens for the letters that have one of these formats, and the text that they had."""
    spans, visible, removed = formatted(main, table, *formats), bytearray(main), []
    starts = [span[0] for span in spans]
    for start, size, narrow in _pieces(main, table):
        end = start + size * (2 - narrow)
        for first, last, _ in spans[max(0, bisect.bisect(starts, start) - 1) : bisect.bisect(starts, end)]:
            span = slice(max(start, first), min(end, last))
            removed.append(text := _characters(main[span], narrow))
            visible[span] = re.sub(r"[^\x00-\x08\x0a-\x1f]", "\x1f", text).encode("ascii" if narrow else "utf-16-le")
    return bytes(visible), removed


def _field_result(field: re.Match[str]) -> str:
    is_worked_out = re.match(r"(?i)\s*(PAGE|NUMPAGES|PAGEREF|DATE|TIME|EMBED|EQ)\b", field[1])
    return " " if is_worked_out else f" {field[2] or ''}"


def doc_text(main: bytes, table: bytes) -> str:
    """All stories, with one character for each of Word's positions."""
    pieces = _pieces(main, table)
    return "".join(_characters(main[start : start + size * (2 - narrow)], narrow) for start, size, narrow in pieces)


def _characters(data: bytes, narrow: bool) -> str:
    return data.decode("cp1252", "replace") if narrow else "".join(map(chr, memoryview(data).cast("H")))


def _pieces(main: bytes, table: bytes) -> Iterator[tuple[int, int, bool]]:
    """Where each piece of text starts, its characters, and whether those take one byte."""
    (at,) = struct.unpack_from("<I", main, 0x1A2)
    while table[at] == 1:
        at += 3 + int.from_bytes(table[at + 1 : at + 3], "little")
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    starts = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for index in range(count):
        (place,) = struct.unpack_from("<I", table, at + 5 + 4 * (count + 1) + 8 * index + 2)
        narrow = bool(place & 1 << 30)
        yield (place & ~(1 << 30)) // 2 if narrow else place, starts[index + 1] - starts[index], narrow


def formatted(main: bytes, table: bytes, *formats: int) -> list[tuple[int, int, int]]:
    """The spans of text that have one of these formats, each with where its end is recorded."""
    at, size = struct.unpack_from("<2I", main, 0xFA)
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
    start, size = struct.unpack_from("<2I", main, 0x112)
    names, at = [], start + 4
    while at < start + size:
        names.append(table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "ignore").partition("\0")[0])
        at += 1 + table[at]
    # The table holds unused fonts too. These are the codes that set text, or Asian text, in one.
    codes = b"OP" if asian else b"O"
    used = {0, *(number[0] for number in re.findall(b"(?s)[%s]J(.)\\x00" % codes, main + table))}
    return [name for number, name in enumerate(names) if number in used]


def word_streams(path: Path) -> tuple[bytes, bytes]:
    with olefile.OleFileIO(path) as ole:
        main = ole.openstream("WordDocument").read()
        return main, ole.openstream(table_name(main)).read()


def table_name(main: bytes) -> str:
    return "1Table" if main[0x0B] & 2 else "0Table"
