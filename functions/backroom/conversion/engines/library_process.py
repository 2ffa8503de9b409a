"""The child process that the engines in libraries/ share. It imports each one when that is first used."""

import importlib
from pathlib import Path
from typing import Any

from backroom.backbone.engines.channel import serve
from backroom.backbone.errors import EngineFailed, Permanent
from backroom.conversion.engines import fonts
from backroom.conversion.rules.task import Task


class LibraryProcess:
    def check(self) -> None:
        pass

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        name = request["engine"]
        try:
            importlib.import_module(f"backroom.conversion.engines.libraries.{name}").convert(Task(**request["task"]))
        except (EngineFailed, Permanent):
            raise
        except BaseException as error:  # a Rust library's panic is a BaseException, not an Exception
            raise EngineFailed("unreadable", f"{name} cannot read it: {str(error)[:200]}") from error
        return {}


if __name__ == "__main__":
    fonts.configure(Path.home())
    serve(LibraryProcess)
