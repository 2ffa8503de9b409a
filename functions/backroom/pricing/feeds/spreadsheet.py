"""Writing CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@contextmanager
def writer(path: Path) -> Iterator[Callable[[Iterable[object]], object]]:
    # Without the byte order mark, Excel reads UTF-8 in the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.writer(file)
        yield lambda cells: rows.writerow(map(_as_text, cells))


def _as_text(cell: object) -> object:
    """Put an apostrophe before a cell that starts like a formula, so that a spreadsheet does not run it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell
