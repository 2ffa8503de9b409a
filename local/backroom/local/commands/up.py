"""`backroom setup` and `backroom up`."""

import contextlib
import threading
from typing import Annotated

import typer

from backroom.local import programs
from backroom.local.commands.options import Data, Only, Yes, pipelines
from backroom.local.connection import DEFAULT_DATA
from backroom.local.stack import logs
from backroom.local.terminal import progress


def setup(only: Only = None, yes: Yes = False) -> None:
    """Install the programs that are missing, after asking."""
    chosen = pipelines(only)
    programs.ensure(chosen, yes=yes)
    progress.print(f"Everything for {', '.join(chosen)} is installed.")


def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The API's port; 0 takes a free one")] = 8400,
    data: Data = None,
    only: Only = None,
    yes: Yes = False,
) -> None:
    """Run the stack until Ctrl-C, and show its functions' logs."""
    from backroom.local.stack.stack import Stack  # a second of imports, which other commands are spared

    chosen = pipelines(only)
    programs.ensure(chosen, yes=yes)
    progress.print(f"Starting {', '.join(chosen)}")
    with contextlib.suppress(KeyboardInterrupt), Stack(data or DEFAULT_DATA, port, chosen) as stack:
        stack.catch_up()
        stack.publish()
        print(f"ready: {stack.client.url}", flush=True)
        progress.print(f"The admin key is in {stack.folder.client}. Ctrl-C stops the stack.")
        threading.Thread(target=logs.follow, args=(stack.folder.log, stack.log_start), daemon=True).start()
        stack.watch()
