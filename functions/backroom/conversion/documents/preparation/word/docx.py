"""Accepts a docx file's tracked changes, and turns its fields and content controls into plain, formatted text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from backroom.conversion.documents.packages import Package, attribute, is_on
from backroom.conversion.documents.preparation import office_xml
from backroom.conversion.documents.preparation.word import docx_changes, docx_fields

_NEEDS_WORK = re.compile(
    rb"[<:](?:del|ins|moveFrom|moveTo|cellDel|\w{1,6}PrChange|fldChar|fldSimple|sdt)[\s/>]|ascii=.W(?:ing|eb)dings"
)
_ENDS_IN_TABLE = re.compile(rb"tbl>\s*(?:<(?:\w+:)?bookmark[^>]*>\s*)*<(?:\w+:)?sectPr")


def prepare(path: Path) -> list[str]:
    """Edit the file in place. Returns the names of the fields that will print differently than in Word."""
    with Package(path) as package:
        main = package.main
        others = package.related(main, "/header", "/footer", "/footnotes", "/endnotes").values()
        parts = [main, *(part for part in others if part in package.NameToInfo)]
        if not any(_needs_work(package.read(part)) for part in parts):
            return []
        roots = {part: package.xml(part) for part in parts}
        for root in roots.values():
            _unwrap_controls(root, package)
            docx_changes.accept(root)
            _convert_symbol_fonts(root)
        _close_last_section(roots[main])
        context = _context(package, roots)
        wrong_fields = [each for root in roots.values() for each in docx_fields.resolve(root, context)]
        for kind in ("footnote", "endnote"):
            for part in roots.keys() & package.related(main, f"/{kind}s").values():
                docx_changes.drop_unused_notes(roots[main], roots[part], kind)
        package.save_with(
            {part: etree.tostring(root, encoding="UTF-8", standalone=True) for part, root in roots.items()}
        )
    return wrong_fields


def _needs_work(xml: bytes) -> bool:
    return bool(_NEEDS_WORK.search(xml) or _ENDS_IN_TABLE.search(xml))


def _close_last_section(root: Any) -> None:
    """Add the paragraph that Word puts after a final table, and that libraries leave out.

    If the last section has no paragraph, LibreOffice ignores its page break, paper and orientation.
    """
    section = root.find("{*}body/{*}sectPr")
    if section is not None:
        last = next(section.itersiblings("{*}p", preceding=True), None)
        if last is not None and last.find("{*}pPr/{*}sectPr") is not None and list(last.itersiblings("{*}tbl")):
            section.addprevious(section.makeelement(office_xml.tag(section, "p")))


def _context(package: Package, roots: dict[str, Any]) -> docx_fields.Context:
    settings = _related_xml(package, package.main, "/settings")
    return docx_fields.Context(
        {attribute(each, "name").casefold() for root in roots.values() for each in root.iter("{*}bookmarkStart")},
        any(is_on(attribute(each, "val", "1")) for root in settings for each in root.iter("{*}updateFields")),
        len(roots[package.main].findall(".//{*}sectPr")) <= 1,
    )


def _unwrap_controls(root: Any, package: Package) -> None:
    """Replace each content control by its content. LibreOffice would draw a form widget, in its own font and colour."""
    data_parts: list[Any] = []
    for control in list(root.iter("{*}sdt")):
        binding, texts = control.find("{*}sdtPr/{*}dataBinding"), control.findall("{*}sdtContent//{*}t")
        if binding is not None and texts and control.find("{*}sdtPr/{*}text") is not None:
            data_parts = data_parts or [
                *_related_xml(package, package.main, "/customXml"),
                *_related_xml(package, "", "/core-properties", "/extended-properties"),
            ]
            value = _bound_value(binding, data_parts)
            if value and "".join(value.split()) != "".join("".join(each.text or "" for each in texts).split()):
                office_xml.replace(texts[0], [office_xml.text(texts[0], value)])
                is_placeholder = control.find("{*}sdtPr/{*}showingPlcHdr") is not None
                for stale in texts[1:] + control.findall("{*}sdtContent//{*}rStyle") * is_placeholder:
                    office_xml.remove(stale)
        office_xml.replace(control, control.findall("{*}sdtContent/*"))


def _convert_symbol_fonts(root: Any) -> None:
    """Turn Wingdings text into inserted symbols. A typed tick is saved as "ü", which LibreOffice would print."""
    for fonts in root.findall(".//{*}r/{*}rPr/{*}rFonts"):
        if (font := attribute(fonts, "ascii")).startswith(("Wingdings", "Webdings")):
            for text in list(fonts.getparent().itersiblings("{*}t")):
                office_xml.replace(text, [_symbol(text, font, letter) for letter in text.text or ""])


def _symbol(beside: Any, font: str, letter: str) -> Any:
    if not 0x20 < ord(letter) % 0xF000 < 0x100:
        return office_xml.text(beside, letter)
    named = {"font": font, "char": f"{ord(letter) | 0xF000:X}"}
    return beside.makeelement(office_xml.tag(beside, "sym"), {office_xml.tag(beside, key): named[key] for key in named})


def _bound_value(binding: Any, data_parts: list[Any]) -> str:
    """The value that a content control is bound to in the file's data parts, or "" if there is no single one.

    Word fills the control with this value on opening, so some programs write only the data.
    """
    prefixes = dict(re.findall(r"""xmlns:(\w+)=['"]([^'"]+)""", attribute(binding, "prefixMappings")))
    try:
        values = {
            str(store.xpath(f"string({attribute(binding, 'xpath')})", namespaces=prefixes)) for store in data_parts
        }
    except etree.XPathError:
        return ""
    return max(values) if len(values - {""}) == 1 else ""


def _related_xml(package: Package, part: str, *kinds: str) -> Iterator[Any]:
    return (package.xml(each) for each in package.related(part, *kinds).values() if each in package.NameToInfo)
