"""The engine `rdocx`, which lays out docx files."""

import rdocx

from backroom.conversion.engines import drawn
from backroom.conversion.engines.catalogue import Task


def convert(task: Task) -> None:
    drawn.save([rdocx.Document.open(task.source).to_pdf(revision_view="accepted")], task.target)
