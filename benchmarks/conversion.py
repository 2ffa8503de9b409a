"""Conversion beside cold `soffice --convert-to` and unoserver: `python benchmarks/conversion.py [FOLDER]`."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import unoserver
from unoserver.client import UnoClient

import office_files
from backroom.backbone import limits, processes
from backroom.backbone.errors import Failure
from backroom.backbone.logs import logger
from backroom.conversion import production
from backroom.conversion.conversions import Options
from backroom.conversion.engines import installation, libreoffice
from backroom.conversion.intake import documents
from backroom.local.commands.convert import convert_one
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table
from processor import cpu_seconds

ROUNDS, SOAK = 3, 500
Convert = Callable[[Path], object]


def measure(convert: Convert, files: list[Path]) -> tuple[float, float]:
    cpu, wall = cpu_seconds(), time.perf_counter()
    for file in files:
        convert(file)
    return cpu_seconds() - cpu, time.perf_counter() - wall


def ours(file: Path) -> None:
    """All that a worker does between fetching and storing."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(shutil.copyfile(file, Path(folder) / "source"))
        production.produce(documents.examine(source, file.name, None), "libreoffice", Options(), 120, lambda: 400)


def cold(folder: Path) -> Convert:
    command = [str(installation.soffice()), f"-env:UserInstallation={(folder / 'cold').as_uri()}", "--headless"]
    return lambda file: subprocess.run(
        [*command, "--convert-to", "pdf", "--outdir", folder, file], capture_output=True, check=True
    )


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextmanager
def served(folder: Path) -> Iterator[Convert]:
    (folder / "unoserver").symlink_to(Path(unoserver.__file__).parent)
    for metadata in Path(unoserver.__file__).parents[1].glob("unoserver-*-info"):
        (folder / metadata.name).symlink_to(metadata)
    port = free_port()
    command = [str(installation.uno_python()), "-m", "unoserver.server", "--port", port, "--uno-port", free_port()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = processes.start(command, env=os.environ | {"PYTHONPATH": str(folder)}, **quiet)
    try:
        yield lambda file: UnoClient(port=port).convert(inpath=str(file), outpath=str(folder / "served.pdf"))
    finally:
        processes.stop(server)


def convertible(files: list[Path]) -> Iterator[Path]:
    """Without those that need a password, or are no documents."""
    for file in files:
        with suppress(Failure):
            ours(file)
            yield file


def worker_megabytes(stack: Stack) -> float:
    """The largest function instance with its engines. Shared pages count in full."""
    families = [[each, *each.children(recursive=True)] for each in psutil.Process(stack.forks.process.pid).children()]
    return max(sum(process.memory_info().rss for process in family) for family in families) / limits.MB


def main(folder: Path, given: Path | None) -> None:
    files = list(convertible(sorted(p for p in (given or office_files.make(folder)).iterdir() if p.is_file())))
    with served(folder) as peer:
        ways = {"backroom, all of a worker's work": ours, "unoserver": peer, "cold soffice": cold(folder)}
        measure(peer, files)
        measure(ways["cold soffice"], files[:1])
        rounds = [
            {name: measure(way, files) for name, way in ways.items() if turn == 0 or name != "cold soffice"}
            for turn in range(ROUNDS)
        ]
    libreoffice.OFFICE.stop()
    production.FINISHER.stop()
    best = {name: min(each[name] for each in rounds if name in each) for name in ways}
    own = next(iter(best.values()))[0]
    print_table(
        (f"{len(files)} documents", "CPU s", "÷ backroom"),
        [(name, f"{cpu:.1f}", f"{cpu / own:.2f}") for name, (cpu, _) in best.items()],
    )

    with Stack(folder / "data", pipelines=["conversion"]) as stack:
        stack.catch_up()

        def through(file: Path) -> None:
            convert_one(stack.client, file, folder / "through.pdf", cache=False)

        measure(through, files)
        wall, slow = measure(through, files)[1], best["cold soffice"][1]
        print(f"upload to download {wall:.1f} s, cold soffice {slow:.1f} s: {slow / wall:.1f} times as fast")
        held = []
        for file in itertools.islice(itertools.cycle(files), SOAK):
            through(file)
            with suppress(psutil.NoSuchProcess):
                held.append(worker_megabytes(stack))
        peaks = (f"{max(held[start : start + 100]):.0f}" for start in range(0, len(held), 100))
        print(f"a worker with its engines, the peak of each hundred documents: {', '.join(peaks)} MB")


if __name__ == "__main__":
    logger.setLevel("WARNING")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
