"""Letters, price lists and slides of a few sizes, for a benchmark that is given no folder."""

import random
from pathlib import Path

import docx
import openpyxl
import pptx

WORDS = ("mug", "order", "print", "delivery", "customer", "invoice", "total", "photo", "card", "shop", "sale", "parcel")
_CHANCE = random.Random(1)


def words(count: int) -> str:
    return " ".join(_CHANCE.choices(WORDS, k=count)).capitalize()


def letter(folder: Path, sections: int) -> Path:
    document = docx.Document()
    for _ in range(sections):
        document.add_heading(words(4))
        document.add_paragraph(words(200))
    document.save(str(path := folder / f"letter{sections}.docx"))
    return path


def make(within: Path) -> Path:
    (folder := within / "documents").mkdir()
    for size in (1, 2, 3, 5, 8):
        letter(folder, size)
        prices, deck = openpyxl.Workbook(), pptx.Presentation()
        for _ in range(size):
            for _ in range(12):
                prices.active.append([words(1), _CHANCE.randrange(100), _CHANCE.randrange(10_000) / 100])
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text, slide.placeholders[1].text = words(3), words(20)
        prices.save(folder / f"prices{size}.xlsx")
        deck.save(str(folder / f"deck{size}.pptx"))
    return folder
