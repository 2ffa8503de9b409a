"""The engine `rpptx`, which lays out pptx files."""

import rpptx

from backroom.conversion.engines import drawn
from backroom.conversion.engines.catalogue import Task


def convert(task: Task) -> None:
    deck = rpptx.Presentation(task.source)
    for index in reversed(range(len(deck.slides))):
        if deck.slides[index].hidden:
            deck.slides.remove(deck.slides[index])
    drawn.save([deck.to_pdf()], task.target)
