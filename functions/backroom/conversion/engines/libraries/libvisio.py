"""The engine `libvisio`: draws each Visio page as SVG, and joins the pages into a PDF. Labels are not wrapped."""

import subprocess
from pathlib import Path

from lxml import etree

from backroom.conversion.rules.task import Task

_SVG, _LINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}href"


def convert(task: Task) -> None:
    drawn = subprocess.run(["vsd2xhtml", task.source], capture_output=True, check=True).stdout
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, recover=True)
    pages = []
    for number, page in enumerate(etree.fromstring(drawn, parser).iter(f"{_SVG}svg")):
        for element in page.iter():
            if not element.get(_LINK, "data:").startswith("data:"):
                del element.attrib[_LINK]
        pages.append(Path(task.target).with_name(f"page{number}.svg"))
        pages[-1].write_bytes(etree.tostring(page, with_tail=False))
    subprocess.run(["rsvg-convert", "--format=pdf", "--output", task.target, *pages], check=True)
