"""Composes the rows of a table of orders: each into its own file, or all into one PDF."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from backroom.backbone import limits
from backroom.backbone.models import is_url
from backroom.local.client import Refused
from backroom.local.composing import order_sheets
from backroom.local.composing.order_sheets import ORDER_NO, Row
from backroom.local.composing.templates import InstanceRefused, Report, Template, Values
from backroom.local.terminal import Failed, progress, run_in_parallel

_ROWS_AT_ONCE = 2


@dataclass(frozen=True)
class Batch:
    template: Template
    sheet: Path
    rows: list[Row]
    defaults: Values  # for empty cells

    @classmethod
    def read(cls, template: Template, sheet: Path, encoding: str | None, defaults: Values) -> Self:
        keys = [*template.texts, *template.photos, *template.choices]
        required = [key for key in template.required if key not in {*defaults.texts, *defaults.photos}]
        return cls(template, sheet, order_sheets.read(sheet, keys, required, encoding), defaults)

    def to_folder(self, folder: Path, suffix: str) -> list[Report]:
        stems = [re.sub(r"[^\w-]+", "_", row.values.get(ORDER_NO, ""))[:100] for row in self.rows]
        repeats, digits = Counter(map(str.casefold, stems)), len(str(len(self.rows)))
        self.template.protect(self._values(row) for row in self.rows if not row.fault)

        def compose_row(index: int) -> Report:
            row, stem = self.rows[index], stems[index]
            is_unique = stem and repeats[stem.casefold()] == 1
            name = stem if is_unique else f"{stem or self.sheet.stem}.{index + 1:0{digits}}"
            if row.fault:
                return _failure(row, "invalid_row", row.fault)
            try:
                (drawn,) = self.template.draw(
                    [self._values(row)], folder / f"{name}.{suffix}", row.values.get(ORDER_NO)
                )
            except Refused as refusal:
                return _failure(row, refusal.code, refusal.detail)
            return {"row": row.number, **drawn}

        return run_in_parallel("Composing", compose_row, len(self.rows), _ROWS_AT_ONCE)

    def to_document(self, target: Path) -> list[Report]:
        """Write one PDF. If any row is bad, it writes nothing and reports only the bad rows."""
        if (count := len(self.rows) * self.template.page_count) > limits.SUBMISSION_PICTURES:
            most = f"one PDF has at most {limits.SUBMISSION_PICTURES}"
            raise Failed(f"{self.sheet} would make {count} pages, and {most}; split it, or give --out a folder")
        failures = [_failure(row, "invalid_row", row.fault) for row in self.rows if row.fault]
        rows = [row for row in self.rows if not row.fault]
        numbers = {row.values.get(ORDER_NO) for row in rows}
        with progress.status(f"Composing {count} pages"):
            if not failures:
                try:
                    drawn = self.template.draw(
                        list(map(self._values, rows)), target, numbers.pop() if len(numbers) == 1 else None
                    )
                except InstanceRefused as refusal:
                    failures.append(_failure(rows.pop(refusal.index), refusal.code, refusal.detail))
                else:
                    return [{"row": row.number, **report} for row, report in zip(rows, drawn, strict=True)]
            return sorted(failures + self._more_failures(rows), key=lambda report: report["row"])

    def _more_failures(self, rows: list[Row]) -> list[Report]:
        """Try the other rows too, so that the user can mend them all at once."""
        failures = []
        while rows:
            try:
                self.template.try_out(list(map(self._values, rows)))
                break
            except InstanceRefused as refusal:
                failures.append(_failure(rows[refusal.index], refusal.code, refusal.detail))
                rows = rows[refusal.index + 1 :]
        return failures

    def _values(self, row: Row) -> Values:
        def cells(keys: list[str]) -> dict[str, str]:
            return {key: row.values[key] for key in keys if key in row.values}

        photos = {
            key: file if is_url(file) else str(self.sheet.parent / file.replace("\\", "/"))
            for key, file in cells(self.template.photos).items()
        }
        # An empty cell is a blank variable, which the API accepts where the template has made it optional.
        blanks = {name: "" for name in self.template.variables if name in self.template.required}
        return Values(
            {**blanks, **self.defaults.texts, **cells(self.template.texts)},
            {**self.defaults.photos, **photos},
            {**self.defaults.choices, **cells(list(self.template.choices))},
        )


def _failure(row: Row, code: str, detail: str) -> Report:
    return {"row": row.number, "error": {"code": code, "detail": detail}}
