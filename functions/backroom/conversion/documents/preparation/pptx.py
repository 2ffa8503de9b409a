"""Rewrites equations that share a slide's shape with other text, which LibreOffice would drop.

Each becomes one line of text, such as (a+b)/2, with real superscripts and subscripts.
"""

import re
import unicodedata
from pathlib import Path
from typing import Any

from lxml import etree

from backroom.conversion.documents.packages import Package, attribute, name
from backroom.conversion.documents.preparation import office_xml

_SLIDE = re.compile(r"ppt/slides/slide\d+\.xml")
_BASELINES = {"sup": 30_000, "sub": -25_000, "lim": -25_000, "deg": 30_000}
Piece = tuple[str, int]  # text and its baseline offset: positive for a superscript, negative for a subscript


def prepare(path: Path) -> None:
    with Package(path) as package:
        slides = [part for part in package.namelist() if _SLIDE.fullmatch(part) and b"oMath" in package.read(part)]
        if slides:
            package.save_with({part: etree.tostring(_with_linear_equations(package.xml(part))) for part in slides})


def _with_linear_equations(slide: Any) -> Any:
    for body in list(slide.iter("{*}txBody")):
        equations = body.findall("{*}p/{*}m")
        has_text = any((each.text or "").strip() for each in body.iterfind("{*}p/{*}r/{*}t"))
        if not (has_text or len(body.findall(".//{*}oMath")) > 1 or name(body.getparent()) == "tc"):
            continue
        for equation in equations:
            namespace = etree.QName(equation.getparent()).namespace
            properties = equation.find(f".//{{{namespace}}}rPr")
            for text, baseline in _pieces(equation, 0):
                run = etree.Element(f"{{{namespace}}}r")
                own = etree.SubElement(
                    run, f"{{{namespace}}}rPr", {} if properties is None else dict(properties.attrib)
                )
                own.extend(each.__copy__() for each in equation.findall(f".//{{{namespace}}}solidFill")[:1])
                own.set("baseline", str(baseline))
                etree.SubElement(run, f"{{{namespace}}}t").text = text
                equation.addprevious(run)
            equation.getparent().remove(equation)
        # Keep only the edited Choice of an AlternateContent element. LibreOffice would use its Fallback, which is at
        # best a picture of the text.
        for choice in list(body.iterancestors("{*}Choice"))[: bool(equations)]:
            office_xml.replace(choice.getparent(), list(choice))
    return slide


def _pieces(element: Any, baseline: int) -> list[Piece]:
    kind = name(element)
    if kind == "t":
        return [(unicodedata.normalize("NFKC", element.text or ""), baseline)]
    if kind.endswith("Pr"):
        return []
    inner = _BASELINES.get(kind, baseline)
    parts = [_pieces(child, inner) for child in element if not name(child).endswith("Pr")]

    def option(key: str, default: str) -> str:
        found = element.find(f"{{*}}{kind}Pr/{{*}}{key}")
        return default if found is None else attribute(found, "val")

    def joined(start: str, between: str, end: str) -> list[Piece]:
        middle = [piece for part in parts for piece in [(between, baseline), *part]][1:]
        return [piece for piece in [(start, baseline), *middle, (end, baseline)] if piece[0]]

    if kind in ("num", "den") or (kind == "e" and name(element.getparent()) in ("rad", "bar", "func")):
        text = "".join(text for part in parts for text, _ in part)
        is_one_term = re.fullmatch(r"\d+|\w|\([^()]*\)", text)
        return joined("", "", "") if is_one_term and name(element.getparent()) != "func" else joined("(", "", ")")
    if kind in _BASELINES and baseline:  # a superscript or subscript inside another
        return joined("^(" if inner > 0 else "_(", "", ")")
    signs = {
        "f": ("(", " ¦ ", ")") if option("type", "") == "noBar" else ("", "/", ""),
        "d": (option("begChr", "("), option("sepChr", "|"), option("endChr", ")")),
        "nary": (option("chr", "∫"), "", ""),
        "rad": ("", "√", "") if len(parts) > 1 else ("√", "", ""),
        "acc": ("", "", option("chr", "\u0302")),
        "bar": ("", "", "\u0305"),
        "mr": ("", ", ", ""),
    }
    is_list = kind in ("eqArr", "oMathPara") or element.find("{*}mr") is not None
    return joined(*signs.get(kind, ("", "; " * is_list, "")))
