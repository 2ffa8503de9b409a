"""Conversion beside unoserver and cold `soffice`, on the folder that `DOCUMENTS` names or on made-up files."""

import math
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import unoserver
from unoserver.client import UnoClient

import office_files
from backroom.backbone.engines import processes
from backroom.backbone.errors import Failure
from backroom.conversion.documents.intake import detection
from backroom.conversion.engines.libreoffice import client, installation
from backroom.conversion.jobs import stages
from backroom.conversion.jobs.models import Options
from backroom.conversion.output.messages import Part
from backroom.local.commands.convert import convert_one
from measuring import Row, Work, cpu_milliseconds, figure, fresh_stack, import_seconds, peak_megabytes, seconds

SOAK = 400  # documents through the stack: enough for two restarts of LibreOffice
Convert = Callable[[Path], object]


def each_of(files: list[Path], convert: Convert) -> Work:
    return lambda: [convert(file) for file in files]


def ours(file: Path) -> None:
    """All that a worker does between fetching and storing."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(shutil.copyfile(file, Path(folder) / "source"))
        printed = stages.run(detection.examine(source, file.name, None), "libreoffice", Options(), 120, lambda: 400)
        count = printed.description.pages
        part = Part(path=printed.path, page_count=count, page_numbers=list(range(1, count + 1)))
        stages.write([part], Options(), None, lambda: 400)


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


def through_the_stack(folder: Path, files: list[Path], cold_seconds: float) -> tuple[float, float]:
    """Returns a worker's memory and its cold start. `cold_seconds` is what cold soffice takes for all the files."""
    with fresh_stack("conversion") as stack:

        def through(file: Path) -> None:
            convert_one(stack.client, file, folder / "through.pdf", cache=False)

        first = import_seconds("backroom.conversion.handlers.converter") + seconds(partial(through, files[0]))
        passes, held = [], []
        for _ in range(math.ceil(SOAK / len(files))):
            passes.append(seconds(each_of(files, through)))
            held.append(peak_megabytes(stack))
    for what, average in (("the median pass", statistics.median), ("with LibreOffice's restarts", statistics.mean)):
        taken = average(passes)
        value = f"{taken / len(files) * 1000:.0f} ms, {cold_seconds / taken:.1f} times as fast as cold soffice"
        figure(f"a document from upload to download, {what}", value)
    soaked = f"{held[0]:.0f} MB after {len(files)} documents, at most {max(held):.0f} MB in {len(passes) * len(files)}"
    figure("a converter's memory", soaked)
    return max(held), first


def rows(folder: Path) -> list[Row]:
    given = Path(os.environ["DOCUMENTS"]).resolve() if os.environ.get("DOCUMENTS") else office_files.make(folder)
    files = list(convertible(sorted(path for path in given.iterdir() if path.is_file())))
    with served(folder) as peer:
        own, warm = cpu_milliseconds(each_of(files, ours), each_of(files, peer), rounds=5)
    short, long = cpu_milliseconds(*(partial(ours, office_files.letter(folder, n)) for n in (30, 300)), rounds=3)
    client.OFFICE.stop()
    stages.OUTPUT_PROCESS.stop()
    cold_passes: list[float] = []  # the first one sets up the profile
    (slow,) = cpu_milliseconds(lambda: cold_passes.append(seconds(each_of(files, cold(folder)))), rounds=1)
    own, warm, slow = (total / len(files) for total in (own, warm, slow))
    megabytes, first = through_the_stack(folder, files, cold_passes[-1])
    return [
        Row("a document to PDF", "unoserver", own, warm, megabytes, first, long / short),
        Row("  the same", "cold soffice", own, slow),
    ]
