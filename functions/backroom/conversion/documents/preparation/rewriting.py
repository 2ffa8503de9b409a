"""Prepares a document, with the module for its type."""

from pathlib import Path

from backroom.conversion.documents.damage import Damaged, parsing
from backroom.conversion.documents.preparation import equations, pptx, vsdx
from backroom.conversion.documents.preparation.sheets import ods, xls
from backroom.conversion.documents.preparation.word import doc, docx, odt, rtf
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.warnings import ConversionWarning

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


def rewrite(path: Path, kind: str, engine: str) -> list[ConversionWarning]:
    """Edit the file in place for this engine. Returns warnings about what may still print wrongly."""
    try:
        with parsing(StopIteration):
            wrong_fields = _REWRITERS[kind](path)
            if engine == "libreoffice" and kind in ("docx", "pptx"):
                equations.quote(path)
    except Damaged:  # go on, since an engine may still read the file. If none can, the job fails then
        detail = "it is damaged or very old, so its fields and tracked changes may not be shown as Word shows them"
        return [ConversionWarning("unchecked", detail)] if FAMILIES[kind] == "word" else []
    detail = 'the field "{}" cannot be worked out as Word does, so its text may be wrong or missing'
    return [ConversionWarning("field_not_updated", detail.format(name)) for name in dict.fromkeys(wrong_fields or ())]
