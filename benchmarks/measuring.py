"""What every benchmark measures with."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from backroom.backbone import limits
from backroom.local.project import PIPELINES
from backroom.local.stack.stack import Stack
from backroom.local.terminal import progress

Work = Callable[[], object]


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float  # milliseconds of CPU
    theirs: float
    megabytes: float | None = None
    cold_start: float | None = None  # seconds
    growth: float | None = None  # the cost of ten times the size, as a multiple


FIGURES: list[tuple[str, str]] = []


def figure(what: str, value: str) -> None:
    """A result that has no place in a `Row`. These are printed as a second table."""
    FIGURES.append((what, value))
    note(f"{what}: {value}")


def note(text: str) -> None:
    progress.print(text)


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def cpu_seconds() -> float:
    """What this process and all that it has started have used so far."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def cpu_milliseconds(*ways: Work, rounds: int, times: int = 1) -> list[float]:
    """Each way's median, counting every process. They take turns, after a round for warming up."""

    def measure(way: Work) -> float:
        before = cpu_seconds()
        for _ in range(times):
            way()
        time.sleep(0.2)  # for what an engine does afterwards
        return (cpu_seconds() - before) * 1000 / times

    measured = [[measure(way) for way in ways] for _ in range(rounds + 1)]
    return [statistics.median(each) for each in zip(*measured[1:], strict=True)]


def import_seconds(module: str) -> float:
    """In a new interpreter, with its bytecode compiled."""
    command = [sys.executable, "-c", f"import os, {module}; os._exit(0)"]  # ending is no part of starting
    environment = os.environ | {f"WITH_{name.upper()}": "true" for name in PIPELINES} | {"PYTHONDONTWRITEBYTECODE": ""}
    return min(seconds(lambda: subprocess.run(command, env=environment, check=True)) for _ in range(3))


@contextmanager
def fresh_stack(*pipelines: str) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), pipelines=pipelines) as stack:
        yield stack


def peak_megabytes(stack: Stack) -> float:
    """Of the largest function instance with its engines, as Linux has kept it. Shared pages count in full."""

    def peak(process: psutil.Process) -> float:
        with suppress(OSError, IndexError):  # it has ended
            return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
        return 0

    instances = psutil.Process(stack.fork_server.process.pid).children()
    return max(sum(map(peak, [each, *each.children(recursive=True)])) for each in instances) / limits.MB
