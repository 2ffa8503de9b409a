"""Showing the stack's log: as raw JSON lines for a program, and as one short line per record on a terminal."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from rich.text import Text

from backroom.local.terminal import progress

_MAX_BYTES = 50 * 1024 * 1024
_NOT_SHOWN_AS_EXTRAS = {
    "level",
    "location",
    "service",
    "timestamp",
    "function",
    "message",
    "correlation_id",
    "exception",
    "stack_trace",
}
_STYLES = {"WARNING": "yellow", "ERROR": "red"}


def follow(log: Path, start: int) -> None:
    """Show each line as it is written, for as long as the process lives."""
    with log.open("rb") as file:
        file.seek(start)
        pending = b""
        while True:
            *lines, pending = (pending + file.read()).split(b"\n")
            for line in lines:
                with suppress(OSError):  # stderr may be a file on a full disk
                    show(line.decode(errors="replace"))
            if not lines:
                time.sleep(0.1)
                if log.stat().st_size < file.tell():
                    file.seek(0)


def rotate(log: Path) -> None:
    """Copy a large log to `.1` and empty it. That is safe while the children write, because they append."""
    if log.exists() and log.stat().st_size > _MAX_BYTES:
        with suppress(OSError):  # on a full disk, the space is worth more than the old lines
            log.with_suffix(".log.1").write_bytes(log.read_bytes())
        log.write_bytes(b"")


def show(line: str) -> None:
    if not (progress.is_terminal and line.startswith('{"level"')):
        # Unbuffered, since a thread that holds stderr's lock at exit would abort the interpreter.
        os.write(sys.stderr.fileno(), f"{line}\n".encode())
        return
    record = json.loads(line)
    function = record.get("function", "").removeprefix("backroom-")
    progress.print(
        Text.assemble(
            (f"{record['timestamp'][11:19]} {str(record.get('correlation_id'))[:8]} ", "dim"),
            (f"{function if function.startswith('worker') else function.partition('-')[0]:<18} ", "cyan"),
            (f"{record['message']} ", _STYLES.get(record["level"], "")),
            (" ".join(f"{name}={value}" for name, value in record.items() if name not in _NOT_SHOWN_AS_EXTRAS), "dim"),
            f"\n{record['exception']}" if "exception" in record else "",
        )
    )
