"""The request and reply models that jobs/stages.py exchanges, as JSON, with its child process, output/process.py.

That process prepares a document before the engine runs. Afterwards it checks the engine's PDF and makes the output
files.
"""

from pathlib import Path
from typing import Literal

from backroom.backbone.models import Model
from backroom.conversion.rules.task import CellsByFormat, Task
from backroom.conversion.rules.warnings import ConversionWarning


class PrepareRequest(Model):
    """Edit this document in place, before the engine reads it."""

    operation: Literal["prepare"] = "prepare"
    path: Path
    type: str
    engine: str


class PrepareReply(Model):
    warnings: list[ConversionWarning] = []
    number_formats: CellsByFormat = {}


class OutputRequest(Model):
    """Check the PDF that an engine has written for `task`, and make the files that the caller asked for."""

    operation: Literal["output"] = "output"
    task: Task
    faithful: bool
    to: str
    pages: str | None
    width: int | None
    watermark: str | None


class OutputReply(Model):
    paths: list[Path]
    page_numbers: list[int]
    warnings: list[ConversionWarning]
    font_names: list[str]  # the fonts that the document asks for
    valid_until: float | None  # the next midnight as a Unix time, if the pages show today's date
