"""Calculating dirty SKUs: read the records, build the timelines, store them, evict the old, and announce."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules import history, timeline
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import batches, catalogue, changes, rule_sets, timeline_cache, timelines
from backroom.pricing.store.catalogue_reader import CatalogueReader
from backroom.pricing.store.timelines import TimelineRow
from backroom.pricing.timelines import price_events
from backroom.pricing.timelines.histories import Histories
from backroom.pricing.timelines.price_events import Entry

_WHEN_STORED = -1  # a `changed_at` that is set as its row is written


@dataclass(frozen=True)
class Trigger:
    """Why a SKU is calculated."""

    change: db.Row
    version: int  # a timeline from this version of the records on settles it
    force: bool = False
    has_ended_rules: bool = False

    def after(self, earlier: "Debt") -> "Debt":
        force, has_ended_rules = self.force or earlier.force, self.has_ended_rules or earlier.has_ended_rules
        return Trigger(self.change, self.version, force, has_ended_rules)

    @property
    def is_check(self) -> bool:
        return bool(self.change.kind == "recalibration")


@dataclass
class Results:
    rows: list[TimelineRow] = field(default_factory=list)
    rule_sets: dict[str, str] = field(default_factory=dict)  # those that the rows start or stop naming, by digest
    entries: dict[str, Entry] = field(default_factory=dict)
    drifted: list[str] = field(default_factory=list)


def calculate_next(settings: PricingSettings, *, small_only: bool = False) -> bool:
    """Whether there was a batch to calculate."""
    with batches.leased(settings, small_only=small_only) as held:
        if not held:
            return False
        ids, origins = [batch.id for batch in held], changes.by_id([batch.change_id for batch in held])
        logger.set_correlation_id(origins[held[0].change_id].correlation_id)
        if held[0].tries > lifecycle.MAX_TRIES:
            detail = f'calculating the batch of "{held[0].skus[0]}" crashed its worker {lifecycle.MAX_TRIES} times'
            lifecycle.fail(
                held[0].change_id, "worker_crashed", f"{detail}; the records are stored, but its prices are old"
            )
            batches.delete(ids)
            return True
        debts: dict[str, Trigger] = {}
        for batch in sorted(held, key=lambda batch: batch.version):
            if batch.cache_expired is None:  # otherwise it is stored already, and only waits for the cache
                change = origins[batch.change_id]
                debt = Trigger(change, batch.version, change.force, batch.has_ended_rules)
                debts |= {sku: debt.after(debts[sku]) if sku in debts else debt for sku in batch.skus}
        while debts:
            debts = {sku: debts[sku] for sku in store_results(calculate(debts), debts)}
        # Every SKU, not just those written here: whoever wrote the others may have died before evicting.
        evicted = timeline_cache.evict(sku for batch in held for sku in batch.skus)
        batches.delete([batch.id for batch in held if evicted or batch.cache_expired])
        if not evicted:
            batches.await_cache(ids, timeline_cache.CACHE_SECONDS)
    return True


def calculate(debts: Mapping[str, Trigger]) -> Results:
    results = Results()
    with db.transaction(snapshot=True):
        version = db.value("SELECT version FROM pricing_clock")
        calculated = timelines.versions(debts)
        # A SKU that several changes touched is calculated once, by whichever comes first.
        due = [
            sku
            for sku, debt in debts.items()
            if debt.force or debt.is_check or debt.has_ended_rules or calculated.get(sku, 0) < debt.version
        ]
        if not due:
            return results
        before = timelines.stored(sku for sku in due if sku in calculated)
        now = times.now()
        offers = CatalogueReader().offers(due, trimmed_at=now)
        gone = [sku for sku in before if sku not in offers.skus]
        for sku, tombstone in catalogue.stored("skus", gone).items() if gone else ():
            if "price" not in tombstone.record:  # erased, and not merely deleted
                before[sku] = before[sku]._replace(history=None)
        histories = Histories(
            now, PricingSettings.current().prior_price_days, offers, lambda: CatalogueReader().offers(due)
        )
        calculation = _Calculation(version, histories, timelines.rule_documents(before.values()), results)
        for sku in due:
            calculation.follow(before.get(sku) or TimelineRow(sku, 0, 0, now, None, None, None, None), debts[sku])
        late = batches.pending_skus(results.drifted)
    results.drifted = [sku for sku in results.drifted if sku not in late]
    return results


class _Calculation:
    """Adds to the results the row that comes after each old one, and what is announced of it."""

    def __init__(self, version: int, histories: Histories, rule_documents: dict[str, str], results: Results) -> None:
        self._version, self._histories, self._documents, self._results = version, histories, rule_documents, results
        self._now, self._offers, self._decoder = histories.now, histories.offers, Decoder(rule_documents)

    def follow(self, old: TimelineRow, debt: Trigger) -> None:
        exists = old.sku in self._offers.skus
        new, entry = self._repriced(old, debt) if exists else self._deleted(old, debt)
        if debt.change.dry_run or (debt.is_check and new == old):
            return
        # Written even when nothing differs, or a late, older result would win.
        self._results.rows.append(new._replace(revision=old.revision + 1, version=self._version))
        if entry:
            self._results.entries[old.sku] = entry
        if new.rules != old.rules:
            for digest in filter(None, (old.rules, new.rules)):
                self._results.rule_sets[digest] = self._documents[digest]

    def _repriced(self, old: TimelineRow, debt: Trigger) -> tuple[TimelineRow, Entry | None]:
        now, built = self._now, timeline.build(*self._offers.terms(old.sku))
        document, (digest, rules) = formats.encode_timeline(built), formats.encode_rules(built.rules)
        if (document, digest) == (old.document, old.rules) and not (debt.force or debt.has_ended_rules):
            return old, None
        self._documents[digest] = rules
        earlier = self._decoder.timeline(old.document, old.rules) if old.document else None
        if debt.is_check and (earlier is None or timeline.has_drifted(earlier, built, now)):
            self._results.drifted.append(old.sku)
        past = formats.decode_history(old.history, earlier or built) if old.history else None
        past = self._histories.after(past, earlier, built, debt.has_ended_rules)
        changed = (
            earlier is None
            or (old.next_change_at is not None and old.next_change_at <= now)  # a boundary not yet announced
            or timeline.prices_differ(earlier, built, now)
        )
        ahead = price_events.outlook(built, now)
        row = TimelineRow(
            old.sku,
            old.revision,
            old.version,
            _WHEN_STORED if changed else old.changed_at,
            price_events.next_change(ahead),
            formats.encode_history(past),
            document,
            digest,
        )
        announced = changed or debt.force
        return row, price_events.entry(old.sku, old.revision + 1, built.sku.currency, ahead) if announced else None

    def _deleted(self, old: TimelineRow, debt: Trigger) -> tuple[TimelineRow, Entry | None]:
        """Its history stays for its return, or a night's absence from a feed would hide a prior price."""
        if old.document is None:
            return old, None
        if debt.is_check:
            self._results.drifted.append(old.sku)
        decoded = old.decoded(self._decoder)
        past = formats.encode_history(history.advance(decoded[1], decoded[0], self._now)) if decoded else None
        row = TimelineRow(old.sku, old.revision, old.version, _WHEN_STORED, None, past, None, None)
        return row, price_events.deletion(old.sku, old.revision + 1)


def store_results(results: Results, debts: Mapping[str, Trigger]) -> Sequence[str]:
    """Store and announce together. Returns the SKUs that someone else has written meanwhile."""
    rule_sets.save(results.rule_sets)  # by itself, so that workers that share one do not wait for each other
    with db.transaction():
        now = timelines.begin_write()
        rows = [row._replace(changed_at=now) if row.changed_at == _WHEN_STORED else row for row in results.rows]
        written = timelines.write(rows) if rows else set()
        overtaken = [row.sku for row in results.rows if row.sku not in written]
        by_change = defaultdict(list)
        for sku, entry in results.entries.items():
            if sku in written:
                by_change[debts[sku].change.id].append(entry)
        for entries in by_change.values():
            price_events.announce(entries, debts[entries[0]["sku"]].change)
        if drifted := [sku for sku in results.drifted if sku not in overtaken]:
            logger.warning("prices had drifted", skus=len(drifted))
            changes.add_drift(debts[drifted[0]].change.id, drifted)
    return overtaken
