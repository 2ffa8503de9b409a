"""`backroom uploads`."""

from itertools import islice
from typing import Annotated

import typer

from backroom.local.commands.options import Json, group, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table

_KEY_HELP = "A key's id, from `backroom keys`"


@with_target
def list_uploads(
    target: Target,
    sent_by: Annotated[str | None, typer.Option(metavar="ID", help=_KEY_HELP)] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    json: Json = False,
) -> None:
    """The newest uploads."""
    with target.connect() as client:
        uploads = list(islice(client.items("/v1/uploads", key_id=sent_by), limit))
    rows = (
        (each["id"], each["name"], each["size"], each["key_id"], "yes" if each["in_use"] else "no") for each in uploads
    )
    print_json(uploads) if json else print_table(("file", "name", "bytes", "sent by", "in use"), rows)


app = group("List and delete uploaded files.", list_uploads)


@app.command()
@with_target
def delete(target: Target, file_id: Annotated[str, typer.Argument(metavar="FILE")]) -> None:
    """Delete one upload, unless a template or an unfinished job needs it."""
    with target.connect() as client:
        client.call("DELETE", f"/v1/files/{file_id}")


@app.command()
@with_target
def prune(target: Target, key_id: Annotated[str, typer.Argument(metavar="ID", help=_KEY_HELP)]) -> None:
    """Delete all of a key's uploads that no job, template or link uses."""
    with target.connect() as client:
        deleted = client.call("DELETE", "/v1/uploads", params={"key_id": key_id})["deleted"]
    print(f"deleted: {deleted}")
