"""Joins one-page PDF files into a document. Only one page is in memory at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pikepdf
from pikepdf import Name

from backroom.backbone import limits
from backroom.composition.models.order import Imposition
from backroom.composition.rendering.documents import sheets
from backroom.composition.rendering.documents.sheets import Leaf
from backroom.composition.rendering.documents.writer import Writer
from backroom.composition.rendering.output.pdf import standard


class PageFile(NamedTuple):
    path: Path
    number: int  # among its template's pages, from 1. An even page is the back of the one before it


class TooLarge(Exception):
    """The document would be larger than `limits.BUNDLE_BYTES`."""


def join(pages: Iterable[PageFile], title: str, impose: Imposition | None, target: Path) -> None:
    """Write the document. It takes its output intent and PDF/X keys from the first CMYK page, or the first page."""
    with target.open("wb") as file, ExitStack() as kept_open:
        writer, leaves = Writer(file), list[Leaf]()
        leading: pikepdf.Pdf | None = None
        for page_file in pages:
            with pikepdf.open(page_file.path) as pdf:
                if leading is None or (_cmyk_profile(pdf) is not None and _cmyk_profile(leading) is None):
                    leading = kept_open.enter_context(pikepdf.open(page_file.path))
                _tag_other_cmyk(pdf, leading)
                page = pdf.pages[0]
                if impose is None:
                    writer.add_page({key: each for key, each in page.obj.items() if key != "/Parent"})
                elif impose.two_sided and page_file.number % 2 == 0:
                    leaves[-1].back = sheets.add_side(writer, page)
                else:
                    leaves.append(Leaf(sheets.add_side(writer, page)))
            if file.tell() > limits.BUNDLE_BYTES:
                raise TooLarge
        assert leading is not None
        if impose:
            sheets.add_sheets(writer, leaves, impose)
        standard.identify(leading, title)
        catalog: dict[str, object] = {key: each for key, each in leading.Root.items() if key != "/Pages"}
        if impose:
            catalog["/ViewerPreferences"] = {"/PrintScaling": Name("/None")}  # or a print dialogue shrinks the sheet
        writer.finish(catalog, dict(leading.docinfo.items()))


def _cmyk_profile(pdf: pikepdf.Pdf) -> pikepdf.Object | None:
    profiles = (intent.DestOutputProfile for intent in pdf.Root.get("/OutputIntents", ()))
    return next((profile for profile in profiles if profile.N == 4), None)


def _tag_other_cmyk(pdf: pikepdf.Pdf, leading: pikepdf.Pdf) -> None:
    """A document has one output intent. A page that was made for another press says which, and so keeps its colours."""
    own, intended = _cmyk_profile(pdf), _cmyk_profile(leading)
    if own is not None and intended is not None and own.read_raw_bytes() != intended.read_raw_bytes():
        for resources in [each.Resources for each in pdf.objects if isinstance(each, pikepdf.Object) and _draws(each)]:
            spaces = dict(resources.get("/ColorSpace", {}).items())
            resources.ColorSpace = pikepdf.Dictionary({**spaces, "/DefaultCMYK": [Name.ICCBased, own]})


def _draws(candidate: pikepdf.Object) -> bool:
    return isinstance(candidate, pikepdf.Dictionary | pikepdf.Stream) and "/Resources" in candidate
