"""Runs every check on one change. Records sent as JSON are reviewed all at once, and a large file in pieces."""

from backroom.pricing.changes.draft import CHANGED, PatchResults
from backroom.pricing.changes.review import coupon_limit, currency_conflicts
from backroom.pricing.changes.review.impact import Impact
from backroom.pricing.changes.review.warnings import Warnings
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.rules.values import times
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.records.catalogue_reader import CatalogueReader


class Review:
    def __init__(self, *, dry_run: bool) -> None:
        self.warnings = Warnings()
        self.impact = Impact() if dry_run else None

    def add(self, results: PatchResults) -> None:
        """Check these patch results, and collect their warnings. Raises `Permanent` if the change must be refused."""
        changed = {
            list_name: [result for result in of_list if result.effect in CHANGED]
            for list_name, of_list in results.items()
        }
        overlay = {list_name: {each.key: each.after for each in of_list} for list_name, of_list in changed.items()}
        reader, now = CatalogueReader(overlay), times.now()
        currency_conflicts.check(reader, results, now)
        coupon_limit.check(reader, results, now)
        self.warnings.inspect(reader, results, now)
        if self.impact:
            self.impact.add(reader, reader.skus_reached(affected_by(changed)), now)

    def report(self) -> Report:
        return Report(warnings=self.warnings.listed()) | (self.impact.report() if self.impact else Report())


def affected_by(results: PatchResults) -> Affected:
    affected = Affected()
    for list_name, of_list in results.items():
        for result in of_list:
            affected.add(list_name, result.before.record, result.after.record)
    return affected
