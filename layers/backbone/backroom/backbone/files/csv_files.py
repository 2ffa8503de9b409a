"""Reads a CSV file as spreadsheets and people save it: with any common delimiter, Excel's `sep=` line, or a BOM.

Which delimiter is right depends on the content, so the caller chooses among `delimiters()`.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r"\ufeff?sep=(.)\r?\n?")


class MalformedCsv(Exception):
    """This row cannot be parsed, usually because a quotation mark is left open."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


class Unterminated(list[str]):
    """A last row without a line break. The file may have been cut off there."""


@dataclass(frozen=True)
class CsvFile:
    path: Path
    encoding: str

    def delimiters(self) -> str:
        """The delimiters to try: the one that a first line such as `sep=;` declares, or else all the common ones."""
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            declared = _DECLARATION.fullmatch(file.readline(20))
        return declared[1] if declared else DELIMITERS

    def rows(
        self,
        delimiter: str,
        *,
        max_cell_length: int = 131_072,
        keep_spaces: bool = False,
        strict: bool = False,
        quoted: bool = True,
    ) -> Iterator[list[str]]:
        """Each row, without the `sep=` line. Raises `MalformedCsv`, or `UnicodeError` for text in another encoding.

        `keep_spaces` keeps the spaces after a delimiter. `strict` refuses stray quotation marks, and with
        `quoted=False` they are ordinary characters.
        """
        number, last_line = 0, ""

        def remembered(lines: Iterable[str]) -> Iterator[str]:
            nonlocal last_line
            for line in lines:
                yield (last_line := line.removeprefix("\ufeff"))  # files that were joined have a BOM for each part

        csv.field_size_limit(max_cell_length)
        with self.path.open(encoding=self.encoding, newline="") as file:
            reader = csv.reader(
                remembered(islice(file, int(self.delimiters() != DELIMITERS), None)),
                delimiter=delimiter,
                skipinitialspace=not keep_spaces,
                strict=strict,
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            )
            try:
                for row in reader:
                    number += 1
                    yield row if last_line.endswith(("\n", "\r")) else Unterminated(row)
            except csv.Error as error:
                raise MalformedCsv(number + 1) from error
