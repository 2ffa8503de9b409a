"""Restricts which files and URLs LibreOffice may open.

Its own settings block most links, but not all: a paragraph's background is read from any file. Every link is opened
through its content broker. So we remove the broker's network schemes, and put this filter in front of `file:`.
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

_INTERNAL_SCHEMES = ("expand", "extension", "hier", "image", "pkg", "tdoc", "zip")


class FileAccessFilter(unohelper.Base, XContentProvider):  # type: ignore[misc]
    """Allows only the installation's files, LibreOffice's home and the current document's private folder.

    The last two bypass the filter, because calls to it are slow. Their names are random, so a document cannot use one
    as the start of a path with `..`.
    """

    def __init__(self, broker: Any, installation: Path, home: Path) -> None:
        self._broker, self._installation = broker, installation
        self._files = broker.queryContentProvider("file:///")
        for entry in broker.queryContentProviders():
            if entry.Scheme.removeprefix("vnd.sun.star.") not in _INTERNAL_SCHEMES:
                broker.deregisterContentProvider(entry.ContentProvider, entry.Scheme)
        broker.registerContentProvider(self, "file", True)
        broker.registerContentProvider(self._files, _url_pattern(home), True)

    @contextmanager
    def private_folder(self, within: Path) -> Iterator[Path]:
        """A temporary folder that LibreOffice may read and write."""
        with tempfile.TemporaryDirectory(dir=within) as name:
            self._broker.registerContentProvider(self._files, _url_pattern(Path(name)), True)
            try:
                yield Path(name)
            finally:
                self._broker.deregisterContentProvider(self._files, _url_pattern(Path(name)))

    def queryContent(self, identifier: Any) -> Any:
        path = unquote(identifier.getContentIdentifier().removeprefix("file://"))
        # Use normpath, not resolve: the installation has many symbolic links, which must not be followed here.
        if not Path(os.path.normpath(path)).is_relative_to(self._installation):
            raise IllegalIdentifierException
        return self._files.queryContent(identifier)

    def compareContentIds(self, one: Any, other: Any) -> int:
        return int(self._files.compareContentIds(one, other))


def _url_pattern(folder: Path) -> str:
    return f'"{folder.as_uri()}"([/?#].*)?'
