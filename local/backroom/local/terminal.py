"""Results go to stdout, and progress to stderr. Users' text is never read as markup."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.table import Table

T = TypeVar("T")

out = Console(markup=False, highlight=False, emoji=False)
progress = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


class Failed(Exception):
    """Ends the command with this message and exit code 1."""


def allow_any_text() -> None:
    """A file or a pipe gets UTF-8 whatever the locale. A terminal that lacks a character shows its escape."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout.isatty():
        sys.stdout.reconfigure(errors="backslashreplace")
    else:
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    out.print(table) if out.is_terminal else Console(markup=False, emoji=False, width=10_000).print(table)


def side_by_side(doing: str, work: Callable[[int], T], count: int, at_once: int) -> list[T]:
    """Each number's result, with a progress bar. Unlike an executor's, these threads do not hold up Ctrl-C."""
    with ThreadPool(at_once) as pool:
        ended = pool.imap_unordered(lambda number: (number, work(number)), range(count))
        results = dict(track(ended, doing, count, console=progress, transient=True))
    return [results[number] for number in range(count)]
