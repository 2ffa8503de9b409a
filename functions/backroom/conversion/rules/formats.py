"""The document types, and their families. A macro or template variant, such as docm, counts as its base type."""

from typing import Literal

Family = Literal["word", "sheet", "slides", "visio", "pdf"]

_TYPES_BY_FAMILY: dict[Family, str] = {
    "word": "docx doc rtf odt txt wps html",
    "sheet": "xlsx xls xlsb ods csv table excelml",
    "slides": "pptx ppt odp",
    "visio": "vsdx vsd",
    "pdf": "pdf",
}
FAMILIES: dict[str, Family] = {name: family for family, names in _TYPES_BY_FAMILY.items() for name in names.split()}

# A CSV file, and an HTML table that was saved as Excel. Engines get these as an xlsx file.
TEXT_TABLE_TYPES = ("csv", "table")

_VARIANT_SUFFIXES = (
    "mht mhtml docm dot dotx dotm ott wpt xlsm xlt xltx xltm ots et tsv pptm pot potx potm pps ppsx ppsm otp dps"
)
# A file's content decides its type. These suffixes only select the documents in a folder.
SUFFIXES = {*FAMILIES, *_VARIANT_SUFFIXES.split(), "vsdm", "vst", "vstx", "vstm"} - {"html", "table", "excelml"}
