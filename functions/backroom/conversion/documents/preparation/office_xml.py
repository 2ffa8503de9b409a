"""Small edits to the XML of an Office file."""

from typing import Any

from lxml import etree

from backroom.conversion.documents.packages import name

_BLOCKS = ("{*}p", "{*}tbl", "{*}altChunk")


def tag(sibling: Any, local_name: str) -> str:
    """The full tag for `local_name`, in the same XML namespace as `sibling`."""
    return f"{{{etree.QName(sibling).namespace}}}{local_name}"


def remove(element: Any) -> None:
    if element.getparent() is not None:
        element.getparent().remove(element)


def replace(element: Any, others: list[Any]) -> None:
    for other in others:
        element.addprevious(other)
    remove(element)


def text(sibling: Any, content: str) -> Any:
    element = sibling.makeelement(tag(sibling, "t"), {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    element.text = content
    return element


def remove_paragraph_mark(paragraph: Any) -> None:
    """Join the paragraph to the next one, as deleting its mark does in Word. Its format and list number are dropped."""
    content = [child for child in paragraph if name(child) != "pPr"]
    following = next(paragraph.itersiblings(*_BLOCKS), None)
    if following is not None and name(following) == "p":
        start = int(following.find("{*}pPr") is not None)
        following[start:start] = content
        remove(paragraph)
    elif all(name(child) == "rPr" for run in paragraph.iter("{*}r") for child in run):
        previous = next(paragraph.itersiblings(*_BLOCKS, preceding=True), None)
        if following is not None or (previous is not None and name(previous) == "p"):
            replace(paragraph, [child for child in content if name(child).startswith("bookmark")])
        else:  # a cell must end with a paragraph
            paragraph[:] = content
