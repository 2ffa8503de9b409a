"""One change's review. Lists are reviewed at once, and a large file a piece at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

from backroom.pricing.changes.draft import CHANGED, PatchResult
from backroom.pricing.changes.review import coupon_limit, currency_conflicts
from backroom.pricing.changes.review.impact import Impact
from backroom.pricing.changes.review.warnings import Warnings
from backroom.pricing.rules.values import times
from backroom.pricing.store.batches import Affected
from backroom.pricing.store.catalogue_reader import CatalogueReader

Outcomes = Mapping[str, Sequence[PatchResult]]  # by list


class Review:
    def __init__(self, *, dry_run: bool) -> None:
        self.warnings = Warnings()
        self.impact = Impact() if dry_run else None

    def add(self, outcomes: Outcomes) -> None:
        """Raises `Permanent` for records that cannot be taken together."""
        changed = {name: [laid for laid in each if laid.effect in CHANGED] for name, each in outcomes.items()}
        view, now = (
            CatalogueReader({name: {laid.key: laid.after for laid in each} for name, each in changed.items()}),
            times.now(),
        )
        currency_conflicts.check(view, outcomes, now)
        coupon_limit.check(view, outcomes, now)
        self.warnings.look_at(view, outcomes, now)
        if self.impact:
            self.impact.add(view, view.skus_reached(affected_by(changed)), now)

    def report(self) -> dict[str, Any]:
        return {"warnings": self.warnings.listed()} | (self.impact.report() if self.impact else {})


def affected_by(outcomes: Outcomes) -> Affected:
    dirty = Affected()
    for name, each in outcomes.items():
        for laid in each:
            dirty.add(name, laid.before.record, laid.after.record)
    return dirty
