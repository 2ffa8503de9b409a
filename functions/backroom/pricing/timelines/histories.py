"""Updates a SKU's price history when it gets a new timeline."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from backroom.pricing.rules import history, imported_history, timeline
from backroom.pricing.rules.history import History
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import times
from backroom.pricing.store.records.catalogue_reader import CatalogueReader


@dataclass
class Histories:
    now: int
    days: int  # the prior price's window
    offers: Offers
    load_whole_offers: Callable[[], Offers]  # loads `offers` again with all ended rules. Few calculations need that

    def updated(self, past: History | None, old: Timeline | None, new: Timeline, has_ended_rules: bool) -> History:
        """The history after the timeline `new` replaces `old`.

        `has_ended_rules` says whether imported history, or coupons or activities that have already ended, were sent
        since `past` was stored.
        """
        if past is None or past.currency != new.sku.currency:
            begun = history.begin(self._whole(new, new.sku.price), self.now, self.days)
            return self._with_imported(begun, new) if new.sku.id in self._imported else begun
        past = history.replace_timeline(past, old, new, self.now)
        if not has_ended_rules or past.first_sent <= past.began - history.MOST_DAYS * times.DAY:
            return past
        if past.has_imported or new.sku.id in self._imported:
            return self._with_imported(past, new)
        return history.with_ended_rules(past, self._whole(new, past.first_price), self.days)

    def _with_imported(self, past: History, built: Timeline) -> History:
        periods = imported_history.periods(self._imported.get(built.sku.id, ()), past.currency, past.first_sent)
        return imported_history.applied(past, self._whole(built, past.first_price), periods)

    @functools.cached_property
    def _imported(self) -> dict[str, list[Fields]]:
        by_sku = defaultdict(list)
        for record in CatalogueReader().live("history", "sku", self.offers.skus):
            by_sku[record["sku"]].append(record)
        return by_sku

    def _whole(self, built: Timeline, price: int) -> Timeline:
        """The timeline with all of its ended rules, and with `price` as the SKU's own."""
        if built.is_whole and price == built.sku.price:
            return built
        offers = self.offers if built.is_whole else self._whole_offers
        return timeline.build(*offers.terms(built.sku.id, price=price), any_tie=True)

    @functools.cached_property
    def _whole_offers(self) -> Offers:
        return self.load_whole_offers()
