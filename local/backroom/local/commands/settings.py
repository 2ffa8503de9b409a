"""`backroom settings`."""

from collections.abc import Iterator
from functools import reduce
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
    """Change settings, such as `conversion.concurrency=5` or `outbound.allow='["127.0.0.1:9000"]'`."""
    patch: dict[str, Any] = {}
    given = pairs(changes, "SECTION.NAME=VALUE")
    for name, value in given.items():
        *parents, field = name.split(".")
        within = reduce(lambda outer, parent: outer.setdefault(parent, {}), parents, patch)
        try:
            within[field] = loads(value)
        except ValueError:
            within[field] = value
    with target.connect() as client:
        now = client.call("PATCH", "/v1/settings", patch)
    _show({section: {field: now[section][field] for field in fields} for section, fields in patch.items()}, json)


def _show(sections: dict[str, dict[str, Any]], json: bool) -> None:
    print_json(sections) if json else print(*_lines(sections), sep="\n")


def _lines(settings: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if value and isinstance(value, dict):
            yield from _lines(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={dumps(value)}"
