"""`backroom invoke`."""

import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from backroom.local import project
from backroom.local.commands.options import Data, read_json
from backroom.local.connection import DEFAULT_DATA, local_stack
from backroom.local.stack import logs
from backroom.local.stack.data.folder import DataFolder
from backroom.local.terminal import Failed, print_json


def invoke(
    function: Annotated[str, typer.Argument(help="Its name in template.yaml, such as Sweeper")],
    event: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, show_default="the function's file in events/")
    ] = None,
    data: Data = None,
) -> None:
    """Run one function on an event, under its own role, and show its log and its answer.

    `${BACKROOM_KEY}` in the event stands for the stack's admin key.
    """
    from backroom.local.stack import template  # imported late, because it would slow every command

    source = template.load()
    names = {name.lower(): name for name in template.functions(source)}
    name = names.get(re.sub(r"[-_]", "", function).lower())
    if name is None:
        raise typer.BadParameter(f"there are {', '.join(names.values())}", param_hint="FUNCTION")
    payload = json.dumps(read_json(event or project.ROOT / "events" / f"{name}.json"))
    pipeline = source["Resources"][name].get("Condition", "").removeprefix("Has").lower()
    log = DataFolder(data or DEFAULT_DATA).log
    with local_stack(data, [pipeline] if pipeline else [], catch_up=False) as stack, log.open("rb") as written:
        cloud = stack.cloud
        if name not in cloud.resources:
            raise Failed(f"{name} is not deployed: this stack runs without {pipeline}")
        written.seek(0, os.SEEK_END)
        try:
            print_json(cloud.invoke(name, json.loads(payload.replace("${BACKROOM_KEY}", stack.key))))
        finally:
            # Show this function's log records, and any plain output, such as a traceback.
            for line in written.read().decode(errors="replace").splitlines():
                if cloud.resources[name] in line or not line.startswith("{"):
                    logs.show(line)
