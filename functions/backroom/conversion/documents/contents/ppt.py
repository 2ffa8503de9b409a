"""Extracts the text and fonts of PowerPoint's binary files (ppt), following Microsoft's [MS-PPT]."""

import struct
from collections.abc import Iterator
from pathlib import Path

import olefile

from backroom.conversion.rules.fidelity import Contents

# Record types.
_DOCUMENT, _SLIDE_ID, _SHOW, _LIST, _DIRECTORY = 1000, 1011, 1017, 4080, 6002
_TEXTS = {4000: "utf-16-le", 4008: "latin-1"}
_FONT, _EXTENSIONS, _OPTIONS = 4023, 5000, 0xF00B
_HIDDEN_SLIDE, _SHAPE_FLAGS, _HIDDEN_SHAPE = 4, 0x3BF, 0x20002
Record = tuple[int, int, memoryview]  # a record's type, its "instance" header field, and its body


def ppt(path: Path) -> Contents:
    stream = _slides_stream(path)
    # An incrementally saved file still holds old slides. The last directory points to the current ones.
    places: dict[int, int] = {}
    for kind, _, body in _records(stream):
        numbers = iter(body.cast("I") if kind == _DIRECTORY else ())
        for entry in numbers:
            places |= {(entry & 0xFFFFF) + step: next(numbers) for step in range(entry >> 20)}
    current = [next(_records(stream[place:])) for place in places.values()]
    document = next(body for kind, _, body in current if kind == _DOCUMENT)
    contents, texts = Contents(), []
    for listed in (body for kind, instance, body in _records(document) if (kind, instance) == (_LIST, 0)):
        for record in _records(listed):
            inside = [record]
            if record[0] == _SLIDE_ID:
                inside = list(_atoms(next(_records(stream[places[record[2][:4].cast("I")[0]] :]))[2]))
                hidden = any(kind == _SHOW and body[10] & _HIDDEN_SLIDE for kind, _, body in inside)
                texts = contents.hidden if hidden else contents.shown
            shape_is_hidden = False
            for kind, count, body in inside:
                if kind == _OPTIONS:  # the properties of the shape whose text comes next
                    shape_is_hidden = (
                        dict(struct.iter_unpack("<HI", body[: 6 * count])).get(_SHAPE_FLAGS, 0) & _HIDDEN_SHAPE
                        == _HIDDEN_SHAPE
                    )
                elif kind in _TEXTS:
                    (contents.hidden if shape_is_hidden else texts).append(bytes(body).decode(_TEXTS[kind], "replace"))
    return contents


def ppt_fonts(path: Path) -> Iterator[str]:
    for kind, _, body in _atoms(_slides_stream(path)):
        if kind == _FONT:
            yield bytes(body[:64]).decode("utf-16-le", "ignore").partition("\0")[0]


def _slides_stream(path: Path) -> memoryview:
    with olefile.OleFileIO(path) as ole:
        return memoryview(ole.openstream("PowerPoint Document").read())


def _records(data: memoryview, *, deep: bool = False) -> Iterator[Record]:
    at = 0
    while at + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, at)
        body, at = data[at + 8 : at + 8 + size], at + 8 + size
        if deep and version & 15 == 15:
            yield from _records(body, deep=True) if kind != _EXTENSIONS else ()
        else:
            yield kind, version >> 4, body


def _atoms(data: memoryview) -> Iterator[Record]:
    return _records(data, deep=True)
