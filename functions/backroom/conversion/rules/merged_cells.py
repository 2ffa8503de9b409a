"""Turns a table with merged cells, as HTML describes one, into a plain grid."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


def expand(rows: Iterable[Iterable[Cell]]) -> Iterator[list[str]]:
    """A merged cell's text goes in its first place. The other places that it covers are empty."""
    covered_until: dict[int, int] = {}  # for each column, the last row that a cell from above covers
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell in row:
            while covered_until.get(len(texts), -1) >= number:
                texts.append("")
            for text in [cell.text, *[""] * (cell.columns - 1)]:
                covered_until[len(texts)] = number + cell.rows - 1
                texts.append(text)
        yield texts
