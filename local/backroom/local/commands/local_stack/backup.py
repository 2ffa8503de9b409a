"""`backroom backup` and `backroom restore`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from backroom.local import programs
from backroom.local.commands.options import Data
from backroom.local.connection import DEFAULT_DATA, local_stack
from backroom.local.stack.data.folder import DataFolder
from backroom.local.terminal import Failed, progress


def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="Such as backup.zip")], data: Data = None) -> None:
    """Write the database, the files and the secrets to one file. The stack may be running."""
    from backroom.local.stack import backups  # imported late, because it would slow every command

    folder = DataFolder(data or DEFAULT_DATA)
    if not folder.has_data():
        raise Failed(f"{folder.path} holds no stack's data; give its --data")
    with local_stack(data, []) as stack:
        secret = stack.cloud.client("secretsmanager").get_secret_value(SecretId="database")
        count = backups.write(folder, json.loads(secret["SecretString"]), file)
    progress.print(f"Saved the database and {count} files. It holds the admin key, so keep it private.")
    print(file)


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], data: Data = None) -> None:
    """Make a new data folder from a backup."""
    from backroom.local.stack import backups

    programs.ensure([], yes=False)
    folder = DataFolder(data or DEFAULT_DATA)
    count = backups.restore(file, folder)
    progress.print(f"Restored the database and {count} files. Start it with: backroom up --data {folder.path}")
