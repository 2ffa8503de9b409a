"""Finding the stack that a command talks to, or starting one for as long as the command runs."""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import platformdirs
import typer

from backroom.local import programs
from backroom.local.client import Client
from backroom.local.project import PIPELINES
from backroom.local.stack.data.folder import DataFolder, FolderInUse, read_json
from backroom.local.terminal import progress

DEFAULT_DATA = platformdirs.user_data_path("backroom")


@dataclass(frozen=True)
class Target:
    url: str | None = None
    key: str | None = None
    data: Path | None = None

    @contextmanager
    def connect(self, *working: str) -> Iterator[Client]:
        """`working` names the pipelines that the command gives work to."""
        if self.url and not self.key:
            raise typer.BadParameter("--url needs --key, or BACKROOM_KEY")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise typer.BadParameter("it must start with http:// or https://", param_hint="--url")
        with ExitStack() as held:
            found = {"url": self.url} if self.url else held.enter_context(local_stack(self.data, working))
            yield held.enter_context(closing(Client(found["url"], self.key or found["key"])))


@contextmanager
def local_stack(data: Path | None, working: Collection[str], *, catch_up: bool = True) -> Iterator[dict[str, Any]]:
    """The `url`, `key` and `engine` of this folder's stack.

    One that is started here is not published, since it stops with this command: others wait their turn.
    """
    folder = DataFolder(data or DEFAULT_DATA)
    if not folder.is_held():
        programs.ensure(working, yes=False)
        which = "one" if folder.has_data() else "a new, empty one"
        progress.print(f"No stack runs on {folder.path}, so {which} is started for this command.", style="dim")
    with ExitStack() as held:
        with progress.status("Starting the local stack"):
            while not (found := _published(folder) or _start(folder, working, catch_up, held)):
                time.sleep(0.2)
        yield found


def _published(folder: DataFolder) -> dict[str, Any] | None:
    client = read_json(folder.client)
    return client | {"engine": read_json(folder.engine)} if client and folder.is_held() else None


def _start(folder: DataFolder, working: Collection[str], catch_up: bool, held: ExitStack) -> dict[str, Any] | None:
    from backroom.local.stack.stack import (
        Stack,  # a second of imports, which a client of a running stack is spared
    )

    if folder.is_held():
        return None
    try:
        # A command that only operates sees every pipeline, and sets none of them to work.
        stack = held.enter_context(Stack(folder.path, pipelines=working or PIPELINES))
    except FolderInUse:
        return None
    if working and catch_up:
        stack.catch_up()
    return {"url": stack.client.url, "key": stack.client.key, "engine": asdict(stack.cloud)}
