"""One change's review. Lists are reviewed at once, and a large file a piece at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

from backroom.backbone.errors import Permanent
from backroom.pricing.batches import Dirty
from backroom.pricing.patches import CHANGED, Laid
from backroom.pricing.review import coupon_limit
from backroom.pricing.review.impact import Impact
from backroom.pricing.review.warnings import Warnings
from backroom.pricing.rules import times
from backroom.pricing.rules.offers import end_of
from backroom.pricing.view import View

Outcomes = Mapping[str, Sequence[Laid]]  # by list


class Review:
    def __init__(self, *, dry_run: bool) -> None:
        self.warnings = Warnings()
        self.impact = Impact() if dry_run else None

    def add(self, outcomes: Outcomes) -> None:
        """Raises `Permanent` for records that cannot be taken together."""
        changed = {name: [laid for laid in each if laid.effect in CHANGED] for name, each in outcomes.items()}
        view, now = View({name: {laid.key: laid.after for laid in each} for name, each in changed.items()}), times.now()
        refuse_conflicts(view, outcomes, now)
        self.warnings.look_at(view, outcomes, now)
        if self.impact:
            self.impact.add(view, view.skus_reached(dirtied_by(changed)), now)

    def report(self) -> dict[str, Any]:
        return {"warnings": self.warnings.listed()} | (self.impact.report() if self.impact else {})


def dirtied_by(outcomes: Outcomes) -> Dirty:
    dirty = Dirty()
    for name, each in outcomes.items():
        for laid in each:
            dirty.add(name, laid.before.record, laid.after.record)
    return dirty


def refuse_conflicts(view: View, outcomes: Outcomes, now: int) -> None:
    _refuse_unconverted_sales(view, outcomes, now)
    coupon_limit.check(view, outcomes, now)


def _refuse_unconverted_sales(view: View, outcomes: Outcomes, now: int) -> None:
    """A sale at 80 euros must not become one at 80 yen. A SKU that keeps its price only has its currency corrected."""
    converted = {
        laid.key: laid.before.record["currency"]
        for laid in outcomes.get("skus", ())
        if laid.effect == "updated"
        and all(laid.before.record[field] != laid.after.record[field] for field in ("currency", "price"))
    }
    sent = {laid.key for laid in outcomes.get("activities", ())}
    for sale in view.live("activities", "sku", converted):
        if sale["id"] not in sent and end_of(sale) > now:
            raise Permanent(
                "invalid_record",
                f'the SKU "{sale["sku"]}" changes its `currency`, but its activity "{sale["id"]}" is in '
                f"{converted[sale['sku']]}; send its new price in the same change, or delete it first. "
                "Nothing was applied",
            )
