"""Detects CSV rows whose cells do not line up with the header: a stray delimiter or quote, or a cut-off file."""

import re

from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.files.csv_files import Unterminated
from backroom.pricing.feeds.parsing.headers.columns import AMOUNTS
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.tables import Cell


def fault(header: Header, number: int, cells: list[Cell]) -> str | None:
    delimiter, width, texts = header.table.delimiter or "", len(header.names), list(map(str, cells))
    has_line_break = "\n" in "".join(texts).replace("\r", "\n")
    if len(texts) == width and not has_line_break:
        return None
    amounts = [place for field, place in header.fields.items() if field in AMOUNTS or field == "percent"]
    if has_line_break:
        inner = (line.split(delimiter) for text in texts for line in text.splitlines()[1:])
        # An open quote has swallowed later rows. Refuse the file, since skipping this row would silently lose them.
        if any(len(line) == width and all(re.search(r"^\W*[\d.,]*\W*$", line[n]) for n in amounts) for line in inner):
            problem = "opens a quotation mark that takes in the rows after it"
            errors = [FieldError(f"rows[{number}]", "invalid_value", problem)]
            raise Permanent("invalid_rows", f"row {number} {problem}", errors=errors)
    if len(texts) > width:
        # An extra empty cell is harmless, unless an unquoted 1,299.00 was split and its second half became the title.
        pairs = (",".join(texts[n : n + 2]) for n in amounts if n + 1 == header.fields.get("title"))
        split = delimiter == "," and any(re.fullmatch(r"\W*\d+,(\d{1,2}|\d{3}(\.\d+)?)", pair) for pair in pairs)
        if split or "".join(texts[width:]).strip():
            return f"has more cells than the header; put a value that holds “{delimiter}” in quotes"
    if isinstance(cells, Unterminated) and len(texts) < width and any(header.names[len(texts) :]):
        return "stops short, as if the file were cut off; if it is whole, end it with a line break"
    return None
