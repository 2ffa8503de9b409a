"""Reading prose and CSV."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from backroom.backbone import limits
from backroom.conversion.rules import ranges

SAMPLE = 1 << 16
_PAGE_LINES, _LINE = 70, 100  # the most that a page of text holds


def delimiter_of(sample: str) -> tuple[str, float]:
    """The one that gives most rows the same width, and the share of them. A decimal comma does not count."""
    if re.fullmatch(r"[^,;\t|\n]*\n(\s*-?\d+,\d+\s*$)+", sample[: sample.rfind("\n")].rstrip(), re.MULTILINE):
        return ";", 0
    scores = {}
    for delimiter in "\t;,|":
        text = (
            re.sub(r"(?<=\d),(?=\d+([;\t|]|\r?$))", ".", sample, flags=re.M)
            if delimiter == "," and re.search("[;\t]", sample)
            else sample
        )
        found = islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), 200)
        widths = Counter(len(row) for row in found if row)
        rows, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
        scores[delimiter] = (rows / max(2, widths.total()), delimiter == "\t", width)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] >= 0.4 else ",", scores[best][0]


def rows(file: TextIO) -> Iterator[list[str]]:
    csv.field_size_limit(limits.FILE_BYTES)
    sample = file.read(SAMPLE)
    told = re.match(r"\ufeff?sep=(.)\r?\n", sample)  # Excel's way to name it
    start, delimiter = (told.end(), told[1]) if told else (int(sample.startswith("\ufeff")), delimiter_of(sample)[0])

    def read(**dialect: Any) -> Iterator[list[str]]:
        file.seek(0)
        file.read(start)
        return csv.reader(file, delimiter=delimiter, **dialect)

    try:
        deque(islice(read(strict=True), 200_000), maxlen=0)
    except csv.Error:  # its quotation marks are not CSV's, so they are its author's
        return read(quoting=csv.QUOTE_NONE)
    return read()


def copy(file: TextIO, target: Path, last_page: int | None) -> None:
    room = _PAGE_LINES * (last_page or limits.DOCUMENT_PAGES)
    with target.open("w", encoding="utf-8") as copied:
        for line in file:
            copied.write(line[: room * _LINE].lstrip("\ufeff").rstrip("\r\n") + "\n")
            room -= 1 + len(line) // _LINE
            if room < 0:
                if last_page is None:
                    raise ranges.too_long()
                return
