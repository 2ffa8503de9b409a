"""`backroom settings`."""

from json import dumps, loads
from typing import Annotated, Any

import typer

from backroom.local.commands.options import Json, group, pairs, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json


@with_target
def list_settings(target: Target, json: Json = False) -> None:
    """Every setting and its value."""
    with target.connect() as client:
        _show(client.get("/v1/settings"), json)


app = group("Read and change the run-time settings.", list_settings)


@app.command("set")
@with_target
def set_(
    target: Target,
    changes: Annotated[
        list[str], typer.Argument(metavar="SECTION.NAME=VALUE...", help="VALUE is JSON or a word; null resets")
    ],
    json: Json = False,
) -> None:
    """Change settings, such as `conversion.concurrency=5`. They take effect at once."""
    patch: dict[str, dict[str, Any]] = {}
    for name, value in pairs(changes, "SECTION.NAME=VALUE").items():
        section, _, field = name.partition(".")
        try:
            patch.setdefault(section, {})[field] = loads(value)
        except ValueError:
            patch.setdefault(section, {})[field] = value
    with target.connect() as client:
        now = client.call("PATCH", "/v1/settings", patch)
    _show({section: {field: now[section][field] for field in fields} for section, fields in patch.items()}, json)


def _show(sections: dict[str, dict[str, Any]], json: bool) -> None:
    lines = [
        f"{section}.{name}={dumps(value)}" for section, fields in sections.items() for name, value in fields.items()
    ]
    print_json(sections) if json else print(*lines, sep="\n")
