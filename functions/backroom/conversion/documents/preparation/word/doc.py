"""Blanks a doc file's deleted text, and makes its fields keep their saved results. See Microsoft's [MS-DOC]."""

import struct
from pathlib import Path

import olefile

from backroom.conversion.documents.contents import word_binary
from backroom.conversion.documents.preparation.word.fields import Field

# A story is one flow of text: the body, notes, headers or text boxes. Each pair gives the offset in the file's header
# that points to a story's field table, and the story's index in the header's list of lengths.
_STORIES = ((0x11A, 0), (0x12A, 1), (0x122, 2), (0x21A, 5), (0x262, 6), (0x272, 7))
_HEADERS = 2  # the index of the story that holds the page headers and footers
_TEXT_START, _BOOKMARK_TABLE = 0x18, 0x142  # offsets in the file's header
_LIBREOFFICE_SIGNATURE = b"Caolan80"  # every doc file that LibreOffice saves contains these bytes
_BEGIN, _SEPARATOR, _END, _LOCKED = 0x13, 0x14, 0x15, 0x10
_AUTOTEXTLIST = 0x59  # a type of field whose result LibreOffice shows as it is
# LibreOffice already keeps the saved results of these fields.
_LEFT_ALONE = ("TOC", "INDEX", "INCLUDEPICTURE", "IMPORT", "LINK", "HTMLCONTROL")


def prepare(path: Path) -> list[str]:
    """Edit the file in place. Returns the names of the fields that will print differently than in Word."""
    main, table = word_binary.word_streams(path)
    text, lengths = word_binary.doc_text(main, table), struct.unpack_from("<8I", main, word_binary.STORY_LENGTHS)
    at, size = struct.unpack_from("<2I", main, _BOOKMARK_TABLE)
    bookmarks = _BookmarkNames(table[at : at + size])
    changed, wrong_fields = bytearray(table), []
    for pointer, index in _STORIES:
        at, size = struct.unpack_from("<2I", main, pointer)
        count, story = max(size - 4, 0) // 6, text[sum(lengths[:index]) :]
        opened: list[tuple[int, list[int]]] = []
        for number, place in enumerate(struct.unpack_from(f"<{count}I", table, at) if count else ()):
            entry = at + 4 * (count + 1) + 2 * number
            mark = table[entry] & 0x1F
            if mark == _BEGIN:
                opened.append((entry, [place]))
            elif mark == _SEPARATOR and opened:
                opened[-1][1].append(place)
            elif mark == _END and opened:
                begin, places = opened.pop()
                result = story[places[-1] + 1 : place] if places[1:] else None
                field = Field(story[places[0] + 1 : [*places, place][1]], result, bool(table[entry + 1] & _LOCKED))
                wrong_fields += [field.name] * (field.is_unsupported or (index == _HEADERS and field.differs_by_page))
                if field.name not in _LEFT_ALONE and not field.is_recalculated(bookmarks):
                    changed[begin + 1] = _AUTOTEXTLIST
    marked = _with_deleted_marks(main, table) if _LIBREOFFICE_SIGNATURE in path.read_bytes() else main
    # Blank the deleted text, because LibreOffice fails to accept some deletions, such as a paragraph before a table.
    marked, _ = word_binary.blanked(marked, table, word_binary.DELETED)
    if marked != main or changed != table:
        with olefile.OleFileIO(str(path), write_mode=True) as ole:
            ole.write_stream("WordDocument", marked)
            ole.write_stream(word_binary.table_name(main), bytes(changed))
    return wrong_fields


def _with_deleted_marks(main: bytes, table: bytes) -> bytes:
    """The main stream, with the mark of each wholly deleted paragraph flagged as deleted too.

    When LibreOffice saves a doc file, it flags only the paragraph's text.
    """
    marked, mark = bytearray(main), "\r".encode("utf-16-le")
    # Offsets that count as a paragraph's start: the start of the text, and the end of a paragraph's leading deletion.
    starts = {struct.unpack_from("<I", main, _TEXT_START)[0]}
    for start, end, recorded_at in word_binary.formatted(main, table, word_binary.DELETED):
        if start in starts or main[start - 2 : start] == mark:
            starts.add(end)
            if main[end : end + 2] == mark and main[end - 2 : end] != mark:
                struct.pack_into("<I", marked, recorded_at, end + 2)
    return bytes(marked)


class _BookmarkNames:
    """Supports `name in bookmarks` on a doc file's raw bookmark table, where each name follows its length."""

    def __init__(self, table: bytes) -> None:
        self._names = table.decode("utf-16-le", "replace").lower()

    def __contains__(self, name: object) -> bool:
        return f"{chr(len(str(name))).lower()}{name}" in self._names
