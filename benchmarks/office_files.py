"""Letters, price lists and slides of a few sizes, for a benchmark that is given no folder."""

import random
from pathlib import Path

import docx
import openpyxl
import pptx

WORDS = [
    "mug",
    "order",
    "print",
    "delivery",
    "customer",
    "invoice",
    "total",
    "photo",
    "card",
    "shop",
    "sale",
    "parcel",
    "return",
    "colour",
    "size",
]


def make(within: Path) -> Path:
    folder, chance = within / "documents", random.Random(1)
    folder.mkdir()

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, k=count)).capitalize()

    for size in (1, 2, 3, 5, 8):
        letter, prices, deck = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
        for _ in range(size):
            letter.add_heading(words(4))
            letter.add_paragraph(words(200))
            for _ in range(12):
                prices.active.append([words(1), chance.randrange(100), chance.randrange(10_000) / 100])
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text, slide.placeholders[1].text = words(3), words(20)
        letter.save(str(folder / f"letter{size}.docx"))
        prices.save(folder / f"prices{size}.xlsx")
        deck.save(str(folder / f"deck{size}.pptx"))
    return folder
