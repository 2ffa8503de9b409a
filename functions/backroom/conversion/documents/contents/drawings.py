"""Extracts the text of pptx and vsdx files, and of the drawings in any Office file."""

from collections.abc import Iterator
from typing import Any

from backroom.conversion.documents.packages import Package, attribute, is_on, name
from backroom.conversion.rules.fidelity import Contents

_DRAWING_PARTS = ("/drawing", "/chart", "/diagramData")


def pptx(package: Package) -> Contents:
    contents, parts = Contents(), package.related(package.main, "/slide")
    for entry in package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId"):
        part = parts[attribute(entry, "id")]
        slide = package.xml(part)
        shown = is_on(slide.get("show", "1"))
        (contents.shown if shown else contents.hidden).extend([*_paragraphs(slide), *drawing_texts(package, part)])
        contents.hidden += _paragraphs(slide, hidden=True)
        contents.has_pictures |= shown and next(slide.iter("{*}pic", "{*}graphicFrame"), None) is not None
    return contents


def drawing_texts(package: Package, part: str, depth: int = 2) -> Iterator[str]:
    """The words in a part's shapes, charts' titles and SmartArt."""
    for inner in package.related(part, *_DRAWING_PARTS).values() if depth else ():
        yield from _paragraphs(package.xml(inner))
        yield from drawing_texts(package, inner, depth - 1)


def _paragraphs(root: Any, *, hidden: bool = False) -> Iterator[str]:
    for paragraph in root.iter("{*}p"):
        shapes = paragraph.iterancestors("{*}sp", "{*}grpSp", "{*}graphicFrame")
        is_hidden = any(is_on(each.get("hidden")) for shape in shapes for each in shape.iterfind("*/{*}cNvPr"))
        if is_hidden == hidden and next(paragraph.iterancestors("{*}Fallback"), None) is None:
            yield "".join(map(_run_text, paragraph))


def _run_text(element: Any) -> str:
    if name(element) == "m":  # an equation's letters are printed one by one, so count each as a word
        return " ".join(["", *"".join(each.text or "" for each in element.iter("{*}t")), ""])
    return str(element.findtext("{*}t", "")) if name(element) == "r" else " "


def vsdx(package: Package) -> Contents:
    contents = Contents()
    for listing in package.related(package.main, "/pages").values():
        for page in map(package.xml, package.related(listing, "/page").values()):
            contents.has_pictures |= page.find(".//{*}Shape") is not None
            for text in page.iter("{*}Text"):
                if not any(each.get("V") == "1" for each in text.getparent().iterfind("{*}Cell[@N='HideText']")):
                    contents.shown.append((text.text or "") + "".join(each.tail or "" for each in text))
    return contents
