"""Reads plain text and CSV files."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from backroom.backbone import limits
from backroom.backbone.files.csv_files import CsvFile, MalformedCsv
from backroom.conversion.rules import ranges

SAMPLE_LENGTH = 1 << 16
_MIN_SHARE_OF_EQUAL_ROWS = 0.4
_ROWS_CHECKED_FOR_QUOTING = 200_000
_PAGE_LINES, _LINE_LENGTH = 70, 100  # the most lines on a page of text, and the most characters in a line


def guess_delimiter(sample: str) -> tuple[str, float]:
    """The delimiter that gives most rows the same width, and the share of those rows. Decimal commas are ignored."""
    # In a single column of numbers with decimal commas, under a header, the comma is no delimiter.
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
    return best if scores[best][0] >= _MIN_SHARE_OF_EQUAL_ROWS else ",", scores[best][0]


def csv_rows(file: CsvFile) -> Iterator[list[str]]:
    """Each row, with its cells exactly as they were typed."""
    delimiter = file.delimiters()
    if len(delimiter) > 1:  # the file does not declare its delimiter
        with file.path.open(encoding=file.encoding, newline="") as text:
            delimiter, _ = guess_delimiter(text.read(SAMPLE_LENGTH))
    read = partial(file.rows, delimiter, max_cell_length=limits.FILE_BYTES, keep_spaces=True)
    try:
        deque(islice(read(strict=True), _ROWS_CHECKED_FOR_QUOTING), maxlen=0)
    except MalformedCsv:  # the quoting is invalid, so read quotation marks as text, as in 12" saw
        return read(quoted=False)
    return read()


def copy_as_utf8(file: TextIO, target: Path, last_page: int | None) -> None:
    lines_left = _PAGE_LINES * (last_page or limits.DOCUMENT_PAGES)
    with target.open("w", encoding="utf-8") as copied:
        for line in file:
            copied.write(line[: lines_left * _LINE_LENGTH].lstrip("\ufeff").rstrip("\r\n") + "\n")
            lines_left -= 1 + len(line) // _LINE_LENGTH
            if lines_left < 0:
                if last_page is None:
                    raise ranges.too_long()
                return
