"""Quotes the text of Office's equations for LibreOffice.

It parses that text as its own formula language, where | means "or", "in" is an operator, and a lone + is an error.
"""

import re
import unicodedata
from pathlib import Path
from typing import Any

from lxml import etree

from backroom.conversion.documents.packages import Package, attribute, is_on, name

_PARTS = re.compile(r"word/\w+\.xml|ppt/slides/slide\d+\.xml")
# Unicode's mathematical italic letters, which PowerPoint uses for an equation's letters.
_ITALICS = re.compile("[\U0001d434-\U0001d467\U0001d6e2-\U0001d71b\u210e]")
_TOKEN = re.compile(
    r"(?P<letter>[A-Za-z\u0391-\u03c9])|(?P<brace>[{}])|[\d.,]+|[^\W\dA-Za-z\u0391-\u03c9_]+|\S|(?<=\w) (?=\w)"
)
_RELATIONS = set("=<>≤≥≠≈≡∈∉⊂⊆→⇒⇔")
_UNQUOTABLE = str.maketrans({'"': "”", "\\": "\u2216"})


def quote(path: Path) -> None:
    with Package(path) as package:
        roots = {part: package.xml(part) for part in _with_equations(package)}
        for root in roots.values():
            for text in root.iterfind(".//{*}oMath//{*}t"):
                text.text = _quoted(text)
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        if roots:
            package.save_with({part: etree.tostring(root, encoding="UTF-8") for part, root in roots.items()})


def has_any(path: Path) -> bool:
    with Package(path) as package:
        return bool(_with_equations(package))


def _with_equations(package: Package) -> list[str]:
    return [part for part in package.namelist() if _PARTS.fullmatch(part) and b"oMath" in package.read(part)]


def _quoted(element: Any) -> str:
    text = _ITALICS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), element.text or "")
    text = text.translate(_UNQUOTABLE)
    properties = {name(each): attribute(each, "val", "1") for each in element.getparent().iterfind("{*}rPr/*")}
    # Marked as normal or literal text, which LibreOffice quotes itself.
    if is_on(properties.get("nor")) or is_on(properties.get("lit")):
        return text
    ancestors = {name(each) for each in element.iterancestors()}
    if "eqArr" in ancestors:
        text = text.replace("&", "")  # in a multi-line equation, & only marks where the lines align
    if text.isalpha() and (properties.get("sty") == "p" or ("fName" in ancestors and "lim" not in ancestors)):
        return f' "{text}" '
    space = "" if ancestors & {"sub", "sup", "lim"} else " "

    def term(token: re.Match[str]) -> str:
        if token["letter"] or token["brace"] or re.fullmatch(r"[0-9]+(\.[0-9]+)?", token[0]):
            return token[0]
        return f'"{space}{token[0]}{space}"' if token[0] in _RELATIONS else f'"{token[0].replace("-", "−")}"'

    terms = " ".join(map(term, _TOKEN.finditer(text)))
    # In a fraction or matrix, LibreOffice left-aligns a term that starts with quoted text. A leading ` (its thin space)
    # prevents that.
    return f" {'`' * (terms.startswith(chr(34)) and bool(ancestors & {'f', 'mr'}))}{terms} "
