"""Finding the stack that a command talks to, or starting one for as long as the command runs."""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
import typer

from backroom.backbone.models import JsonObject
from backroom.local import programs
from backroom.local.client import Client
from backroom.local.project import PIPELINES
from backroom.local.stack.data.folder import DataFolder, FolderInUse, read_json
from backroom.local.terminal import progress

if TYPE_CHECKING:
    from backroom.local.stack.cloud import Cloud

DEFAULT_DATA = platformdirs.user_data_path("backroom")


@dataclass(frozen=True)
class Target:
    """The options that say which stack a command talks to."""

    url: str | None = None
    key: str | None = None
    data: Path | None = None

    @contextmanager
    def connect(self, *pipelines: str) -> Iterator[Client]:
        """Yields a client for the stack.

        If a local stack has to be started, it runs `pipelines`, or all if none is given.
        """
        if self.url and not self.key:
            raise typer.BadParameter("--url needs --key, or BACKROOM_KEY")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise typer.BadParameter("it must start with http:// or https://", param_hint="--url")
        with ExitStack() as cleanup:
            if self.url and self.key:
                client = Client(self.url, self.key)
            else:
                stack = cleanup.enter_context(local_stack(self.data, pipelines))
                client = Client(stack.url, self.key or stack.key)
            yield cleanup.enter_context(closing(client))


@dataclass(frozen=True)
class RunningStack:
    url: str
    key: str  # the admin key
    # The fields of `Cloud`, which say how to reach this stack's AWS emulator.
    cloud_fields: JsonObject

    @property
    def cloud(self) -> "Cloud":
        from backroom.local.stack.cloud import Cloud  # slow to import, and most commands do not need it

        return Cloud(**self.cloud_fields)


@contextmanager
def local_stack(data: Path | None, pipelines: Collection[str], *, catch_up: bool = True) -> Iterator[RunningStack]:
    """The stack that runs on this data folder. If none does, one is started for the length of the block.

    A stack started here stops with this command, so it writes no client.json for other commands to find it by. They
    wait until the folder is free.
    """
    folder = DataFolder(data or DEFAULT_DATA)
    if not folder.is_held():
        programs.ensure(pipelines, yes=False)
        which = "one" if folder.has_data() else "a new, empty one"
        progress.print(f"No stack runs on {folder.path}, so {which} is started for this command.", style="dim")
    with ExitStack() as cleanup:
        with progress.status("Starting the local stack"):
            while not (stack := _find_published(folder) or _try_to_start(folder, pipelines, catch_up, cleanup)):
                time.sleep(0.2)
        yield stack


def _find_published(folder: DataFolder) -> RunningStack | None:
    client = read_json(folder.client)
    if not (client and folder.is_held()):
        return None
    return RunningStack(client["url"], client["key"], read_json(folder.ministack))


def _try_to_start(
    folder: DataFolder, pipelines: Collection[str], catch_up: bool, cleanup: ExitStack
) -> RunningStack | None:
    """Start a stack on the folder. Returns None if another stack holds the folder."""
    from backroom.local.stack.stack import Stack  # slow to import, and not needed when a stack is running

    if folder.is_held():
        return None
    try:
        # A command that names no pipeline, such as `keys`, gets all of them, but their waiting work is not resumed.
        stack = cleanup.enter_context(Stack(folder.path, pipelines=pipelines or PIPELINES))
    except FolderInUse:
        return None
    if pipelines and catch_up:
        stack.catch_up()
    return RunningStack(stack.client.url, stack.client.key, asdict(stack.cloud))
