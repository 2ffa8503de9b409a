"""The engine `rdocx`, which lays out docx files."""

import rdocx

from backroom.conversion.engines.libraries import pdf_parts
from backroom.conversion.rules.task import Task


def convert(task: Task) -> None:
    pdf_parts.save([rdocx.Document.open(task.source).to_pdf(revision_view="accepted")], task.target)
