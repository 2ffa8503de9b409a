"""Calculates queued SKUs: reads the records, builds and stores timelines, publishes them, and evicts the old ones."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from backroom.backbone.models import Error
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules import history, timeline
from backroom.pricing.rules.history import History
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.prices import past_prices, rule_sets, timeline_cache, timelines
from backroom.pricing.store.prices.past_prices import PastPrice
from backroom.pricing.store.prices.timelines import TimelineRow
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.store.queue.batches import Batch
from backroom.pricing.store.queue.changes import ChangeRow
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue_reader import CatalogueReader
from backroom.pricing.timelines import price_events
from backroom.pricing.timelines.histories import Histories
from backroom.pricing.timelines.price_events import Entry

_WHEN_STORED = -1  # a placeholder for `changed_at`, which `store_results` replaces with the time of writing
_EVERY_VERSION = 2**62


@dataclass(frozen=True)
class Trigger:
    """Why a SKU is calculated."""

    change: ChangeRow
    version: int  # a timeline that was built from this version of the records, or a later one, is up to date
    force: bool = False
    has_ended_rules: bool = False

    def merged_with(self, earlier: "Trigger") -> "Trigger":
        force, has_ended_rules = self.force or earlier.force, self.has_ended_rules or earlier.has_ended_rules
        return Trigger(self.change, self.version, force, has_ended_rules)

    @property
    def is_recalibration(self) -> bool:
        return self.change.kind == "recalibration"

    @functools.cached_property
    def outdated_below(self) -> int:
        """A stored timeline with a lower version than this is calculated again."""
        return _EVERY_VERSION if self.force or self.is_recalibration or self.has_ended_rules else self.version


@dataclass
class Results:
    rows: list[TimelineRow] = field(default_factory=list)
    # Digest -> document, for each rule set that a row starts or stops using.
    rule_sets: dict[str, str] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    drifted: list[str] = field(default_factory=list)
    ended_prices: list[PastPrice] = field(default_factory=list)
    erased: set[str] = field(default_factory=set)


def calculate_next(settings: PricingSettings, *, small_only: bool = False) -> bool:
    """Calculate the most urgent batches. False if there were none."""
    with batches.leased(settings, small_only=small_only) as leased:
        if not leased:
            return False
        first, ids = leased[0], [batch.id for batch in leased]
        origins = changes.by_id([batch.change_id for batch in leased])
        logger.set_correlation_id(origins[first.change_id].correlation_id)
        if first.tries > lifecycle.MAX_TRIES:
            detail = (
                f'calculating the batch of "{first.skus[0]}" crashed its worker {lifecycle.MAX_TRIES} times; '
                "the records are stored, but its prices are old"
            )
            lifecycle.fail(first.change_id, Error(code="worker_crashed", detail=detail))
            batches.delete(ids)
            return True
        triggers = _triggers(leased, origins)
        while triggers:
            conflicting = store_results(calculate(triggers), triggers)
            triggers = {sku: triggers[sku] for sku in conflicting}
        # Evict every SKU, not only those written here. Another worker may have written one and died before evicting it.
        evicted = timeline_cache.evict(sku for batch in leased for sku in batch.skus)
        batches.delete([batch.id for batch in leased if evicted or batch.cache_expired])
        if not evicted:
            batches.retry_eviction(ids, timeline_cache.CACHE_SECONDS)
    return True


def _triggers(leased: Sequence[Batch], origins: Mapping[str, ChangeRow]) -> dict[str, Trigger]:
    """Maps each SKU to its trigger. A SKU that is in several batches is attributed to the newest change."""
    triggers: dict[str, Trigger] = {}
    for batch in sorted(leased, key=lambda batch: batch.version):
        if batch.cache_expired is None:  # otherwise the batch is calculated, and only its eviction is left
            change = origins[batch.change_id]
            trigger = Trigger(change, batch.version, change.force, batch.has_ended_rules)
            triggers |= {sku: trigger.merged_with(triggers[sku]) if sku in triggers else trigger for sku in batch.skus}
    return triggers


def calculate(triggers: Mapping[str, Trigger]) -> Results:
    results = Results()
    with db.transaction(snapshot=True):
        version = batches.records_version()
        # Skip SKUs that are up to date. One that several changes touched is calculated only for the first batch.
        found = timelines.older_than(max(each.outdated_below for each in triggers.values()), triggers)
        before = {row.sku: row for row in found if row.version < triggers[row.sku].outdated_below}
        if not before:
            return results
        due, now = list(before), times.now()
        offers = CatalogueReader().offers(due, trimmed_at=now)
        gone = [sku for sku in before if sku not in offers.skus]
        for sku, tombstone in catalogue.stored("skus", gone).items() if gone else ():
            if "price" not in tombstone.record:  # erased, and not merely deleted
                before[sku] = before[sku]._replace(history=None)
                results.erased.add(sku)
        histories = Histories(
            now, PricingSettings.current().prior_price_days, offers, lambda: CatalogueReader().offers(due)
        )
        calculation = _Calculation(version, histories, timelines.rule_documents(before.values()), results)
        for sku, row in before.items():
            calculation.add(row if row.revision else row._replace(changed_at=now), triggers[sku])
        late = batches.pending_skus(results.drifted)
    results.drifted = [sku for sku in results.drifted if sku not in late]
    return results


class _Calculation:
    """Works out each SKU's next row and its entry in `price.changed`, and adds them to the results."""

    def __init__(self, version: int, histories: Histories, rule_documents: dict[str, str], results: Results) -> None:
        self._version, self._histories, self._documents, self._results = version, histories, rule_documents, results
        self._now, self._offers, self._decoder = histories.now, histories.offers, Decoder(rule_documents)

    def add(self, old: TimelineRow, trigger: Trigger) -> None:
        exists = old.sku in self._offers.skus
        new, entry = self._repriced(old, trigger) if exists else self._deleted(old, trigger)
        if trigger.change.dry_run or (trigger.is_recalibration and new == old):
            return
        # Write the row even if nothing differs. Its new revision stops a slower worker from storing an older result.
        self._results.rows.append(new._replace(revision=old.revision + 1, version=self._version))
        if entry:
            self._results.entries[old.sku] = entry
        if new.rules != old.rules:
            for digest in filter(None, (old.rules, new.rules)):
                self._results.rule_sets[digest] = self._documents[digest]

    def _repriced(self, old: TimelineRow, trigger: Trigger) -> tuple[TimelineRow, Entry | None]:
        now, built = self._now, timeline.build(*self._offers.terms(old.sku))
        document, (digest, rules) = formats.encode_timeline(built), formats.encode_rules(built.rules)
        if (document, digest) == (old.document, old.rules) and not (trigger.force or trigger.has_ended_rules):
            return old, None
        self._documents[digest] = rules
        earlier = self._decoder.timeline(old.document, old.rules, lazily=True) if old.document else None
        if trigger.is_recalibration and (earlier is None or timeline.has_drifted(earlier, built, now)):
            self._results.drifted.append(old.sku)
        past = formats.decode_history(old.history, earlier or built) if old.history else None
        updated = self._histories.updated(past, earlier, built, trigger.has_ended_rules)
        if past and earlier:
            self._keep_ended_prices(past, earlier, updated)
        changed = (
            earlier is None
            or (old.next_change_at is not None and old.next_change_at <= now)  # a timed change is unpublished
            or timeline.prices_differ(earlier, built, now)
        )
        upcoming = price_events.present_and_next(built, now)
        row = TimelineRow(
            old.sku,
            old.revision,
            old.version,
            _WHEN_STORED if changed else old.changed_at,
            price_events.next_change(upcoming),
            formats.encode_history(updated),
            document,
            digest,
        )
        if not (changed or trigger.force):
            return row, None
        return row, price_events.entry(old.sku, old.revision + 1, built.sku.currency, upcoming)

    def _deleted(self, old: TimelineRow, trigger: Trigger) -> tuple[TimelineRow, Entry | None]:
        """The row and the event entry of a deleted SKU.

        The history is kept. Otherwise a SKU that is missing from one night's import would lose its prior price.
        """
        if old.document is None:
            return old, None
        if trigger.is_recalibration:
            self._results.drifted.append(old.sku)
        if decoded := old.decoded(self._decoder):
            self._keep_ended_prices(decoded[1], decoded[0], None)
        past = formats.encode_history(history.advance(decoded[1], decoded[0], self._now)) if decoded else None
        row = TimelineRow(old.sku, old.revision, old.version, _WHEN_STORED, None, past, None, None)
        return row, price_events.deletion(old.sku, old.revision + 1)

    def _keep_ended_prices(self, past: History, old: Timeline, updated: History | None) -> None:
        """Add the prices that held under the old timeline and hold no longer. `updated` is None on deletion."""
        periods = history.periods(past, old, self._now)
        if updated and (updated.currency, updated.goods) == (periods[-1].currency, periods[-1].goods):
            periods.pop()
        self._results.ended_prices += [
            PastPrice(old.sku.id, *each) for each in periods if each.starts_at < each.ends_at
        ]


def store_results(results: Results, triggers: Mapping[str, Trigger]) -> Sequence[str]:
    """Store and publish in one transaction. Returns the SKUs that another worker has written meanwhile."""
    rule_sets.save(results.rule_sets)  # committed first, so that workers with the same rules do not block
    with db.transaction():
        now = timelines.begin_write()
        rows = [row._replace(changed_at=now) if row.changed_at == _WHEN_STORED else row for row in results.rows]
        written = timelines.write(rows) if rows else set()
        conflicting = [row.sku for row in results.rows if row.sku not in written]
        if ended := [price for price in results.ended_prices if price.sku in written]:
            past_prices.add(ended)
        if erased := results.erased & written:
            past_prices.erase(erased)
        by_change = defaultdict(list)
        for sku, entry in results.entries.items():
            if sku in written:
                by_change[triggers[sku].change.id].append(entry)
        for entries in by_change.values():
            price_events.publish(entries, triggers[entries[0]["sku"]].change)
        if drifted := [sku for sku in results.drifted if sku not in conflicting]:
            logger.warning("prices had drifted", skus=len(drifted))
            changes.add_drift(triggers[drifted[0]].change.id, drifted)
    return conflicting
