"""Accepts a docx file's tracked changes. LibreOffice would still number deleted clauses, and keep deleted rows."""

from typing import Any

from backroom.conversion.documents.packages import attribute, name
from backroom.conversion.documents.preparation import office_xml

_EARLIER_FORMATS = "rPrChange pPrChange sectPrChange tblPrChange tblPrExChange tblGridChange trPrChange tcPrChange"
_CHANGE_MARKERS = "numberingChange cellIns moveFromRangeStart moveFromRangeEnd moveToRangeStart moveToRangeEnd"


def accept(root: Any) -> None:
    for element in _all(root, f"{_EARLIER_FORMATS} {_CHANGE_MARKERS}"):
        office_xml.remove(element)
    joined = []
    for element in _all(root, "del moveFrom cellDel"):
        parent = element.getparent()
        if name(parent) in ("trPr", "tcPr"):
            office_xml.remove(parent.getparent())
        elif name(parent) == "rPr" and name(parent.getparent()) == "pPr":
            joined.append(parent.getparent().getparent())
        elif name(parent) == "ctrlPr":  # a whole fraction, root or other part of an equation was deleted
            office_xml.remove(parent.getparent().getparent())
        office_xml.remove(element)
    for element in _all(root, "ins moveTo"):
        office_xml.replace(element, list(element))
    for container, needed in (("tr", "tc"), ("tbl", "tr")):
        for element in _all(root, container):
            if element.find(f".//{{*}}{needed}") is None:
                office_xml.remove(element)
    for paragraph in dict.fromkeys(joined):
        office_xml.remove_paragraph_mark(paragraph)


def drop_unused_notes(body: Any, notes: Any, kind: str) -> None:
    """Remove the notes that the body no longer refers to. `kind` is "footnote" or "endnote".

    The other notes are renumbered in order and without gaps, because LibreOffice finds a note by its position.
    """
    known = {attribute(note, "id"): note for note in notes if attribute(note, "type", "normal") == "normal"}
    references = _all(body, f"{kind}Reference")
    used = [each for each in dict.fromkeys(attribute(reference, "id") for reference in references) if each in known]
    if used == list(known):
        return
    for note in known.values():
        notes.remove(note)
    first = max((int(attribute(separator, "id")) for separator in notes), default=0) + 1
    numbers = {old: str(number) for number, old in enumerate(used, first)}
    notes.extend(known[old] for old in used)
    for element in (*references, *(known[old] for old in used)):
        element.set(office_xml.tag(element, "id"), numbers.get(attribute(element, "id"), attribute(element, "id")))


def _all(root: Any, names: str) -> list[Any]:
    return list(root.iter(*(f"{{*}}{each}" for each in names.split())))
