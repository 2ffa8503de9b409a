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
# Such as "iii" or "A-1", which LibreOffice would give as a plain number. A lone x is a placeholder.
_STYLED_PAGE = re.compile(r"(?i)\s*(?!x\s*$)([ivxl]+|\w+[-.:–]\d+)\s*")


@dataclass
class Field:
    code: str = ""  # such as `REF total \h`
    result: str | None = None  # None when none was saved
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
        """Whether, in a header, Word shows a different value on each page. LibreOffice repeats the saved one."""
        if self.name == "STYLEREF":  # of a level of headings, and not of the title
            return bool(re.search(r"\d", self.code))
        return self.name in ("IF", "=") and bool(re.search(r"\b(PAGE|NUMPAGES)\b", self.code))

    @property
    def is_unsupported(self) -> bool:
        """Whether LibreOffice would leave it out or drop its format, with no saved result to show instead."""
        if self.name == "EQ":  # it draws phonetic guides and two lines in one
            return not re.search(r"\\s\\up", self.code)
        if self.name in ("PAGE", "NUMPAGES"):
            return bool(re.search(r'(?i)\\#\s*"?00|\\\*\s*(\w+Text|Ordinal|Hex|ArabicDash)', self.code))
        return self.name == "LISTNUM" and not self.result

    def is_recalculated(self, bookmarks: Container[str]) -> bool:
        """`bookmarks` are the document's, in lower case."""
        if self.result is None:
            return self.name != "MERGEFIELD"  # LibreOffice would hide its whole paragraph
        if self.name in _FROM_THE_LAYOUT | _RENDERED_BY_ENGINE:
            return True
        if self.locked:
            return False
        if self.name in ("DATE", "TIME"):
            return True
        if self.name == "PAGEREF":  # with \p it says "above" or "on page 3", in Word's language
            return self.bookmark in bookmarks and "\\p" not in self.code and not _STYLED_PAGE.fullmatch(self.result)
        if self.name in ("TOC", "INDEX"):
            # Libraries save one line that asks for an update. Word's own entries have page numbers or are many.
            is_placeholder = not re.search(r"\d|\S\s*\n\s*\S", self.result.replace("F9", ""))
            return self.dirty or is_placeholder
        is_stale = self.dirty or not self.result.strip()
        return is_stale and (self.name in _COUNTERS or (self.name in _REFERENCES and self.bookmark in bookmarks))
