"""Preparing a document, whatever its type."""

from pathlib import Path

from backroom.conversion.contents.damage import Damaged, parsing
from backroom.conversion.formats import FAMILIES
from backroom.conversion.preparation import doc, docx, ods, odt, pptx, rtf, vsdx, xls

_REWRITERS = {
    "docx": docx.prepare,
    "doc": doc.prepare,
    "rtf": rtf.prepare,
    "xls": xls.prepare,
    "vsdx": vsdx.prepare,
    "ods": ods.prepare,
    "pptx": pptx.prepare,
    "odt": odt.prepare,
}
TYPES = frozenset(_REWRITERS)


def rewrite(path: Path, kind: str) -> list[tuple[str, str]]:
    """In place. Returns warnings."""
    try:
        with parsing(StopIteration):
            unsettled = _REWRITERS[kind](path)
    except Damaged:  # an engine may still read it, and else says that it is damaged
        detail = "it is damaged or very old, so its fields and tracked changes may not be shown as Word shows them"
        return [("unchecked", detail)] * (FAMILIES[kind] == "word")
    detail = 'the field "{}" shows the text that was saved; Word would work it out for each page'
    return [("field_not_updated", detail.format(name)) for name in dict.fromkeys(unsettled or ())]
