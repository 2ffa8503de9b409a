"""The rows that an import skipped, each with its reason, in the form of the file that they came from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from backroom.pricing.feeds.output import spreadsheet
from backroom.pricing.feeds.parsing import xml_feed
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.tables import Cell

WriteBadRow = Callable[[list[Cell], str], object]


def name_and_media_type(header: Header) -> tuple[str, str]:
    # Only its name tells a file of blocks from one of relations, and a file of past prices from one of SKUs.
    stem = f"{header.list_name}.bad-rows" if header.list_name in ("blocks", "history") else "bad-rows"
    if header.table.sheet:
        return f"{stem}.xlsx", spreadsheet.XLSX
    if header.table.headings:
        return f"{stem}.xml", "application/xml"
    if header.table.delimiter == "\t":
        return f"{stem}.tsv", "text/tab-separated-values"
    return f"{stem}.csv", "text/csv"


@contextmanager
def writer(path: Path, header: Header) -> Iterator[WriteBadRow]:
    table, names = header.table, header.names
    if table.headings:
        with _item_writer(path) as write_item:
            yield write_item
        return
    # A file of bad rows that is imported again already has the column.
    width = len(names) - (names[-1] == "error")
    with (
        spreadsheet.xlsx_writer(path, table.sheet, [*[16] * width, 80])
        if table.sheet
        else spreadsheet.csv_writer(path, table.delimiter or ",", table.encoding or "utf-8")
    ) as write_row:
        if sign := header.sign_above():  # without it, the prices would lose their currency
            write_row([f"Prices in {sign}"])
        write_row([*names[:width], "error"])
        yield lambda cells, why: write_row([*cells[:width], *[""] * (width - len(cells)), why, *cells[len(names) :]])


@contextmanager
def _item_writer(path: Path) -> Iterator[WriteBadRow]:
    def write(cells: object, why: str) -> None:
        assert isinstance(cells, xml_feed.Item)
        item = ElementTree.Element("item")  # an Atom entry becomes an RSS item too
        item.extend(child for child in cells.element if child.tag != "error")
        ElementTree.SubElement(item, "error").text = why
        file.write(ElementTree.tostring(item, "unicode") + "\n")

    ElementTree.register_namespace("g", xml_feed.GOOGLE)
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0"><channel>\n')
        yield write
        file.write("</channel></rss>\n")
