"""Keeps one activity for each SKU in step with the sale that the latest file gave it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from backroom.pricing.changes.draft import Draft, PatchResult
from backroom.pricing.changes.summary import PatchSummary
from backroom.pricing.feeds.parsing.sale_columns import Sale
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import Difference, Effect, Report
from backroom.pricing.store import imports
from backroom.pricing.store.records import catalogue

_COUNTED: tuple[Effect, ...] = ("created", "updated", "deleted", "unchanged")


class SalePatch(NamedTuple):
    patch: Fields  # of the activity
    result: PatchResult


class Sales:
    def __init__(self, dry_run: bool) -> None:
        self._any_stored = imports.has_sales()  # many stacks have none, which saves a query for each part
        self._summary = PatchSummary(dry_run)

    def draft(self, draft: Draft, rows: Iterable[tuple[int, Fields, Sale | None]]) -> dict[int, SalePatch]:
        """Takes each row's number, its SKU's patch and its sale. Returns the rows that have or end a sale."""
        wanted = [(imports.sale_id(row[1]["id"]), *row) for row in rows if row[2] or self._any_stored]
        stored = catalogue.stored("activities", (key for key, *_ in wanted)) if self._any_stored else {}
        live, patches = {key for key, activity in stored.items() if not activity.deleted}, {}
        for key, number, sku, sale in wanted:
            stamp = {"updated_at": sku["updated_at"]} if "updated_at" in sku else {}
            if sale:
                patches[number] = {"id": key, "sku": sku["id"], **sale.terms, **stamp}
            elif key in live:
                patches[number] = {"id": key, "deleted": True, **stamp}
        results = draft.apply("activities", list(patches.values())) if patches else ()
        return {number: SalePatch(patches[number], result) for number, result in zip(patches, results, strict=True)}

    def accept(self, sales: Sequence[SalePatch], *, force: bool) -> list[Fields]:
        """Count these for the report, and return the patches that need applying."""
        for sale in sales:
            self._summary.add("activities", sale.result)
        return [sale.patch for sale in sales if force or sale.result.after != sale.result.before]

    def added_to(self, report: Report) -> Report:
        counts = self._summary.counts
        if counts:
            report["sales"] = {effect: counts[effect] for effect in _COUNTED}
        if self._summary.examples:
            report["examples"] = cast("list[Difference]", report["examples"]) + self._summary.examples
        return report
