"""Laying records over the stored ones, without writing. Changes, files, dry runs and simulations all do it here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backroom.pricing import catalogue, overtaking
from backroom.pricing.catalogue import Stored
from backroom.pricing.overtaking import Overtaker
from backroom.pricing.rules import records, times
from backroom.pricing.rules.records import Fields

_EXAMPLES = 20
_NOTHING = Stored({}, True, None)


class Laid(NamedTuple):
    key: str
    effect: str  # created, updated, deleted, unchanged, stale or bad
    before: Stored
    after: Stored
    currency: str | None
    fault: tuple[str, str] | None  # (field, what is wrong with it)
    assumes_currency: bool = False


@dataclass
class Draft:
    """The catalogue as it would be after the patches laid so far."""

    default_currency: str
    position: int | None = None  # of the change that is laid: it sees the records as they were at its turn
    overlay: dict[str, dict[str, Stored]] = field(default_factory=dict)
    overtakers: dict[str, list[Overtaker]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._marketplaces = catalogue.marketplaces()
        self._layers = {layer.name for policy in self._marketplaces.values() for layer in policy.layers}
        self._known: dict[str, dict[str, Stored]] = {}

    def lay(self, name: str, patches: Sequence[Fields]) -> Iterator[Laid]:
        keys = [records.key_of(name, patch) for patch in patches]
        written = self.overlay.setdefault(name, {})
        known = self._known[name] = self._known.get(name) or self._read(name, keys)
        defaults = {"currency": self.default_currency} if name in ("skus", "coupons") else {}
        currencies = (
            self._currencies([*patches, *(each.record for each in known.values())]) if name == "activities" else {}
        )
        for key, patch in zip(keys, patches, strict=True):
            before = known.get(key, _NOTHING)
            after = _laid_over(before, patch, defaults)
            if after is None:
                yield Laid(key, "stale", before, before, None, None)
                continue
            currency = after.record.get("currency") or currencies.get(after.record.get("sku", ""))
            fault = None if after.deleted else self._fault(name, after.record, patch, currency)
            if not fault and after != before:
                known[key] = written[key] = after
            named = patch.get("currency", before.record.get("currency"))
            assumes = "currency" in after.record and not (fault or named)
            yield Laid(key, "bad" if fault else _effect(before, after), before, after, currency, fault, assumes)

    def _read(self, name: str, keys: Sequence[str]) -> dict[str, Stored]:
        """A list is read once, for the first patches. Any that follow are to the same records."""
        found = catalogue.stored(name, keys)
        self.overtakers[name] = [] if self.position is None else overtaking.newer(self.position, name, keys)
        return found | {each.key: each.before for each in reversed(self.overtakers[name])}

    def _fault(self, name: str, whole: Fields, patch: Fields, currency: str | None) -> tuple[str, str] | None:
        if whole.get("marketplace", "generic") not in self._marketplaces:
            return "marketplace", f"is not one of {', '.join(self._marketplaces)}"
        if patch.get("layer") and patch["layer"] not in self._layers:
            return "layer", f"is not one of {', '.join(sorted(self._layers))}"
        return next(records.faults(name, whole, currency), None)

    def _currencies(self, activities: Sequence[Fields]) -> dict[str, str]:
        """An activity is in its SKU's currency."""
        skus = {each["sku"] for each in activities if each.get("sku")}
        drafted = self.overlay.get("skus", {})
        found = catalogue.stored("skus", skus - drafted.keys()) | drafted
        return {sku: each.record["currency"] for sku, each in found.items() if not each.deleted}


def _laid_over(before: Stored, patch: Fields, defaults: Fields) -> Stored | None:
    """None when the patch is older than what is stored."""
    fields = before.record | patch
    deleted, stamp = bool(fields.pop("deleted", False)), fields.pop("updated_at", before.updated_at)
    if stamp and before.updated_at and times.instant_of(stamp) < times.instant_of(before.updated_at):
        return None
    if None in fields.values():
        fields = {name: value for name, value in fields.items() if value is not None}
    return Stored(fields if deleted else defaults | fields, deleted, stamp)


def _effect(before: Stored, after: Stored) -> str:
    if before.deleted != after.deleted:
        return "deleted" if after.deleted else "created"
    return "unchanged" if after.deleted or before.record == after.record else "updated"


@dataclass
class Tally:
    """What patches did or would do: counts, and for a dry run the first few differences."""

    with_examples: bool
    counts: Counter[str] = field(default_factory=Counter)
    examples: list[dict[str, Any]] = field(default_factory=list)
    assumed_currency: str | None = None

    def add(self, name: str, laid: Laid) -> None:
        self.counts[laid.effect] += 1
        if laid.assumes_currency:
            self.assumed_currency = laid.currency
        if (
            self.with_examples
            and laid.effect in ("created", "updated", "deleted")
            and self.counts[laid.effect] <= _EXAMPLES
        ):
            old, new = ({} if state.deleted else state.record for state in (laid.before, laid.after))
            fields = {each: [old.get(each), new.get(each)] for each in old | new if old.get(each) != new.get(each)}
            self.examples.append({"list": name, "key": laid.key, "effect": laid.effect, "fields": fields})

    def report(self) -> dict[str, Any]:
        counts = {effect: self.counts[effect] for effect in ("created", "updated", "deleted", "unchanged", "stale")}
        assumed = {"assumed_currency": self.assumed_currency} if self.assumed_currency else {}
        return counts | assumed | ({"examples": self.examples} if self.with_examples else {})
