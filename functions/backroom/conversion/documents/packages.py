"""Reads and replaces the XML parts of a ZIP-based document, such as docx or odt.

Names are matched without their namespace, because Strict Open XML uses different namespaces.
"""

import functools
import io
import posixpath
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lxml import etree

_PARSER_OPTIONS = {"resolve_entities": False, "huge_tree": True}


class Package(zipfile.ZipFile):
    def xml(self, part: str) -> Any:
        return etree.fromstring(self.read(part), etree.XMLParser(**_PARSER_OPTIONS))

    def stream(self, part: str, *names: str) -> Iterator[Any]:
        """Stream the elements with these names. Each is cleared when the next one is read."""
        with self.open(part) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **_PARSER_OPTIONS):
                yield element
                element.clear()

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        """Maps relationship id to part name, for the parts of these kinds that `part` refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            each.get("Id"): posixpath.normpath(posixpath.join("/", folder, each.get("Target"))).lstrip("/")
            for each in (self.xml(listing) if listing in self.NameToInfo else ())
            if each.get("Type", "").endswith(kinds) and each.get("TargetMode") != "External"
        }

    def save_with(self, parts: Mapping[str, bytes]) -> None:
        """Replace the file by a copy in which these parts have a new content."""
        path = Path(str(self.filename))
        with zipfile.ZipFile(changed := path.with_suffix(".changed"), "w") as copy:
            for part in dict.fromkeys(self.namelist()):
                with copy.open(part, "w") as target, self.open(part) as source:
                    shutil.copyfileobj(io.BytesIO(parts[part]) if part in parts else source, target)
        changed.replace(path)

    @functools.cached_property
    def main(self) -> str:
        return next(iter(self.related("", "/officeDocument", "/document").values()))


def name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, wanted: str, default: str = "") -> str:
    """An attribute by its local name. If two share it, the last wins: a slide has `id`, and then `r:id`."""
    found = [value for key, value in element.items() if key.rpartition("}")[2] == wanted]
    return str(found[-1]) if found else default


def is_on(value: str | None) -> bool:
    return value in ("1", "true", "on")
