"""Backup and restore. A backup is one ZIP file: the secrets, a database dump, and the files that the dump refers to."""

import json
import os
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from backroom.backbone.files.store import BACKUP_LOCK
from backroom.local.stack.data import bucket
from backroom.local.stack.data.folder import DataFolder
from backroom.local.stack.services import postgres
from backroom.local.stack.services.postgres import Login
from backroom.local.terminal import Failed

_SECRETS, _DUMP, _FILES = "secrets.json", "database.dump", "files/"
# The captcha stock is left out, or a restore would serve challenges a second time. The stock soon refills.
_WITHOUT_CAPTCHA_STOCK = "--exclude-table-data=captcha_stock"


def write(folder: DataFolder, login: Login, target: Path) -> int:
    """Take a consistent backup while the stack keeps working. Returns the number of files."""
    if target.exists():
        _open(target).close()  # only an older backup may be replaced
    with postgres.connect(login) as database, _atomic_zip(target) as archive:
        database.run("SELECT pg_advisory_lock(:lock)", lock=BACKUP_LOCK)  # pauses the purging of deleted files
        database.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        ((snapshot,),) = database.run("SELECT pg_export_snapshot()")
        archive.writestr(_SECRETS, json.dumps(folder.secrets()))
        options = ["--format=custom", f"--snapshot={snapshot}", _WITHOUT_CAPTCHA_STOCK]
        with (
            _run_postgres_tool(folder, login, "pg_dump", *options, stdout=subprocess.PIPE) as dump,
            archive.open(_DUMP, "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(dump.stdout, member)
        for key, arrived in database.run("SELECT object_key, arrived FROM files"):
            if arrived or folder.bucket.path(key).exists():
                archive.write(folder.bucket.path(key), _FILES + key)
        return sum(name.startswith(_FILES) for name in archive.namelist())


def restore(source: Path, folder: DataFolder) -> int:
    """Restore into a folder that holds no data. Returns the number of files."""
    with _open(source) as archive, ExitStack() as cleanup:
        folder.acquire()
        cleanup.callback(folder.release)
        if folder.has_data():
            raise Failed(f"{folder.path} already holds a stack's data; move it away, or give another --data")
        try:
            return _unpack(archive, folder)
        except BaseException as error:
            for name in ("postgres", "s3"):
                shutil.rmtree(folder.path / name, ignore_errors=True)
            if isinstance(error, zipfile.BadZipFile):
                raise Failed(f"{source} is damaged: {error}") from error
            raise


def _unpack(archive: zipfile.ZipFile, folder: DataFolder) -> int:
    secrets = json.loads(archive.read(_SECRETS))
    server = postgres.Postgres(folder, secrets["database"])
    try:
        server.start()
        server.await_ready()
        options = ("--single-transaction", f"--dbname={server.login['dbname']}")
        with (
            _run_postgres_tool(folder, server.login, "pg_restore", *options, stdin=subprocess.PIPE) as load,
            load.stdin,
        ):
            shutil.copyfileobj(archive.open(_DUMP), load.stdin)
    finally:
        server.stop()
    folder.bucket.prepare()
    names = [name for name in archive.namelist() if name.startswith(_FILES)]
    for name in names:
        with archive.open(name) as member, folder.bucket.writing(name.removeprefix(_FILES)) as file:
            shutil.copyfileobj(member, file)
    os.sync()
    # The secrets come last: a stack cannot start without them, so it never starts on a half-restored folder.
    folder.restore_secrets(secrets)
    return len(names)


def _open(path: Path) -> zipfile.ZipFile:
    if not (zipfile.is_zipfile(path) and zipfile.Path(path, _DUMP).exists()):
        raise Failed(f"{path} is not a backup, or is cut off")
    return zipfile.ZipFile(path)


@contextmanager
def _atomic_zip(target: Path) -> Iterator[zipfile.ZipFile]:
    """Write to a private temporary file, which replaces `target` only once it is complete and synced."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            yield archive
        bucket.sync(draft)
        draft.replace(target)
        bucket.sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _run_postgres_tool(folder: DataFolder, login: Login, program: str, *options: str, **pipe: Any) -> Iterator[Any]:
    environment = {
        "PGHOST": login["host"],
        "PGPORT": str(login["port"]),
        "PGUSER": login["username"],
        "PGPASSWORD": login["password"],
        "PGDATABASE": login["dbname"],
    }
    with subprocess.Popen([postgres.bin_folder_for(folder) / program, *options], env=environment, **pipe) as process:
        yield process
    if process.returncode:
        raise Failed(f"{program} failed; its message is above")
