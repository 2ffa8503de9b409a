"""Extracts the text of OpenDocument texts and presentations (odt and odp)."""

from collections.abc import Iterator
from typing import Any

from backroom.conversion.documents.packages import Package, attribute, name
from backroom.conversion.rules.fidelity import Contents

_SKIPPED = {"tracked-changes", "annotation", "notes", "covered-table-cell", "title", "desc", "forms", "image", "object"}
# Elements that hold ordinary text inside a paragraph. Text in any other element belongs to a field.
_PLAIN = {"span", "a", "meta", "ruby", "ruby-base", "ruby-text"}
_HIDING = {("display", "none"), ("display", "condition"), ("visibility", "hidden"), ("print-content", "false")}


def read(package: Package) -> Contents:
    root = package.xml("content.xml")
    roots = [root, *([package.xml("styles.xml")] if "styles.xml" in package.NameToInfo else [])]
    styles = [style for each in roots for style in each.iter("{*}style")]
    hiding = {attribute(style, "name") for style in styles if any(map(_hides, style))}
    bases = {attribute(style, "name"): attribute(style, "parent-style-name") for style in styles}
    while derived := {style for style, base in bases.items() if base in hiding} - hiding:
        hiding |= derived
    return Contents(["".join(_texts(root.find("{*}body"), hiding - {""}, in_text=False))])


def _texts(element: Any, hiding: set[str], *, in_text: bool) -> Iterator[str]:
    kind = name(element)
    if kind in _SKIPPED or _hides(element) or attribute(element, "style-name") in hiding:
        return
    if kind == "p" and element.find(".//{*}hidden-paragraph") is not None:
        return
    in_text = kind in ("p", "h") or (in_text and kind in _PLAIN)
    edge = "" if kind in _PLAIN or kind.startswith(("bookmark", "change", "soft-page")) else " "
    yield edge + (element.text or "") * in_text
    for child in element:
        yield from _texts(child, hiding, in_text=in_text)
        yield (child.tail or "") * in_text
    yield edge


def _hides(element: Any) -> bool:
    return any((key.rpartition("}")[2], value) in _HIDING for key, value in element.items())
