"""The engine `oxide`: prints the text and tables of Word, Excel and PowerPoint files on plain pages.

It reads both the binary and the XML formats, and keeps the cells' number formats.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import office_oxide

from backroom.backbone.errors import EngineFailed
from backroom.backbone.models import JsonObject
from backroom.conversion.documents.preparation.sheets import xlsx
from backroom.conversion.engines.libraries import reading_view
from backroom.conversion.rules import merged_cells
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.merged_cells import Cell
from backroom.conversion.rules.task import Task


def convert(task: Task) -> None:
    family = FAMILIES[task.type]
    if family == "sheet":
        _leave_out_hidden_cells(Path(task.source), task.type)
    with office_oxide.Document.open(task.source) as document:
        if family == "word":
            return reading_view.write_pages([document.to_html()], task.target)
        shown = [section for section in document.to_ir()["sections"] if not section.get("hidden")]
    if family == "sheet":
        return reading_view.write_tables([(each.get("title", ""), list(_rows(each))) for each in shown], task.target)
    return reading_view.write_pages(["".join(map(_html, each["elements"])) for each in shown], task.target, wide=True)


def _leave_out_hidden_cells(path: Path, kind: str) -> None:
    """Remove hidden cells from the file: office-oxide prints them, and does not report a cell's position."""
    hiding = [sheet for sheet in reading_view.printable_sheets(path, kind) if sheet.hidden_rows or sheet.hidden_columns]
    if hiding and kind != "xlsx":
        raise EngineFailed("hidden_cells", "oxide would show its hidden rows or columns")
    if hiding:
        xlsx.drop_cells(path, {sheet.part: sheet.hides for sheet in hiding})


def _rows(section: JsonObject) -> Iterator[list[str]]:
    for element in section["elements"]:
        yield from _table(element) if element["type"] == "table" else [[_text(element)]]


def _table(table: JsonObject) -> Iterator[list[str]]:
    return merged_cells.expand(
        [Cell(_text(cell), cell["col_span"], cell["row_span"]) for cell in row["cells"]] for row in table["rows"]
    )


def _html(element: JsonObject) -> str:
    if element["type"] == "table":
        return reading_view.table(list(_table(element)))
    if element["type"] == "text_box":
        return "".join(map(_html, element["content"]))
    return reading_view.block("h1" if element["type"] == "heading" else "p", _text(element))


def _text(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_text, node))
    if not isinstance(node, dict):
        return ""
    if node.get("type") == "text":
        return str(node["text"])
    inner = "".join(_text(node.get(part)) for part in ("content", "items", "nested", "rows", "cells"))
    return re.sub(r"\n*\Z", "\n", inner, count=1)
