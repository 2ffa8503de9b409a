"""The words of documents that are XML in a ZIP file."""

import email
from collections.abc import Iterator
from typing import Any

import lxml.html

from backroom.conversion.contents.packages import Package, attribute, is_on, name
from backroom.conversion.contents.sheets import open_text
from backroom.conversion.fidelity import Contents

_DRAWN = ("/drawing", "/chart", "/diagramData")


def docx(package: Package) -> Contents:
    body = package.xml(package.main)
    contents = Contents(has_pictures=next(body.iter("{*}drawing", "{*}pict"), None) is not None)
    styles = [package.xml(part) for part in package.related(package.main, "/styles").values()]
    unseen = {attribute(each, "styleId") for root in styles for each in root.iter("{*}style") if _vanishes(each)}
    margins = package.related(package.main, "/header", "/footer")
    # With a title page, or even pages of their own, a short document may never show its usual header.
    usual = [] if body.find(".//{*}titlePg") is not None else body.iter("{*}headerReference", "{*}footerReference")
    parts = {margins.get(attribute(each, "id")) for each in usual if attribute(each, "type") == "default"}
    notes = package.related(package.main, "/footnotes", "/endnotes").values()
    for root in [body, *map(package.xml, filter(None, [*parts, *notes]))]:
        for paragraph in root.iter("{*}p"):
            _add_paragraph(contents, paragraph, unseen)
    contents.shown += drawn(package, package.main)
    contents.shown += [_embedded(package.read(part)) for part in package.related(package.main, "/aFChunk").values()]
    for part in package.related(package.main, "/comments").values():
        contents.hidden += ["".join(each.itertext()) for each in package.xml(part).iter("{*}p")]
    return contents


def _embedded(data: bytes) -> str:
    """A web page that Word takes in on opening. Any other kind reads as words that no result has."""
    pages = [part for part in email.message_from_bytes(data).walk() if part.get_content_type() == "text/html"]
    page = pages[0].get_payload(decode=True) if pages else data
    body = lxml.html.document_fromstring(page, lxml.html.HTMLParser(encoding="utf-8")).body
    return " ".join(body.xpath(".//text()[not(parent::style or parent::script)]"))


def _add_paragraph(contents: Contents, paragraph: Any, unseen: set[str]) -> None:
    if next(paragraph.iterancestors("{*}Fallback"), None) is not None:
        return
    shown, hidden, in_field = "", "", False
    for run in paragraph.iter("{*}r"):
        around = [name(each) for each in run.iterancestors()]
        if next(run.iterancestors("{*}p")) is not paragraph:
            continue
        for mark in run.iterfind("{*}fldChar"):
            in_field = attribute(mark, "fldCharType") != "end"
        text = "".join(
            each.text or "" if name(each) in ("t", "delText") else " " * (name(each) != "rPr") for each in run
        )
        styled = (attribute(each, "val") for each in (*run.iterfind("*/{*}rStyle"), *paragraph.iterfind("*/{*}pStyle")))
        if _vanishes(run) or "del" in around or "moveFrom" in around or not unseen.isdisjoint(styled):
            hidden += text
        elif (in_field or "fldSimple" in around) and text.strip().isdecimal():  # a page's number moves with the layout
            shown += " "
        else:
            shown += text
    contents.shown.append(shown)
    contents.hidden.append(hidden)


def _vanishes(element: Any) -> bool:
    return any(is_on(attribute(each, "val", "1")) for each in element.iterfind("{*}rPr/{*}vanish"))


def pptx(package: Package) -> Contents:
    contents, parts = Contents(), package.related(package.main, "/slide")
    for entry in package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId"):
        part = parts[attribute(entry, "id")]
        slide = package.xml(part)
        shown = is_on(slide.get("show", "1"))
        (contents.shown if shown else contents.hidden).extend([*_paragraphs(slide), *drawn(package, part)])
        contents.hidden += _paragraphs(slide, hidden=True)
        contents.has_pictures |= shown and next(slide.iter("{*}pic", "{*}graphicFrame"), None) is not None
    return contents


def drawn(package: Package, part: str, depth: int = 2) -> Iterator[str]:
    """The words in a part's shapes, charts' titles and SmartArt."""
    for inner in package.related(part, *_DRAWN).values() if depth else ():
        yield from _paragraphs(package.xml(inner))
        yield from drawn(package, inner, depth - 1)


def _paragraphs(root: Any, *, hidden: bool = False) -> Iterator[str]:
    for paragraph in root.iter("{*}p"):
        shapes = paragraph.iterancestors("{*}sp", "{*}grpSp", "{*}graphicFrame")
        unseen = any(is_on(each.get("hidden")) for shape in shapes for each in shape.iterfind("*/{*}cNvPr"))
        if unseen == hidden and next(paragraph.iterancestors("{*}Fallback"), None) is None:
            yield "".join(each.findtext("{*}t", "") if name(each) == "r" else " " for each in paragraph)


def vsdx(package: Package) -> Contents:
    contents = Contents()
    for listing in package.related(package.main, "/pages").values():
        for page in map(package.xml, package.related(listing, "/page").values()):
            contents.has_pictures |= page.find(".//{*}Shape") is not None
            for text in page.iter("{*}Text"):
                if not any(each.get("V") == "1" for each in text.getparent().iterfind("{*}Cell[@N='HideText']")):
                    contents.shown.append((text.text or "") + "".join(each.tail or "" for each in text))
    return contents


def open_document(package: Package) -> Contents:
    body = package.xml("content.xml").find("{*}body")
    aside = ("{*}tracked-changes", "{*}annotation", "{*}notes")
    kept = [each for each in body.iter("{*}p", "{*}h") if next(each.iterancestors(*aside), None) is None]
    return Contents(list(map(open_text, kept)))
