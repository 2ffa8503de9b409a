"""Laying records over the stored ones, without writing. Changes, files, dry runs and simulations all do it here."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from backroom.pricing.changes.currencies import Currencies, NoCurrency, PossibleCurrencies
from backroom.pricing.rules import records
from backroom.pricing.rules.records import Fields
from backroom.pricing.rules.values import times
from backroom.pricing.store import catalogue, overtakers
from backroom.pricing.store.catalogue import StoredRecord
from backroom.pricing.store.catalogue_reader import CatalogueReader
from backroom.pricing.store.overtakers import Overtaker

CHANGED = ("created", "updated", "deleted")
_EXAMPLES = 20
_NOTHING = StoredRecord({}, True, None)


class PatchResult(NamedTuple):
    key: str
    effect: str  # created, updated, deleted, unchanged, stale or bad
    before: StoredRecord
    after: StoredRecord
    currency: str | None
    fault: tuple[str, str] | None  # (field, what is wrong with it)
    assumes_currency: bool = False
    suspicious_move: tuple[str, str] | None = None  # (field, how it moves)


@dataclass
class Draft:
    """The catalogue as it would be after the patches laid so far."""

    default_currency: str | None
    position: int | None = None  # of the change that is laid: it sees the records as they were at its turn
    file_currencies: Callable[[], PossibleCurrencies] | None = None
    overlay: dict[str, dict[str, StoredRecord]] = field(default_factory=dict)
    overtakers: dict[str, list[Overtaker]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._marketplaces = catalogue.marketplaces()
        self._layers = {layer.name for policy in self._marketplaces.values() for layer in policy.layers}
        self._known: dict[str, dict[str, StoredRecord]] = {}
        self._currencies = Currencies(self.default_currency, self._marketplaces, self.file_currencies)

    def lay(
        self, name: str, patches: Sequence[Fields], signs: Sequence[PossibleCurrencies] = ()
    ) -> Iterator[PatchResult]:
        """`signs` has, for each row of a file, the currencies that its cells may be in."""
        keys = [records.key_of(name, patch) for patch in patches]
        written = self.overlay.setdefault(name, {})
        known = self._known[name] = self._known.get(name) or self._read(name, keys)
        if name == "skus":
            self._currencies.note_skus(patches)
        owner_of = self._owners(name, [*patches, *(each.record for each in known.values())])
        for key, patch, possible in zip_longest(keys, patches, signs):
            before = known.get(key, _NOTHING)
            after = _laid_over(before, patch)
            if after is None:
                yield PatchResult(key, "stale", before, before, None, None)
                continue
            record, fault, assumed, owner = after.record, None, False, owner_of(after.record)
            # A sign on an activity or a freight that comes before its SKUs is kept, to be checked against them.
            needed = records.needs_currency(name, record) or (possible and name != "coupons" and not owner)
            if needed and not after.deleted and "currency" not in record:
                try:
                    kept = before.record.get("currency")  # null cannot clear one that is needed
                    record["currency"], assumed = (kept, False) if kept else self._currencies.choose(record, possible)
                except NoCurrency as lacking:
                    fault = "currency", str(lacking)
            currency = owner.get("currency") or record.get("currency")
            if record.get("currency", currency) != currency:
                fault = "currency", f"is not that of its {'SKU' if name == 'activities' else 'shop'}, {currency}"
            fault = None if after.deleted else self._fault(name, record, patch, currency) or fault
            if not fault and after != before:
                known[key] = written[key] = after
            effect, move = "bad" if fault else _effect(before, after), None
            if effect in ("created", "updated"):
                # A new sale moves the price away from its SKU's.
                usual = before.record or ({"price": owner["price"]} if "price" in owner else {})
                move = records.suspicious_move(name, usual, record) if usual else None
            yield PatchResult(key, effect, before, after, currency, fault, assumed and not fault, move)

    def _read(self, name: str, keys: Sequence[str]) -> dict[str, StoredRecord]:
        """A list is read once, for the first patches. Any that follow are to the same records."""
        found = catalogue.stored(name, keys)
        self.overtakers[name] = [] if self.position is None else overtakers.newer(self.position, name, keys)
        return found | {each.key: each.before for each in reversed(self.overtakers[name])}

    def _fault(self, name: str, whole: Fields, patch: Fields, currency: str | None) -> tuple[str, str] | None:
        if whole.get("marketplace", "generic") not in self._marketplaces:
            return "marketplace", f"is not one of {', '.join(self._marketplaces)}"
        if patch.get("layer") and patch["layer"] not in self._layers:
            return "layer", f"is not one of {', '.join(sorted(self._layers))}"
        return next(records.faults(name, whole, currency), None)

    def _owners(self, name: str, given: Sequence[Fields]) -> Callable[[Fields], Fields]:
        """Finds an activity's SKU, or for a freight the one currency of its shop's SKUs, as they have none."""
        view = CatalogueReader(self.overlay)
        if name == "activities":
            skus = {sku["id"]: sku for sku in view.live("skus", "key", filter(None, (x.get("sku") for x in given)))}
            return lambda record: skus.get(record.get("sku"), {})
        shops: dict[str | None, Fields] = {}
        if name == "freights":
            for (_, shop), kinds in view.kinds({("shop", each["shop"]) for each in given}).items():
                if len(currencies := {currency for _, currency in kinds}) == 1:
                    shops[shop] = {"currency": min(currencies)}
        return lambda record: shops.get(record.get("shop"), {})


def _laid_over(before: StoredRecord, patch: Fields) -> StoredRecord | None:
    """None when the patch is older than what is stored."""
    fields = before.record | patch
    deleted, stamp = bool(fields.pop("deleted", False)), fields.pop("updated_at", before.updated_at)
    if stamp and before.updated_at and times.instant_of(stamp) < times.instant_of(before.updated_at):
        return None
    if None in fields.values():
        fields = {name: value for name, value in fields.items() if value is not None}
    return StoredRecord(fields, deleted, stamp)


def _effect(before: StoredRecord, after: StoredRecord) -> str:
    if before.deleted != after.deleted:
        return "deleted" if after.deleted else "created"
    return "unchanged" if after.deleted or before.record == after.record else "updated"


@dataclass
class PatchSummary:
    """What patches did or would do: counts, and for a dry run the first few differences."""

    with_examples: bool
    counts: Counter[str] = field(default_factory=Counter)
    examples: list[dict[str, Any]] = field(default_factory=list)
    assumed_currency: str | None = None
    currencies: set[str] = field(default_factory=set)  # of the new records

    def add(self, name: str, laid: PatchResult) -> None:
        self.counts[laid.effect] += 1
        if laid.effect == "created" and "currency" in laid.after.record:
            self.currencies.add(laid.after.record["currency"])
        if laid.assumes_currency:
            self.assumed_currency = laid.currency
        if self.with_examples and laid.effect in CHANGED and self.counts[laid.effect] <= _EXAMPLES:
            old, new = ({} if state.deleted else state.record for state in (laid.before, laid.after))
            fields = {each: [old.get(each), new.get(each)] for each in old | new if old.get(each) != new.get(each)}
            self.examples.append({"list": name, "key": laid.key, "effect": laid.effect, "fields": fields})

    def report(self) -> dict[str, Any]:
        counts = {effect: self.counts[effect] for effect in ("created", "updated", "deleted", "unchanged", "stale")}
        assumed = {"assumed_currency": self.assumed_currency} if self.assumed_currency else {}
        return (
            counts
            | assumed
            | {"currencies": sorted(self.currencies)}
            | ({"examples": self.examples} if self.with_examples else {})
        )
