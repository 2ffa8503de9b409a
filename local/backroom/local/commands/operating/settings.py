"""`backroom settings`."""

from collections.abc import Iterator
from json import dumps, loads
from typing import Annotated

import typer

from backroom.backbone.models import JsonObject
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
    patch = _as_patch(pairs(changes, "SECTION.NAME=VALUE"))
    with target.connect() as client:
        current = client.call("PATCH", "/v1/settings", patch)
    _show({section: {field: current[section][field] for field in fields} for section, fields in patch.items()}, json)


def _as_patch(values: dict[str, str]) -> JsonObject:
    """Turns {"a.b": "1"} into {"a": {"b": 1}}. A value that is not JSON is taken as a string."""
    patch: JsonObject = {}
    for name, value in values.items():
        *parents, field = name.split(".")
        within = patch
        for parent in parents:
            within = within.setdefault(parent, {})
        try:
            within[field] = loads(value)
        except ValueError:
            within[field] = value
    return patch


def _show(sections: dict[str, JsonObject], json: bool) -> None:
    print_json(sections) if json else print(*_lines(sections), sep="\n")


def _lines(settings: JsonObject, prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if value and isinstance(value, dict):
            yield from _lines(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={dumps(value)}"
