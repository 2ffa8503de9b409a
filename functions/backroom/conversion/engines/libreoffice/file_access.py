"""What LibreOffice may open. It runs in its engine process.

Its own settings stop most links, but not all: a paragraph's background is read from any file. Links are opened
through its content broker, so that is left with no scheme but its own, and with files only through this gate.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import unohelper
from com.sun.star.ucb import IllegalIdentifierException, XContentProvider

_INNER = ("expand", "extension", "hier", "image", "pkg", "tdoc", "zip")


class FileAccessFilter(unohelper.Base, XContentProvider):  # type: ignore[misc]
    """It lets the installation's files through. A call to it costs a millisecond, so two folders go round it.

    Those have random names, which no document can know, and so cannot be the start of a path that climbs out.
    """

    def __init__(self, broker: Any, installation: Path, home: Path) -> None:
        self._broker, self._installation = broker, installation
        self._files = broker.queryContentProvider("file:///")
        for entry in broker.queryContentProviders():
            if entry.Scheme.removeprefix("vnd.sun.star.") not in _INNER:
                broker.deregisterContentProvider(entry.ContentProvider, entry.Scheme)
        broker.registerContentProvider(self, "file", True)
        broker.registerContentProvider(self._files, _below(home), True)

    @contextmanager
    def private_folder(self, within: Path) -> Iterator[Path]:
        """A new one, for one document."""
        with tempfile.TemporaryDirectory(dir=within) as name:
            self._broker.registerContentProvider(self._files, _below(Path(name)), True)
            try:
                yield Path(name)
            finally:
                self._broker.deregisterContentProvider(self._files, _below(Path(name)))

    def queryContent(self, identifier: Any) -> Any:
        path = unquote(identifier.getContentIdentifier().removeprefix("file://"))
        # Without following symbolic links: the installation is full of them.
        if not Path(os.path.normpath(path)).is_relative_to(self._installation):
            raise IllegalIdentifierException
        return self._files.queryContent(identifier)

    def compareContentIds(self, one: Any, other: Any) -> int:
        return int(self._files.compareContentIds(one, other))


def _below(folder: Path) -> str:
    return f'"{folder.as_uri()}"([/?#].*)?'
