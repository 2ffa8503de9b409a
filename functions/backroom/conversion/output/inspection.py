"""Checks an engine's PDF against the document, because engines report success even for blank pages and lost text."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import pypdfium2

from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.contents import reading
from backroom.conversion.rules import fidelity
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.warnings import ConversionWarning

_MAX_NAMED_WORDS = 12
_BROKEN_EQUATION = re.compile(r"¿(?![^\W\d]{2})")  # LibreOffice's error mark. In Spanish, a word would follow it


def check(
    pdf: pypdfium2.PdfDocument, printed: list[str], source: Path, kind: str, *, faithful: bool, whole: bool
) -> list[ConversionWarning]:
    """Raise `EngineFailed` for a wrong result, or else return its warnings. `printed` is the text of its pages.

    `whole` is False if the engine may have stopped before the document's end.
    """
    blank = all(map(_is_blank, pdf))
    contents = reading.read(source, kind) if kind != "pdf" and (whole or not faithful) else None
    if blank and contents and (contents.has_pictures or fidelity.words(contents.shown)):
        raise EngineFailed("blank_result", "the pages came out blank, though the document is not")
    if not faithful:
        _require_same_words(contents, [page.get_textpage().get_text_bounded() for page in pdf])
    if blank:
        return [ConversionWarning("blank", "there is nothing on the pages")]
    return list(_warnings_for_faithful_result(printed, contents, kind)) if faithful else []


def _warnings_for_faithful_result(
    printed: list[str], contents: fidelity.Contents | None, kind: str
) -> Iterator[ConversionWarning]:
    """Warnings about formula errors and lost text. They do not fail the attempt, as a fallback would do worse."""
    if FAMILIES[kind] == "sheet" and any("#NAME?" in page for page in printed):
        detail = "a cell shows #NAME?; save the workbook in Excel, so that it holds its results"
        yield ConversionWarning("formula_error", detail)
    if contents and "¿" not in "".join(contents.shown) and any(map(_BROKEN_EQUATION.search, printed)):
        detail = "LibreOffice could not read an equation, and shows ¿ in it"
        yield ConversionWarning("lost_text", detail)
    if (
        contents
        and contents.is_exact
        and (lost := fidelity.lost_words(fidelity.only_extractable_letters(contents), printed))
    ):
        named = ", ".join(f'"{word}"' for word in fidelity.as_written(lost[:_MAX_NAMED_WORDS], contents))
        detail = f"the pages lack some of the document's words: {named}{' and more' * (len(lost) > _MAX_NAMED_WORDS)}"
        yield ConversionWarning("lost_text", detail)


def valid_until(printed: list[str], now: datetime) -> float | None:
    """When the result goes out of date: the next midnight if the pages show today's date, and otherwise None.

    Such a date may come from a date field, which would print differently tomorrow.
    """
    day, year = rf"(?<!\d)0?{now.day}(?!\d)", rf"(?<!\d)(?:{now.year // 100})?{now.year % 100:02}(?!\d)"
    date = re.compile(rf"(?s){day}.{{1,18}}{year}|{year}.{{1,8}}{day}")
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    has_year = re.compile(rf"{now.year}|\d[./-]{now.year % 100:02}\b")
    return midnight.timestamp() if any(has_year.search(page) and date.search(page) for page in printed) else None


def _require_same_words(contents: fidelity.Contents | None, printed: list[str]) -> None:
    if contents is None:
        raise EngineFailed("unreadable", "the document's words cannot be read, to check the result against")
    if lost := fidelity.lost_words(contents, printed):
        raise EngineFailed("lost_text", f'the result lacks some of the document\'s words, such as "{lost[0][:30]}"')
    if fidelity.shows_hidden_words(contents, printed):
        raise EngineFailed("hidden_text", "the result shows text that the document hides")


def _is_blank(page: pypdfium2.PdfPage) -> bool:
    if page.get_textpage().get_text_bounded().strip():
        return False
    drawn = page.render(scale=600 / max(*page.get_size(), 1), grayscale=True, force_bitmap_format=1)
    return bool(drawn.to_pil().getextrema()[0] == 255)
