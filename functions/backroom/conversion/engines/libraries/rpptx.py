"""The engine `rpptx`, which lays out pptx files."""

import rpptx

from backroom.conversion.engines.libraries import pdf_parts
from backroom.conversion.rules.task import Task


def convert(task: Task) -> None:
    deck = rpptx.Presentation(task.source)
    for index in reversed(range(len(deck.slides))):
        if deck.slides[index].hidden:
            deck.slides.remove(deck.slides[index])
    pdf_parts.save([deck.to_pdf()], task.target)
