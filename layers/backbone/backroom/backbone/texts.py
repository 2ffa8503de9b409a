"""How a text file is encoded."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import chardet

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What Excel and Notepad write on each language's Windows.
WINDOWS = ("gb18030", "big5hkscs", "cp932", "cp949", "cp874", *(f"cp{page}" for page in range(1250, 1257)))


def encoding_of(path: Path, legacy: Sequence[str]) -> str | None:
    """One of Unicode's or of `legacy`. None for a file that is no text."""
    # A large file may be plain ASCII for megabytes, so the sample is its first lines that are not.
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(4096), b"")
        sample = b"".join(islice((line for line in lines if not line.isascii() or b"\0" in line), 500))
    encoding = chardet.detect(sample, include_encodings=(*UNICODE, *legacy))["encoding"]
    return encoding and encoding.lower()
