"""The types of document. A macro or template form counts as its plain type."""

from typing import Literal

Family = Literal["word", "sheet", "slides", "visio", "pdf"]

_TYPES: dict[Family, str] = {
    "word": "docx doc rtf odt txt wps html",
    "sheet": "xlsx xls xlsb ods csv table excelml",
    "slides": "pptx ppt odp",
    "visio": "vsdx vsd",
    "pdf": "pdf",
}
FAMILIES: dict[str, Family] = {name: family for family, names in _TYPES.items() for name in names.split()}

# Rows of text, in a CSV file or a web page's table. Engines get them as an xlsx file.
TEXT_TABLE_TYPES = ("csv", "table")

_FORMS = "mht mhtml docm dot dotx dotm ott wpt xlsm xlt xltx xltm ots et tsv pptm pot potx potm pps ppsx ppsm otp dps"
# Names decide no type. These only pick the documents out of a folder.
SUFFIXES = {*FAMILIES, *_FORMS.split(), "vsdm", "vst", "vstx", "vstm"} - {"html", "table", "excelml"}
