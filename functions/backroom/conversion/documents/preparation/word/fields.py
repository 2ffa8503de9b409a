"""Which of Word's fields the engine recalculates, and which keep the result that Word saved.

Left alone, LibreOffice recalculates every field that it knows, without Word's data and by its own rules.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

_FROM_THE_LAYOUT = {"PAGE", "NUMPAGES", "SECTIONPAGES"}
_RENDERED_BY_ENGINE = {"HYPERLINK", "EQ", "SYMBOL", "EMBED", "SHAPE", "CONTROL", "FORMCHECKBOX", "FORMDROPDOWN"}
_COUNTERS = {"SEQ", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM"}
_REFERENCES = {"REF", "NOTEREF"}
# Matches a page number such as "iii" or "A-1", which LibreOffice would recalculate as a plain number. A lone "x" does
# not match, because it is a placeholder and not the Roman 10.
_STYLED_PAGE = re.compile(r"(?i)\s*(?!x\s*$)([ivxl]+|\w+[-.:–]\d+)\s*")


@dataclass
class Field:
    code: str = ""  # such as `REF total \h`
    result: str | None = None  # the text that Word last showed for the field, or None if the file has none
    locked: bool = False
    dirty: bool = False  # marked to be updated on opening

    @property
    def name(self) -> str:
        found = re.match(r"\s*(=|\w*)", self.code)
        return found[1].upper() if found else ""

    @property
    def bookmark(self) -> str:
        """The bookmark that a reference points to, in lower case."""
        return [*self.code.split(), "", ""][1].strip('"').casefold()

    @property
    def differs_by_page(self) -> bool:
        """Whether Word would give this field another value on each page, if it stood in a header or footer.

        We print its one saved result on every page, so callers warn about such a field.
        """
        if self.name == "STYLEREF":  # a style name with a digit, such as "Heading 1", changes by page; "Title" does not
            return bool(re.search(r"\d", self.code))
        return self.name in ("IF", "=") and bool(re.search(r"\b(PAGE|NUMPAGES)\b", self.code))

    @property
    def is_unsupported(self) -> bool:
        """Whether LibreOffice would omit the field or ignore its format, with no saved result to print instead."""
        if self.name == "EQ":  # of the EQ fields, LibreOffice draws only phonetic guides and "two lines in one"
            return not re.search(r"\\s\\up", self.code)
        if self.name in ("PAGE", "NUMPAGES"):
            return bool(re.search(r'(?i)\\#\s*"?00|\\\*\s*(\w+Text|Ordinal|Hex|ArabicDash)', self.code))
        return self.name == "LISTNUM" and not self.result

    def is_recalculated(self, bookmarks: Container[str]) -> bool:
        """Whether the engine should recalculate the field. If not, its saved result is printed.

        `bookmarks` are the names of the document's bookmarks, in lower case.
        """
        if self.result is None:
            return self.name != "MERGEFIELD"  # LibreOffice would hide the whole paragraph of an empty merge field
        if self.name in _FROM_THE_LAYOUT | _RENDERED_BY_ENGINE:
            return True
        if self.locked:
            return False
        if self.name in ("DATE", "TIME"):
            return True
        if self.name == "PAGEREF":  # with \p, Word writes "above" or "on page 3" in its own language
            return self.bookmark in bookmarks and "\\p" not in self.code and not _STYLED_PAGE.fullmatch(self.result)
        if self.name in ("TOC", "INDEX"):
            # Libraries save a one-line placeholder, such as "Press F9 to update". A real table has page numbers or
            # several lines.
            is_placeholder = not re.search(r"\d|\S\s*\n\s*\S", self.result.replace("F9", ""))
            return self.dirty or is_placeholder
        is_stale = self.dirty or not self.result.strip()
        return is_stale and (self.name in _COUNTERS or (self.name in _REFERENCES and self.bookmark in bookmarks))
