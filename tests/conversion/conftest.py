import pptx
import pytest

from support import documents


@pytest.fixture(scope="session")
def hiding(tmp_path_factory):
    """A file of each type, by suffix, that says "shown", and "secret" in every way that it can hide a word."""
    with documents.workbook() as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["shown", "secretcolumn", 7001])
        sheet.write_row("B3", [9009, 9009, "secretrow"])
        sheet.write_row("B4", [7002, 9009])
        sheet.set_column("C:C", options={"hidden": True})
        sheet.set_row(2, options={"hidden": True})
        (other := book.add_worksheet()).write("A1", "secretsheet")
        other.hide()
    deck = pptx.Presentation()
    for title in ("secretslide", "shown"):
        slide = deck.slides.add_slide(deck.slide_layouts[0])
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = title, "secretnote"
    deck.slides[0].element.set("show", "0")
    change = 'w:id="1" w:author="a"'
    word = documents.word_with(
        f"<w:del {change}><w:r><w:delText>secretdeleted</w:delText></w:r></w:del>"
        f"<w:ins {change}><w:r><w:t>shown</w:t></w:r></w:ins>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secretrun</w:t></w:r>"
    )
    new = {"xlsx": book.data, "pptx": documents.saved(deck), "docx": word}
    old = {"xls": "xlsx", "ods": "xlsx", "ppt": "pptx", "odp": "pptx", "doc": "docx", "odt": "docx", "rtf": "docx"}
    wanted = {f"{suffix}.{origin}": (new[origin], suffix) for suffix, origin in old.items()}
    return new | documents.resaved(tmp_path_factory.mktemp("hiding"), wanted)
