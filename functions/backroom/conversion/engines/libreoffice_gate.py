"""What LibreOffice may open. It runs in its engine process.

Its own settings stop most links, but not all: a paragraph's background is read from any file. Links are opened
through its content broker, so that is left with no scheme but its own, and with files only through this gate.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import unohelper
from com.sun.star.ucb import IllegalIdentifierException, XContentProvider

_INNER = ("expand", "extension", "hier", "image", "pkg", "tdoc", "zip")


class Gate(unohelper.Base, XContentProvider):  # type: ignore[misc]
    def __init__(self, broker: Any, *folders: Path) -> None:
        self._always = folders
        self.folder: Path | None = None  # of the document in hand
        self._files = broker.queryContentProvider("file:///")
        for entry in broker.queryContentProviders():
            if entry.Scheme.removeprefix("vnd.sun.star.") not in _INNER:
                broker.deregisterContentProvider(entry.ContentProvider, entry.Scheme)
        broker.registerContentProvider(self, "file", True)

    def queryContent(self, identifier: Any) -> Any:
        url = identifier.getContentIdentifier()
        # Without following links: the installation is full of them.
        path = Path(os.path.normpath(unquote(url.removeprefix("file://"))))
        if not any(folder and path.is_relative_to(folder) for folder in (*self._always, self.folder)):
            raise IllegalIdentifierException
        return self._files.queryContent(identifier)

    def compareContentIds(self, one: Any, other: Any) -> int:
        return int(self._files.compareContentIds(one, other))
