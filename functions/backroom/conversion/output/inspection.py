"""Engines report success for blank pages and lost paragraphs, so their results are read back."""

from pathlib import Path

import pypdfium2

from backroom.backbone.errors import EngineFailed
from backroom.conversion import fidelity
from backroom.conversion.contents import reading
from backroom.conversion.formats import FAMILIES


def judge(pdf: pypdfium2.PdfDocument, source: Path, kind: str, *, faithful: bool, whole: bool) -> list[tuple[str, str]]:
    """Raise if the result will not do, and else return its warnings."""
    blank = all(map(_is_blank, pdf))
    if faithful and not blank:
        unknown = FAMILIES[kind] == "sheet" and any("#NAME?" in page.get_textpage().get_text_range() for page in pdf)
        return [
            ("formula_error", "a cell shows #NAME?; save the workbook in Excel, so that it holds its results")
        ] * unknown
    contents = reading.read(source, kind)
    if blank and (whole or not faithful) and contents and (contents.has_pictures or fidelity.words(contents.shown)):
        raise EngineFailed("blank_result", "the pages came out blank, though the document is not")
    if not faithful:
        _compare(contents, [page.get_textpage().get_text_bounded() for page in pdf])
    return [("blank", "there is nothing on the pages")] * blank


def _compare(contents: fidelity.Contents | None, printed: list[str]) -> None:
    if contents is None:
        raise EngineFailed("unreadable", "the document's words cannot be read, to check the result against")
    if lost := fidelity.lost(contents, printed):
        raise EngineFailed("lost_text", f'the result lacks some of the document\'s words, such as "{lost[0][:30]}"')
    if fidelity.leaks(contents, printed):
        raise EngineFailed("hidden_text", "the result shows text that the document hides")


def _is_blank(page: pypdfium2.PdfPage) -> bool:
    if page.get_textpage().get_text_bounded().strip():
        return False
    drawn = page.render(scale=600 / max(*page.get_size(), 1), grayscale=True, force_bitmap_format=1)
    return bool(drawn.to_pil().getextrema()[0] == 255)
