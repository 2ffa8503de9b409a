"""Counts what a change's patches did, for its report."""

from collections import Counter
from dataclasses import dataclass, field

from backroom.pricing.changes.draft import CHANGED, PatchResult
from backroom.pricing.rules.inputs.reports import Difference, Effect, Report

_EXAMPLES = 20  # the most examples that are listed for each effect


@dataclass
class PatchSummary:
    with_examples: bool
    counts: Counter[Effect] = field(default_factory=Counter)
    examples: list[Difference] = field(default_factory=list)
    assumed_currency: str | None = None
    currencies: set[str] = field(default_factory=set)  # of the new records

    def add(self, list_name: str, result: PatchResult) -> None:
        self.counts[result.effect] += 1
        if result.effect == "created" and "currency" in result.after.record:
            self.currencies.add(result.after.record["currency"])
        if result.assumes_currency:
            self.assumed_currency = result.currency
        if self.with_examples and result.effect in CHANGED and self.counts[result.effect] <= _EXAMPLES:
            old, new = ({} if state.deleted else state.record for state in (result.before, result.after))
            fields = {name: [old.get(name), new.get(name)] for name in old | new if old.get(name) != new.get(name)}
            self.examples.append(Difference(list=list_name, key=result.key, effect=result.effect, fields=fields))

    def report(self) -> Report:
        report = Report(
            created=self.counts["created"],
            updated=self.counts["updated"],
            deleted=self.counts["deleted"],
            unchanged=self.counts["unchanged"],
            stale=self.counts["stale"],
            currencies=sorted(self.currencies),
        )
        if self.assumed_currency:
            report["assumed_currency"] = self.assumed_currency
        if self.with_examples:
            report["examples"] = self.examples
        return report
