"""The files bucket, kept in a folder. Each object is the file at its key's path, and none is held in memory."""

import contextlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

_DRAFTS = ".drafts"
PARTS = "multipart"  # holds a folder for each multipart upload that is under way
_ABANDONED_PARTS_SECONDS = 3600  # four times the longest that a function may run


class Bucket:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Keeps a deletion from removing the empty folder that a write has just made.
        self._folders_lock = threading.Lock()

    def path(self, key: str) -> Path:
        if any(not part or part.startswith(".") for part in key.split("/")):
            raise KeyError(key)
        return self.root / key

    def etag(self, key: str) -> str:
        try:
            return f'"{self.path(key).stat().st_mtime_ns:032x}"'
        except (FileNotFoundError, NotADirectoryError):
            raise KeyError(key) from None

    def keys(self, prefix: str) -> Iterator[str]:
        """The keys below a prefix that ends in "/", or else the one key that equals it.

        Unlike S3, this does not match part of a name. backroom never needs that, and it would be slow in a large
        bucket.
        """
        folder, _, name = prefix.rpartition("/")
        with contextlib.suppress(KeyError):
            if name:
                if self.path(prefix).is_file():
                    yield prefix
                return
            for parent, _, names in os.walk(self.path(folder) if folder else self.root):
                if Path(parent).name != _DRAFTS:
                    yield from (Path(parent, name).relative_to(self.root).as_posix() for name in names)

    @contextlib.contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        """Yields a file that atomically becomes the object if the block succeeds.

        Call `sync` before reporting success.
        """
        target = self.path(key)
        with tempfile.NamedTemporaryFile(dir=self.root / _DRAFTS, delete=False) as draft:
            try:
                yield draft
                draft.flush()
                with self._folders_lock:
                    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    Path(draft.name).replace(target)
            finally:
                Path(draft.name).unlink(missing_ok=True)

    def put(self, key: str, content: bytes) -> None:
        with self.writing(key) as file:
            file.write(content)
        self.sync(key)

    def sync(self, key: str) -> None:
        """fsync the object and each folder above it."""
        with contextlib.suppress(FileNotFoundError):  # it was deleted meanwhile
            for path in (self.path(key), *(self.root / folder for folder in Path(key).parents)):
                sync(path)

    def delete(self, key: str) -> None:
        self.path(key).unlink()
        with self._folders_lock, contextlib.suppress(OSError):  # remove its folders, until one is not empty
            for folder in Path(key).parents[:-2]:
                (self.root / folder).rmdir()

    def delete_folder(self, prefix: str) -> None:
        shutil.rmtree(self.path(prefix), ignore_errors=True)

    def delete_abandoned_parts(self) -> None:
        for upload in self.path(PARTS).glob("*"):
            with contextlib.suppress(FileNotFoundError):
                if upload.stat().st_mtime < time.time() - _ABANDONED_PARTS_SECONDS:
                    self.delete_folder(f"{PARTS}/{upload.name}")

    def prepare(self) -> None:
        """Make the folder, and remove what a crash left half written."""
        self.root.mkdir(mode=0o700, exist_ok=True)
        (self.root / _DRAFTS).mkdir(exist_ok=True)
        for draft in (self.root / _DRAFTS).iterdir():
            draft.unlink()
        self.delete_folder(PARTS)


def sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
