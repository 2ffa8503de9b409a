"""Files of text: prose, CSV, and the web pages and XML that web systems call Word and Excel files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TextIO

from backroom.backbone import limits, texts
from backroom.conversion import ranges
from backroom.conversion.intake.containers import unsupported

# What Excel and Notepad write on each language's Windows.
_LEGACY = ("gb18030", "big5hkscs", "cp932", "cp949", "cp874", *(f"cp{page}" for page in range(1250, 1257)))
_SAMPLE = 1 << 16
_ERROR = r"\s*(error|[45]\d\d\b|.{0,40}(not found|access denied|forbidden|unauthori[sz]ed|bad gateway|unavailable))"
_PAGE_LINES, _LINE = 70, 100  # the most that a page of text holds


def identify(path: Path, name: str, encoding: str | None) -> tuple[str, str]:
    """The type and the encoding. Only where the content leaves it open does the name have a say."""
    encoding = encoding or texts.encoding_of(path, _LEGACY)
    if encoding is None:
        raise unsupported()
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        text = file.read(_SAMPLE).lstrip("\ufeff")
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text)) > len(text) // 100:
        raise unsupported()
    suffix, start = PurePosixPath(name).suffix.lower(), text.lstrip().lower()
    if re.match(r"<(\?xml|!|[\w:]+(\s[^<>]*)?/?>)", start) and (start.startswith(("<?", "<!")) or "</" in start):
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
    if "<w:worddocument" in start:
        return "wordml"
    if re.search(r"<(\w+:)?workbook\b[^>]*office:spreadsheet", start) and "<html" not in start:
        return "excelml"
    if not re.search("<title>" + _ERROR, start):
        if "office:word" in start or "word.document" in start:
            return "html"
        if "<table" in start or "office:excel" in start:
            return "html" if suffix in (".doc", ".docx") else "table"
    raise unsupported("a web page or XML, perhaps a server's error, not a document")


def _delimiter(sample: str) -> tuple[str, float]:
    """The one that gives most rows the same width, and the share of them. The comma is last: it is in numbers too."""
    if re.fullmatch(r"[^,;\t|\n]*\n(\s*-?\d+,\d+\s*$)+", sample[: sample.rfind("\n")].rstrip(), re.MULTILINE):
        return ";", 0
    shares = {}
    for delimiter in "\t;|,":
        found = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), 200)
        widths = Counter(len(row) for row in found if row)
        shares[delimiter] = max((n for width, n in widths.items() if width > 1), default=0) / max(2, widths.total())
    return max(shares.items(), key=lambda each: each[1])


def rows(file: TextIO) -> Iterator[list[str]]:
    csv.field_size_limit(limits.FILE_BYTES)
    sample = file.read(_SAMPLE)
    file.seek(0)
    file.read(sample.startswith("\ufeff"))
    told = re.match(r"\ufeff?sep=(.)\r?\n", sample)  # Excel's way to name it
    if told:
        file.readline()
    return csv.reader(file, delimiter=told[1] if told else _delimiter(sample)[0])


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
