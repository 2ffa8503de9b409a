"""Extracts a docx file's text. preparation/word/docx.py has already accepted its changes and resolved its fields."""

import email
import io
from collections.abc import Iterator
from typing import Any

import lxml.html

from backroom.conversion.documents.contents import drawings
from backroom.conversion.documents.packages import Package, attribute, is_on, name
from backroom.conversion.rules.fidelity import Contents


def docx(package: Package) -> Contents:
    body = package.xml(package.main)
    contents = Contents(has_pictures=next(body.iter("{*}drawing", "{*}pict"), None) is not None)
    hiding_styles = _find_hiding_styles(package)
    for root in [body, *_headers_and_footers(package, body), *_notes(package, body)]:
        _Story(contents, hiding_styles).read(root)
    contents.shown += drawings.drawing_texts(package, package.main)
    contents.shown += [_embedded(package.read(part)) for part in package.related(package.main, "/aFChunk").values()]
    for part in package.related(package.main, "/comments").values():
        contents.hidden += ["".join(each.itertext()) for each in package.xml(part).iter("{*}p")]
    return contents


def _find_hiding_styles(package: Package) -> set[str]:
    parts = [part for part in package.related(package.main, "/styles").values() if b"vanish" in package.read(part)]
    styles = [style for part in parts for style in package.xml(part).iter("{*}style")]
    hiding = {attribute(style, "styleId") for style in styles if _is_hidden(style)}
    bases = {
        attribute(style, "styleId"): attribute(base, "val") for style in styles for base in style.iter("{*}basedOn")
    }
    while derived := {style for style, base in bases.items() if base in hiding} - hiding:
        hiding |= derived
    return hiding


def _headers_and_footers(package: Package, body: Any) -> list[Any]:
    """The headers and footers that are sure to be printed: those of a section's first page.

    Those for its later pages are left out, because the section may have only one page.
    """
    parts = package.related(package.main, "/header", "/footer")
    settings = package.related(package.main, "/settings").values()
    alternate = any(b"evenAndOddHeaders" in package.read(part) for part in settings)
    shown = []
    for index, section in enumerate(body.iter("{*}sectPr")):
        starts_a_page = all(attribute(each, "val") != "continuous" for each in section.iter("{*}type"))
        has_title = any(is_on(attribute(each, "val", "1")) for each in section.iter("{*}titlePg"))
        if index == 0 or (starts_a_page and not alternate):
            references = section.iter("{*}headerReference", "{*}footerReference")
            wanted = "first" if has_title else "default"
            shown += [parts.get(attribute(each, "id")) for each in references if attribute(each, "type") == wanted]
    return [package.xml(part) for part in dict.fromkeys(shown) if part]


def _notes(package: Package, body: Any) -> Iterator[Any]:
    for kind in ("footnote", "endnote"):
        references = body.iter(f"{{*}}{kind}Reference")
        used = {attribute(each, "id") for each in references if not _is_hidden(each.getparent())}
        for part in package.related(package.main, f"/{kind}s").values() if used else ():
            yield from (note for note in package.xml(part) if attribute(note, "id") in used)


def _embedded(data: bytes) -> str:
    """The text of an embedded web page or docx file. Any other kind gives garbage, which fails the check."""
    if data.startswith(b"PK"):
        with Package(io.BytesIO(data)) as package:
            return "\n".join(docx(package).shown)
    pages = [part for part in email.message_from_bytes(data).walk() if part.get_content_type() == "text/html"]
    page = pages[0].get_payload(decode=True) if pages else data
    body = lxml.html.document_fromstring(page, lxml.html.HTMLParser(encoding="utf-8")).body
    return " ".join(body.xpath(".//text()[not(parent::style or parent::script)]"))


class _Story:
    """One flow of text, such as the body or a header. It is read in order, since a field may span paragraphs."""

    def __init__(self, contents: Contents, hiding_styles: set[str]) -> None:
        self._contents, self._hiding_styles = contents, hiding_styles
        self._codes: list[str] = []  # the code of each field that has begun and not yet ended, outermost first

    def read(self, parent: Any) -> None:
        for child in parent:
            kind = name(child)
            if kind == "p":
                self._paragraph(child)
            elif kind != "Fallback" and not _is_covered(child, kind):
                self.read(child)

    def _paragraph(self, paragraph: Any) -> None:
        shown, hidden, allowed = "", "", ""
        in_hiding_style = self._has_hiding_style(paragraph, "*/{*}pStyle")
        for run in _runs(paragraph):
            text = "".join(map(self._text, run))
            if in_hiding_style or _is_hidden(run) or self._has_hiding_style(run, "*/{*}rStyle"):
                hidden += text
                continue
            if any("HYPERLINK" not in code.upper() for code in self._codes):  # the engine may recalculate this field
                shown, allowed = shown + " ", allowed + text
            else:
                shown += text
            for drawing in run.iterchildren("{*}drawing", "{*}pict", "{*}AlternateContent"):
                if not any(is_on(each.get("hidden")) for each in drawing.iter("{*}docPr")):
                    _Story(self._contents, self._hiding_styles).read(drawing)
        self._contents.shown.append(shown)
        self._contents.hidden.append(hidden)
        self._contents.allowed.append(allowed)

    def _text(self, element: Any) -> str:
        kind = name(element)
        if kind == "t":
            return element.text or ""
        if kind == "ruby":
            return " ".join(each.text or "" for each in element.iter("{*}t"))
        if kind == "instrText" and self._codes:
            self._codes[-1] += element.text or ""
        elif kind == "fldChar" and attribute(element, "fldCharType") != "separate":
            self._codes = [*self._codes, ""] if attribute(element, "fldCharType") == "begin" else self._codes[:-1]
        return "" if kind in ("rPr", "softHyphen", "lastRenderedPageBreak") else " "

    def _has_hiding_style(self, element: Any, path: str) -> bool:
        return bool(self._hiding_styles) and any(
            attribute(each, "val") in self._hiding_styles for each in element.iterfind(path)
        )


def _runs(parent: Any) -> Iterator[Any]:
    for child in parent:
        kind = name(child)
        if kind == "r":
            if "math" in child.tag:  # an equation's letters are printed one by one, so count each as a word
                for text in child.iter("{*}t"):
                    text.text = " " + " ".join(text.text or "") + " "
            yield child
        elif kind not in ("pPr", "Fallback", "del", "moveFrom", "phant"):
            yield from _runs(child)


def _is_covered(element: Any, kind: str) -> bool:
    """Whether the element is a table cell that is merged into the one above. Its own text is not printed."""
    merges = element.iterfind("{*}tcPr/{*}vMerge") if kind == "tc" else ()
    return any(attribute(each, "val") != "restart" for each in merges)


def _is_hidden(element: Any) -> bool:
    return any(is_on(attribute(each, "val", "1")) for each in element.iterfind("{*}rPr/{*}vanish"))
