"""What a worker sends to LibreOffice's process."""

from __future__ import annotations

from dataclasses import dataclass

from backroom.conversion.rules.task import Task


@dataclass(frozen=True)
class PrintRequest:
    task: Task
    file_name: str  # the document is opened under this name, which a page header may print
    widen_columns: bool
    has_equations: bool
