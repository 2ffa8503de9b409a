"""The `backroom` command. It exits 0 when all succeeded, 1 when something failed, and 2 for a wrong call."""

import signal
import sys
from importlib import metadata
from typing import Annotated

import typer

from backroom.local.commands import captcha, compose, convert
from backroom.local.commands.local_stack import backup, demo, invoke, up
from backroom.local.commands.operating import dead_letters, jobs, keys, settings, uploads
from backroom.local.commands.prices.group import app as prices_app
from backroom.local.terminal import Failed, configure_stdout_encoding, progress

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

app = typer.Typer(
    help="The slow work behind a web shop: artwork, documents, captchas and prices. Start with `backroom demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (demo.demo, up.setup, up.up, backup.backup, backup.restore, invoke.invoke):
    app.command(rich_help_panel="The local stack")(command)
for command in (compose.compose, convert.convert):
    app.command(rich_help_panel="Pipelines")(command)
app.add_typer(captcha.app, name="captcha", rich_help_panel="Pipelines")
app.add_typer(prices_app, name="prices", rich_help_panel="Pipelines")
app.add_typer(jobs.app, name="jobs", rich_help_panel="Operating")
app.add_typer(dead_letters.app, name="dead-letters", rich_help_panel="Operating")
app.add_typer(uploads.app, name="uploads", rich_help_panel="Operating")
app.add_typer(keys.app, name="keys", rich_help_panel="Operating")
app.add_typer(settings.app, name="settings", rich_help_panel="Operating")


def _print_version(requested: bool) -> None:
    if requested:
        print(metadata.version("backroom"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version")] = False,
) -> None:
    pass


def main() -> None:
    configure_stdout_encoding()
    for number in _STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, _interrupt)
    try:
        app()
    except Failed as failure:
        progress.print(f"backroom: {failure}", style="red")
        sys.exit(1)
    except OSError as error:
        progress.print(f"backroom: {error.filename or 'a call failed'}: {error.strerror}", style="red")
        sys.exit(1)


def _interrupt(*_: object) -> None:
    """Only the first signal interrupts: a second must not cut the stack's shutdown short."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt
