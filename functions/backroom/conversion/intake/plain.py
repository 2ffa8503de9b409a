"""Files of text: prose, CSV, and the web pages and XML that web systems call Word and Excel files."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

from backroom.backbone import limits, texts
from backroom.conversion import ranges
from backroom.conversion.intake.containers import unsupported

_SAMPLE = 1 << 16
_ERROR = r"\s*(error|[45]\d\d\b|.{0,40}(not found|access denied|forbidden|unauthori[sz]ed|bad gateway|unavailable))"
_PAGE_LINES, _LINE = 70, 100  # the most that a page of text holds


def identify(path: Path, name: str, encoding: str | None) -> tuple[str, str]:
    """The type and the encoding. Only where the content leaves it open does the name have a say."""
    encoding = encoding or texts.encoding_of(path, texts.WINDOWS)
    if encoding is None:
        raise unsupported()
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        text = file.read(_SAMPLE).lstrip("\ufeff")
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text)) > len(text) // 100:
        raise unsupported()
    suffix, start = PurePosixPath(name).suffix.lower(), text.lstrip().lower()
    named_text = suffix in (".txt", ".csv", ".tsv")
    if re.match(r"<(\?xml|!doctype|html|head|meta|body|table)", start) or (
        not named_text and re.match(r"(?s)<[!\w].*</", start)
    ):
        return _markup_type(start, suffix), encoding
    if suffix == ".txt":
        return "txt", encoding
    if re.match(r'\{\s*"|\[\s*\{|mime-version:|%!ps', start) or (
        len(start) < 200 and re.fullmatch(_ERROR + r"[^,;\t\n]*\s*", start)
    ):
        raise unsupported("a server's reply or a program's data, not a document")
    is_table = suffix in (".csv", ".tsv", ".xls", ".xlsx") or _delimiter(text)[1] == 1
    return "csv" if is_table else "txt", encoding


def _markup_type(start: str, suffix: str) -> str:
    if re.search(r"<(\w+:)?workbook\b[^>]*office:spreadsheet", start) and "<html" not in start:
        return "excelml"
    if not re.search("<(title|h1)>" + _ERROR, start) and "<w:worddocument" not in start:
        if (
            "office:word" in start
            or "word.document" in start
            or (suffix == ".doc" and "<p" in start and "<form" not in start)
        ):
            return "html"
        if "<table" in start or "office:excel" in start:
            return "html" if suffix in (".doc", ".docx") else "table"
    raise unsupported("a web page or XML, perhaps a server's error, not a document")


def _delimiter(sample: str) -> tuple[str, float]:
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
    sample = file.read(_SAMPLE)
    told = re.match(r"\ufeff?sep=(.)\r?\n", sample)  # Excel's way to name it
    start, delimiter = (told.end(), told[1]) if told else (int(sample.startswith("\ufeff")), _delimiter(sample)[0])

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
