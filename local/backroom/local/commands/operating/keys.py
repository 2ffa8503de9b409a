"""`backroom keys`."""

from typing import Annotated

import typer

from backroom.local.commands.options import Json, group, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table


@with_target
def list_keys(target: Target, json: Json = False) -> None:
    """The keys that have not been revoked."""
    with target.connect() as client:
        keys = list(client.items("/v1/keys"))
    rows = ((key["id"], key["name"], ",".join(key["scopes"])) for key in keys)
    print_json(keys) if json else print_table(("id", "name", "scopes"), rows)


app = group("List, make and revoke API keys.", list_keys)


@app.command()
@with_target
def create(
    target: Target,
    name: str,
    scope: Annotated[list[str], typer.Option(help="A pipeline's name, pricing:read or admin. Repeat it for more")],
    origin: Annotated[list[str] | None, typer.Option(help="A page that may use a key of composition:preview")] = None,
    json: Json = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    with target.connect() as client:
        created = client.post("/v1/keys", {"name": name, "scopes": ",".join(scope).split(","), "origins": origin or []})
    print_json(created) if json else print(created["key"])


@app.command()
@with_target
def revoke(target: Target, key_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Stop a key from working, at once."""
    with target.connect() as client:
        client.call("DELETE", f"/v1/keys/{key_id}")
