"""HTML that stands for a Word or an Excel file. Nothing that could be fetched reaches an engine."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
import nh3

_HIDDEN = re.compile(r"display\s*:\s*none|mso-hide\s*:\s*all", re.IGNORECASE)
_ATTRIBUTES = {"align", "bgcolor", "border", "cellpadding", "cellspacing", "color", "colspan", "dir", "face", "height"}
_STYLES = "color background-color font-family font-size font-style font-weight text-align text-decoration text-indent"
_MOST_SPAN = 1000


def without_links(html: str) -> str:
    body = nh3.clean(
        lxml.html.tostring(_visible(html), encoding="unicode"),
        tags=nh3.ALLOWED_TAGS | {"font", "tfoot"},
        attributes={"*": _ATTRIBUTES | {"rowspan", "size", "style", "valign", "width"}, "img": {"src"}},
        attribute_filter=lambda _, name, value: None if name == "src" and not value.startswith("data:") else value,
        filter_style_properties={*_STYLES.split(), "border", "margin", "page-break-before", "width"},
        url_schemes={"data"},
    )
    return f'<!DOCTYPE html><html><head><meta charset="utf-8"></head><body>{body}</body></html>'


def rows(html: str) -> Iterator[list[str]]:
    """Each table's rows, and the text between tables as rows of one cell."""
    body = _visible(html)
    for element in body.iter("br", "p", "div", "tr", "li", "h1", "h2", "h3", "caption"):
        element.tail = "\x85" + (element.tail or "")
    for part in body.xpath(".//table[not(ancestor::table)] | .//text()[not(ancestor::table)]"):
        if not isinstance(part, str):
            yield from ([_text(each.text_content())] for each in part.findall("caption"))
            yield from _table(part)
        elif text := _text(part):
            yield [text]


def _visible(html: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = lxml.html.document_fromstring(html.lstrip("\ufeff").encode(), parser)
    rules = (rule.rpartition("{") for sheet in page.iter("style") for rule in (sheet.text or "").split("}"))
    unseen = {
        each
        for names, _, style in rules
        if _HIDDEN.search(style)
        for each in re.findall(r"[.#][\w-]+(?=\s*(?:,|$))", names)
    }
    for element in list(page.body.iterdescendants()):
        names = {f"#{element.get('id')}", *(f".{each}" for each in element.get("class", "").split())}
        if (
            element.tag in ("del", "script", "style", "xml")
            or "hidden" in element.attrib
            or names & unseen
            or _is_hidden(element)
        ):
            if element.tag in ("td", "th"):
                element.clear()
            elif element.tag == "col":
                element.set("style", "display:none")
            else:
                element.drop_tree()
    return page.body


def _table(table: Any) -> Iterator[list[str]]:
    columns = [_is_hidden(col) for col in table.xpath("col | colgroup/col") for _ in range(_span(col, "span"))]
    covered: dict[int, int] = {}  # by column, the row that a cell from above reaches
    for number, row in enumerate(table.xpath("tr | */tr")):
        cells: list[str] = []
        for cell in row.xpath("td | th"):
            while covered.get(len(cells), -1) >= number:
                cells.append("")
            for text in [_text(cell.text_content()), *[""] * (_span(cell, "colspan") - 1)]:
                covered[len(cells)] = number + _span(cell, "rowspan") - 1
                cells.append(text)
        yield [text for index, text in enumerate(cells) if not (index < len(columns) and columns[index])]


def _is_hidden(element: Any) -> bool:
    return bool(_HIDDEN.search(element.get("style", "")))


def _span(element: Any, name: str) -> int:
    given = element.get(name, "")
    return min(max(int(given), 1), _MOST_SPAN) if given.isdecimal() else 1


def _text(content: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in content.split("\x85"))))
