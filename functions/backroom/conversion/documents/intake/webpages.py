"""HTML that was saved as a Word or an Excel file. All links are removed before an engine sees it."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
import nh3

from backroom.conversion.rules import merged_cells
from backroom.conversion.rules.merged_cells import Cell

_HIDDEN = re.compile(r"display\s*:\s*none|mso-hide\s*:\s*all", re.IGNORECASE)
_ATTRIBUTES = {"align", "bgcolor", "border", "cellpadding", "cellspacing", "color", "colspan", "dir", "face", "height"}
_STYLES = "color background-color font-family font-size font-style font-weight text-align text-decoration text-indent"
_MAX_SPAN = 1000
_CAPTION_LENGTH = 200  # this many characters beside a table may be just an export's title and date
_ERROR_TITLE = re.compile(
    r"(?i)^(http )?(error|status)\W*($|[45]\d\d\b)|^[45]\d\d\s*($|[^\w\s]|bad |error|gateway|too many|request)"
    r"|server error|not found|access denied|forbidden|unauthori[sz]ed|bad gateway|unavailable"
)


def holds_data(html: str) -> bool:
    """Whether the page's tables hold data. An error or sign-in page uses them only for layout or a few details."""
    page = _parse(html)
    if page.xpath("//input[@type='password']"):
        return False
    layout = "descendant::*[self::table or self::form or self::h1 or self::h2 or self::h3]"
    rows = [row.xpath(f"*[self::td or self::th][not({layout})][normalize-space()]") for row in page.iter("tr")]
    if any(len(row) > 2 or [cell.tag for cell in row] == ["th", "th"] for row in rows):
        return True
    prose = "".join(page.xpath("//body//text()[not(ancestor::*[self::td or self::th or self::script or self::style])]"))
    cells = ["".join(cell.text_content().split()) for row in rows for cell in row]
    if not prose.strip() and not page.xpath(f"//title | //td[{layout}]"):
        return bool(cells)
    has_header = any(row and all(cell.tag == "th" for cell in row) for row in rows)
    is_labelled = all(row[0].tag == "th" or row[0].text_content().strip().endswith(":") for row in rows if row)
    if (has_header or (len(cells) > 2 and not is_labelled)) and len("".join(prose.split())) < max(
        len("".join(cells)), _CAPTION_LENGTH
    ):
        return True
    # A receipt and a server's error report are built alike: labels with their values, and some prose.
    return any(len(row) == 2 for row in rows) and not is_error(html)


def is_error(html: str) -> bool:
    """Whether the page is a server's error page: its title or heading names an error, and it has little text."""
    page = _parse(html)
    titles = (each.text_content().strip() for each in page.iter("title", "h1"))
    text = "".join(page.xpath("//body//text()[not(parent::script or parent::style)]"))
    return any(map(_ERROR_TITLE.search, titles)) and len(" ".join(text.split())) < 2000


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


def _parse(html: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    # The added <p> makes sure that even an empty page has a body.
    return lxml.html.document_fromstring(html.lstrip("\ufeff").encode() + b"<p>", parser)


def _visible(html: str) -> Any:
    page = _parse(html)
    rules = (rule.rpartition("{") for sheet in page.iter("style") for rule in (sheet.text or "").split("}"))
    hidden_selectors = {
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
            or names & hidden_selectors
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
    hidden = [_is_hidden(col) for col in table.xpath("col | colgroup/col") for _ in range(_span(col, "span"))]
    rows = (
        [
            Cell(_text(cell.text_content()), _span(cell, "colspan"), _span(cell, "rowspan"))
            for cell in row.xpath("td | th")
        ]
        for row in table.xpath("tr | */tr")
    )
    for cells in merged_cells.expand(rows):
        yield [text for index, text in enumerate(cells) if not (index < len(hidden) and hidden[index])]


def _is_hidden(element: Any) -> bool:
    return bool(_HIDDEN.search(element.get("style", "")))


def _span(element: Any, name: str) -> int:
    given = element.get(name, "")
    return min(max(int(given), 1), _MAX_SPAN) if given.isdecimal() else 1


def _text(content: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in content.split("\x85"))))
