"""The requests that a worker sends to the output process, and their replies."""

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
    valid_until: float | None  # set if the pages show today's date
