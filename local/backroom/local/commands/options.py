"""The options that commands share, and the parsing of their values."""

import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from backroom.backbone.models import JsonObject
from backroom.local.connection import Target
from backroom.local.project import PIPELINES
from backroom.local.terminal import Failed

_PANEL = "Which stack"

Data = Annotated[
    Path | None,
    typer.Option(
        envvar="BACKROOM_DATA",
        file_okay=False,
        help="A local stack's folder",
        show_default="your user's data folder",
        rich_help_panel=_PANEL,
    ),
]
Only = Annotated[str | None, typer.Option(metavar="LIST", help=f"Some of {','.join(PIPELINES)}")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Install what is missing without asking")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs")]

_TARGET_OPTIONS = {
    "url": Annotated[
        str | None, typer.Option(envvar="BACKROOM_URL", help="A running stack, here or on AWS", rich_help_panel=_PANEL)
    ],
    "key": Annotated[str | None, typer.Option(envvar="BACKROOM_KEY", help="An API key", rich_help_panel=_PANEL)],
    "data": Data,
}


def with_target(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --url, --key and --data in the place of its first parameter, a `Target`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(Target(*(given.pop(name) for name in _TARGET_OPTIONS)), **given)

    # Typer reads a command's options from its signature.
    own = list(inspect.signature(command).parameters.values())[1:]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _TARGET_OPTIONS.items()
    ]
    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return run


def pipelines(only: str | None) -> list[str]:
    """The pipelines that --only names, or all of them."""
    names = PIPELINES if only is None else [name.strip().lower() for name in only.split(",") if name.strip()]
    if not names or not set(names) <= set(PIPELINES):
        raise typer.BadParameter(f"give some of {','.join(PIPELINES)}", param_hint="--only")
    return [name for name in PIPELINES if name in names]


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """The KEY=VALUE arguments of a repeated option."""
    if wrong := [pair for pair in given or () if "=" not in pair]:
        raise typer.BadParameter(f'"{wrong[0]}" is not KEY=VALUE', param_hint=option)
    return dict(pair.split("=", 1) for pair in given or ())


def read_json(path: Path) -> JsonObject:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise Failed(f"{path} is not JSON: {error}") from error
    if not isinstance(content, dict):
        raise Failed(f"{path} must hold a JSON object")
    return content


def group(help: str, default: Callable[..., None]) -> typer.Typer:
    """Make a command that has subcommands. `default` becomes its subcommand `list`, which runs if none is named."""
    app = typer.Typer(help=help, cls=_DefaultGroup)
    app.command("list")(default)
    return app


class _DefaultGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        has_subcommand = args and (not args[0].startswith("-") or args[0] == "--help")
        return super().parse_args(ctx, args if has_subcommand else ["list", *args])
