"""Runs an engine in a child process. LibreOffice and Chromium have their own. The others share one."""

import functools
import importlib.metadata
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backroom.backbone.engines.supervisor import Supervisor
from backroom.conversion.engines.chromium import client as chromium
from backroom.conversion.engines.libreoffice import client as libreoffice
from backroom.conversion.engines.libreoffice import installation
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.rules.task import Report, Task

_SHARED_PROCESS = Supervisor("the engine", "backroom.conversion.engines.library_process", megabytes=250)


def convert(name: str, task: Task, seconds: float) -> Report:
    """Have the named engine write the task's PDF."""
    if name == "libreoffice":
        shows_file_name = libreoffice.convert(task, seconds)
        return Report(is_reusable=not shows_file_name)
    if name == "chromium":
        return chromium.convert(task, seconds)
    _SHARED_PROCESS.name = name
    _SHARED_PROCESS.ask({"engine": name, "task": vars(task)}, seconds)
    return Report()


@contextmanager
def without_keeping_libraries() -> Iterator[None]:
    """Stop the libraries' process after the block, unless it was running before. With all loaded, it holds 110 MB."""
    was_running = _SHARED_PROCESS.is_running
    try:
        yield
    finally:
        if not was_running:
            _SHARED_PROCESS.stop()


@functools.cache
def version(name: str) -> str:
    """A text that changes when the engine is upgraded, for the cache key."""
    engine = ENGINES[name]
    programs = [shutil.which(each, path=installation.search_path()) for each in engine.programs]
    dates = [str(Path(program).stat().st_mtime) for program in programs if program]
    return " ".join([*map(importlib.metadata.version, engine.packages), *dates])
