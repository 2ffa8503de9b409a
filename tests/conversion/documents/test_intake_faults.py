"""A damaged file is told from a fault of ours."""

import errno
import random
import zipfile

import pytest

from backroom.backbone.errors import Permanent
from backroom.conversion.documents.intake import containers, detection, text_types
from support import documents as made


@pytest.mark.parametrize(
    ("data", "owner", "function", "fault"),
    [
        (made.word("a"), containers, "zip_type", KeyError("ours")),
        (made.word("a"), containers, "_zip_contents_type", TypeError("ours")),
        (made.word("a"), zipfile.ZipFile, "testzip", OSError(errno.EIO, "the disk's")),
        (made.word("a"), zipfile.ZipFile, "testzip", MemoryError()),
        (b"a,b\n", text_types, "_type", ValueError("ours")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_our_own_fault_is_not_blamed_on_the_file(tmp_path, monkeypatch, data, owner, function, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr(owner, function, fail)
    (path := tmp_path / "source").write_bytes(data)
    with pytest.raises(type(fault)):
        detection.examine(path, "a", None)


def test_a_damaged_file_is_never_taken_for_our_fault(tmp_path, hiding):
    chance, codes = random.Random(1), set()
    for data in [hiding["pptx"], hiding["doc"], hiding["rtf"], made.locked_open_document("a", "sesame")] * 40:
        damaged = bytearray(data)
        for _ in range(4):
            damaged[chance.randrange(-600, 600)] = chance.randrange(256)
        (path := tmp_path / "source").write_bytes(damaged)
        try:
            detection.examine(path, "a", "sesame")
        except Permanent as fault:
            codes.add(fault.code)
    assert "unreadable" in codes
