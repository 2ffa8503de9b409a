"""Accepts an odt file's tracked changes. LibreOffice would number the clauses around them wrongly."""

from pathlib import Path
from typing import Any

from lxml import etree

from backroom.conversion.documents.packages import Package, attribute


def prepare(path: Path) -> None:
    with Package(path) as package:
        parts = {"content.xml", "styles.xml"}.intersection(package.namelist())
        changed = {part: package.xml(part) for part in parts if b"changed-region" in package.read(part)}
        if changed:
            package.save_with({part: etree.tostring(_accept(root)) for part, root in changed.items()})


def _accept(root: Any) -> Any:
    """Accept the tracked changes under `root`, and return it.

    An odt file keeps deleted text in a list of changes, with only a mark in the body, so we remove both. A deleted
    table row stays in the body as an empty row, so we remove that too.
    """
    properties = root.iter("{*}table-row-properties")
    tracked = {
        attribute(each.getparent(), "name") for each in properties if attribute(each, "text-changes-only") == "false"
    }
    for row in list(root.iterfind(".//{*}table-row")):
        is_emptied = row.find(".//{*}change") is not None and not "".join(row.itertext()).strip()
        if is_emptied and attribute(row, "style-name") in tracked:
            table = next(row.iterancestors("{*}table"))
            removed = row if len(table.findall(".//{*}table-row")) > 1 else table
            removed.getparent().remove(removed)
    spans = {attribute(each, "change-id") for each in root.iter("{*}change-start")}
    for region in list(root.iter("{*}changed-region")):
        # A few deletions are saved in the body, between a start and an end mark. Keep those for LibreOffice to accept.
        if attribute(region, "id") not in spans or region.find("{*}deletion") is None:
            region.getparent().remove(region)
    kept = {attribute(region, "id") for region in root.iter("{*}changed-region")}
    for mark in list(root.iter("{*}change-start", "{*}change-end")):
        if attribute(mark, "change-id") not in kept:
            mark.tag = mark.tag.rpartition("-")[0]
    etree.strip_elements(root, "{*}change", with_tail=False)
    return root
