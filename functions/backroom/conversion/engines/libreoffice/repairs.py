"""Corrections to a text document or a presentation that LibreOffice has opened."""

from __future__ import annotations

import re
from typing import Any

_SOFT_HYPHEN = "\u00ad"  # preparation/word/doc.py "blanks" deleted text, by replacing each letter with this
_LARGEST_EQUATION = 2.5  # the most that an equation is enlarged from LibreOffice's 12 pt


def drop_blanked_rows(document: Any) -> None:
    """Remove the table rows that hold only deleted text. Accepting a doc file's changes would leave them empty."""
    places = {(each.TextTable.Name, each.Cell.CellName[1:]) for each in _find_blanked_paragraphs(document) if each.Cell}
    document.RecordChanges = False
    for name, number in sorted(((name, int(row)) for name, row in places if row.isdecimal()), reverse=True):
        if document.TextTables.hasByName(name):  # a nested table may already be gone, with the row that held it
            table = document.TextTables.getByName(name)
            cells = [table.getCellByName(each) for each in table.CellNames if re.fullmatch(rf"\D{number}", each)]
            if not any(cell.String.replace(_SOFT_HYPHEN, "").strip() for cell in cells):
                table.Rows.removeByIndex(number - 1, 1)


def unnumber_blanked_paragraphs(document: Any) -> None:
    """Take the list numbers off paragraphs whose deletion LibreOffice could not accept."""
    for found in _find_blanked_paragraphs(document):
        found.NumberingStyleName = ""


def _find_blanked_paragraphs(document: Any) -> Any:
    search = document.createSearchDescriptor()
    search.SearchRegularExpression, search.SearchString = True, r"^\u00AD+$"
    return document.findAll(search)


def unstretch_equations(deck: Any) -> None:
    """Give each equation its own proportions back. LibreOffice stretches it over the whole of its text box."""
    for shape in (shape for slide in deck.DrawPages for shape in slide if shape.ShapeType.endswith("OLE2Shape")):
        if shape.Model and shape.Model.supportsService("com.sun.star.formula.FormulaProperties"):
            size, place, own = shape.Size, shape.Position, shape.Model.getVisualAreaSize(1)
            scale = min(size.Width / max(own.Width, 1), size.Height / max(own.Height, 1), _LARGEST_EQUATION)
            place.X += round((size.Width - own.Width * scale) / 2)
            size.Width, size.Height = round(own.Width * scale), round(own.Height * scale)
            shape.Size, shape.Position = size, place
