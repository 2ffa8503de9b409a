"""Applies patches to the stored records in memory. Changes, imports, dry runs and simulations all use this."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from backroom.pricing.changes.currencies import Currencies, NoCurrency, PossibleCurrencies
from backroom.pricing.rules.inputs import faults, records
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.offers import marketplace_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import Effect
from backroom.pricing.rules.values import times
from backroom.pricing.store.queue import overtakers
from backroom.pricing.store.queue.overtakers import OvertakingPatch
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue import StoredRecord
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

CHANGED = ("created", "updated", "deleted")

_NOTHING = StoredRecord({}, True, None)


class PatchResult(NamedTuple):
    key: str
    effect: Effect
    before: StoredRecord
    after: StoredRecord
    currency: str | None
    fault: Fault | None
    assumes_currency: bool = False
    large_change: Fault | None = None


PatchResults = Mapping[str, Sequence[PatchResult]]  # maps a list's name to its results, in the order of the patches


class InvalidRecord(NamedTuple):
    path: str  # such as coupons[2]
    key: str
    fault: Fault


def invalid_records(results: PatchResults) -> list[InvalidRecord]:
    return [
        InvalidRecord(f"{list_name}[{index}]", result.key, result.fault)
        for list_name, of_list in results.items()
        for index, result in enumerate(of_list)
        if result.fault
    ]


def fingerprint(results: PatchResults) -> str:
    """A digest of the patched records, as they were before."""
    states = {
        json.dumps([list_name, result.key, result.before.record, result.before.deleted], sort_keys=True)
        for list_name, of_list in results.items()
        for result in of_list
    }
    return hashlib.sha256("".join(sorted(states)).encode()).hexdigest()


@dataclass
class Draft:
    """The catalogue as it would be after the patches applied so far. `overlay` has the records that differ."""

    default_currency: str | None
    # The change's position. If given, the draft does not see what newer changes have written.
    position: int | None = None
    file_currencies: Callable[[], PossibleCurrencies] | None = None
    overlay: dict[str, dict[str, StoredRecord]] = field(default_factory=dict)
    overtaking: dict[str, list[OvertakingPatch]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._marketplaces = catalogue.marketplaces()
        self._layers = {layer.name for policy in self._marketplaces.values() for layer in policy.layers}
        self._known: dict[str, dict[str, StoredRecord]] = {}
        self._currencies = Currencies(self.default_currency, self._marketplaces, self.file_currencies)

    def apply(
        self, list_name: str, patches: Sequence[Fields], signs: Sequence[PossibleCurrencies] = ()
    ) -> Iterator[PatchResult]:
        """Apply patches to one list, and yield a result for each.

        For a file, `signs` has one entry for each patch: the currencies that the row's currency signs may stand for.
        """
        keys = [records.key_of(list_name, patch) for patch in patches]
        written = self.overlay.setdefault(list_name, {})
        known = self._known[list_name] = self._known.get(list_name) or self._read(list_name, keys)
        if list_name == "skus":
            self._currencies.note_skus(patches)
        owner_of = self._owners(list_name, [*patches, *(each.record for each in known.values())])
        for key, patch, possible in zip_longest(keys, patches, signs):
            before = known.get(key, _NOTHING)
            after = _merged(before, patch)
            if after is None:
                yield PatchResult(key, "stale", before, before, None, None)
                continue
            record, fault, assumed, owner = after.record, None, False, owner_of(after.record)
            # An activity or freight whose SKUs do not exist yet stores the currency of its sign, so that the SKUs can
            # be checked against it when they arrive.
            needed = records.needs_currency(list_name, record) or (possible and list_name != "coupons" and not owner)
            if needed and not after.deleted and "currency" not in record:
                try:
                    kept = before.record.get("currency")  # a patch cannot clear a required currency with null
                    record["currency"], assumed = (kept, False) if kept else self._currencies.choose(record, possible)
                except NoCurrency as missing:
                    fault = missing.fault
            currency = owner.get("currency") or record.get("currency")
            if record.get("currency", currency) != currency:
                owner_name = "shop" if list_name == "freights" else "SKU"
                fault = Fault("currency", f"is not that of its {owner_name}, {currency}")
            fault = None if after.deleted else self._fault(list_name, record, patch, currency) or fault
            if not fault and after != before:
                known[key] = written[key] = after
            effect: Effect = "bad" if fault else _effect(before, after)
            large_change = None
            if effect in ("created", "updated"):
                # A new activity is compared with its SKU's price.
                usual = before.record or ({"price": owner["price"]} if "price" in owner else {})
                large_change = faults.large_change(list_name, usual, record) if usual else None
            yield PatchResult(key, effect, before, after, currency, fault, assumed and not fault, large_change)

    def _read(self, list_name: str, keys: Sequence[str]) -> dict[str, StoredRecord]:
        """The stored records with these keys, as they were before any newer change overtook this one.

        `apply` reads each list only once, so a second call for the same list must patch the same records.
        """
        found = catalogue.stored(list_name, keys)
        self.overtaking[list_name] = [] if self.position is None else overtakers.newer(self.position, list_name, keys)
        return found | {each.key: each.before for each in reversed(self.overtaking[list_name])}

    def _fault(self, list_name: str, record: Fields, patch: Fields, currency: str | None) -> Fault | None:
        if marketplace_of(record) not in self._marketplaces:
            return Fault("marketplace", f"is not one of {', '.join(self._marketplaces)}")
        if patch.get("layer") and patch["layer"] not in self._layers:
            return Fault("layer", f"is not one of {', '.join(sorted(self._layers))}")
        return next(faults.find(list_name, record, currency), None)

    def _owners(self, list_name: str, given: Sequence[Fields]) -> Callable[[Fields], Fields]:
        """A function that gives what decides a record's currency: its SKU, or a freight's shop."""
        reader = CatalogueReader(self.overlay)
        if list_name in ("activities", "history"):
            skus = {sku["id"]: sku for sku in reader.live("skus", "key", filter(None, (x.get("sku") for x in given)))}
            return lambda record: skus.get(record.get("sku"), {})
        shops: dict[str | None, Fields] = {}
        if list_name == "freights":
            for (_, shop), kinds in reader.kinds({("shop", each["shop"]) for each in given}).items():
                if len(currencies := {currency for _, currency in kinds}) == 1:
                    shops[shop] = {"currency": min(currencies)}
        return lambda record: shops.get(record.get("shop"), {})


def _merged(before: StoredRecord, patch: Fields) -> StoredRecord | None:
    """The record with the patch applied. None if the patch's `updated_at` is older than the record's."""
    fields = before.record | patch
    deleted, stamp = bool(fields.pop("deleted", False)), fields.pop("updated_at", before.updated_at)
    if stamp and before.updated_at and times.instant_of(stamp) < times.instant_of(before.updated_at):
        return None
    if None in fields.values():
        fields = {name: value for name, value in fields.items() if value is not None}
    return StoredRecord(fields, deleted, stamp)


def _effect(before: StoredRecord, after: StoredRecord) -> Effect:
    if before.deleted != after.deleted:
        return "deleted" if after.deleted else "created"
    return "unchanged" if after.deleted or before.record == after.record else "updated"
