"""Chooses the currency of a new record that names none."""

import functools
from collections.abc import Callable, Collection, Mapping

from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.marketplaces import Marketplace, built_in
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.store.records import catalogue

# The currencies that a file's signs and codes leave possible: None if it has none, and empty if they contradict.
PossibleCurrencies = frozenset[str] | None

_HOW = "give it one (in a file, as a column or as `currency` in `defaults`), or set `pricing.currency`"


class NoCurrency(Exception):
    def __init__(self, reason: str) -> None:
        problem = f"is missing, and {reason}"
        self.fault = Fault("currency", f"{problem}; {_HOW}", "missing_currency", problem)


class Currencies:
    def __init__(
        self,
        setting: str | None,
        marketplaces: Mapping[str, Marketplace],
        of_file: Callable[[], PossibleCurrencies] | None,
    ) -> None:
        self._setting, self._marketplaces, self._of_file = setting, marketplaces, of_file
        self._sent: set[str] = set()

    def note_skus(self, patches: Collection[Fields]) -> None:
        """Remember the currencies of this change's SKUs, so that `choose` counts them like those of stored SKUs."""
        named = {(each.get("currency"), each.get("marketplace")) for each in patches if not each.get("deleted")}
        self._sent.update(filter(None, (currency or self._of_marketplace(name) for currency, name in named)))

    def choose(self, record: Fields, of_row: PossibleCurrencies) -> tuple[str, bool]:
        """The currency, and whether it is assumed rather than written in the record's file."""
        of_file = self._of_file() if self._of_file and len(of_row or ()) != 1 else None
        possible = (of_row & of_file or of_row) if of_row and of_file else of_row or of_file
        if possible and len(possible) == 1:
            return min(possible), False
        assumed = self._of_marketplace(record.get("marketplace")) or self._setting
        if not assumed and of_file != frozenset() and len(in_use := self._stored | self._sent) == 1:
            assumed = min(in_use)
        if possible and assumed not in possible:
            raise NoCurrency("the file's currency sign may stand for several")
        if not assumed:
            raise NoCurrency("there is no one currency that all SKUs have")
        return assumed, True

    def _of_marketplace(self, name: str | None) -> str | None:
        """The marketplace's currency. A user's policy without one inherits it from the built-in one it replaces."""
        policies = (each.get(name or "generic") for each in (self._marketplaces, built_in()))
        return next((policy.currency for policy in policies if policy and policy.currency), None)

    @functools.cached_property
    def _stored(self) -> set[str]:
        return catalogue.some_currencies()
