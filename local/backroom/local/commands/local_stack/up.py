"""`backroom setup` and `backroom up`."""

import contextlib
import re
import threading
from typing import Annotated

import typer

from backroom.local import programs
from backroom.local.commands.options import Data, Only, Yes, pipelines
from backroom.local.connection import DEFAULT_DATA
from backroom.local.project import Profile
from backroom.local.stack import logs
from backroom.local.stack.names import FILES_BUCKET
from backroom.local.terminal import progress

# A public URL's path must not start with one of these, or we could not tell whether a proxy has stripped it.
_OWN_PATHS = (
    "v1",
    "captcha",
    "recaptcha",
    "turnstile",
    "gotenberg",
    "tika",
    "feeds",
    "links",
    "health",
    "console",
    "docs",
    "openapi.json",
    FILES_BUCKET,
)


def setup(only: Only = None, yes: Yes = False) -> None:
    """Install the programs that are missing, after asking."""
    chosen = pipelines(only)
    programs.ensure(chosen, yes=yes)
    progress.print(f"Everything for {', '.join(chosen)} is installed.")


def _normalise_public_url(url: str | None) -> str | None:
    """Write the URL as browsers send it. Otherwise signed URLs, which cover the host and path, would not match."""
    if url is None:
        return None
    parts = re.fullmatch(
        r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?((?:/[\w~-][\w.~-]*)*)/?", url, re.A | re.I
    )
    if parts is None:
        raise typer.BadParameter("give one such as https://backroom.shop.example or https://shop.example/backroom")
    scheme, host, port, path = parts.groups("")
    if path and path.split("/")[1] in _OWN_PATHS:
        raise typer.BadParameter(f"{path} starts like one of the stack's own paths; choose another")
    default_port = ":443" if scheme.lower() == "https" else ":80"
    return f"{scheme}://{host}".lower() + port.removesuffix(default_port) + path


def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The API's port; 0 takes a free one")] = 8400,
    data: Data = None,
    only: Only = None,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", callback=_normalise_public_url, help="Where a reverse proxy serves this stack"),
    ] = None,
    profile: Annotated[
        Profile, typer.Option(help="small has no Redis, and leaves PostgreSQL alone while nothing is due")
    ] = "standard",
    yes: Yes = False,
) -> None:
    """Run the stack until Ctrl-C, and show its functions' logs."""
    from backroom.local.stack.stack import Stack  # imported late, because it would slow every command

    chosen = pipelines(only)
    programs.ensure(chosen, yes=yes, profile=profile)
    progress.print(f"Starting {', '.join(chosen)}")
    with (
        contextlib.suppress(KeyboardInterrupt),
        Stack(data or DEFAULT_DATA, port, chosen, public_url=public_url, profile=profile) as stack,
    ):
        stack.catch_up()
        stack.publish()
        print(f"ready: {stack.client.url}", flush=True)
        progress.print(f"The admin key is in {stack.folder.client}. Ctrl-C stops the stack.")
        if progress.is_terminal:  # the key must never reach a service's log
            progress.print(f"The console, signed in: {public_url or stack.client.url}/console#key={stack.client.key}")
        threading.Thread(target=logs.follow, args=(stack.folder.log, stack.log_start), daemon=True).start()
        stack.watch()
