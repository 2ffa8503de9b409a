"""Calculating dirty SKUs: read the records, build the timelines, store them, evict the old, and announce."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic_core import to_json

from backroom.backbone import database as db
from backroom.backbone.logs import logger
from backroom.pricing import announcements, batches, catalogue, changes, store, timelines
from backroom.pricing.announcements import Entry
from backroom.pricing.rules import history, timeline, times
from backroom.pricing.rules.offers import Offers
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.settings import PricingSettings
from backroom.pricing.timelines import Row


@dataclass(frozen=True)
class Debt:
    """Why a SKU is calculated."""

    change: db.Row
    version: int  # a timeline from this version of the records on settles it
    force: bool = False

    @property
    def is_check(self) -> bool:
        return bool(self.change.kind == "recalibration")


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)
    drifted: list[str] = field(default_factory=list)


def calculate_next(settings: PricingSettings, *, small_only: bool = False) -> bool:
    """Whether there was a batch to calculate."""
    with batches.leased(settings, small_only=small_only) as held:
        if not held:
            return False
        ids, origins = [batch.id for batch in held], store.changes([batch.change_id for batch in held])
        logger.set_correlation_id(origins[held[0].change_id].correlation_id)
        if held[0].tries > changes.TRIES:
            detail = f'calculating the batch of "{held[0].skus[0]}" crashed its worker {changes.TRIES} times'
            changes.fail(
                held[0].change_id, "worker_crashed", f"{detail}; the records are stored, but its prices are old"
            )
            batches.settle(ids)
            return True
        debts: dict[str, Debt] = {}
        for batch in sorted(held, key=lambda batch: batch.version):
            if batch.cache_expired is None:  # otherwise it is stored already, and only waits for the cache
                change = origins[batch.change_id]
                debt, forced = Debt(change, batch.version, change.force), Debt(change, batch.version, True)
                debts |= {sku: forced if sku in debts and debts[sku].force else debt for sku in batch.skus}
        while debts:
            debts = {sku: debts[sku] for sku in store_results(work_out(debts), debts)}
        # Every SKU, not just those written here: whoever wrote the others may have died before evicting.
        evicted = timelines.evict(sku for batch in held for sku in batch.skus)
        batches.settle([batch.id for batch in held if evicted or batch.cache_expired])
        if not evicted:
            batches.await_cache(ids, timelines.CACHE_SECONDS)
    return True


def work_out(debts: Mapping[str, Debt]) -> Results:
    results = Results()
    with db.transaction(snapshot=True):
        version = db.value("SELECT version FROM pricing_clock")
        calculated = timelines.versions(debts)
        # A SKU that several changes touched is calculated once, by whichever comes first.
        due = [
            sku for sku, debt in debts.items() if debt.force or debt.is_check or calculated.get(sku, 0) < debt.version
        ]
        if not due:
            return results
        before = timelines.stored(sku for sku in due if sku in calculated)
        offers, now = catalogue.offers(due), times.now()
        gone = [sku for sku in before if sku not in offers.skus]
        for sku, tombstone in catalogue.stored("skus", gone).items() if gone else ():
            if "price" not in tombstone.record:  # erased, and not merely deleted
                before[sku] = before[sku]._replace(history=None)
        known: dict[str, RuleSet] = {}
        for sku in due:
            old, debt = before.get(sku) or Row(sku, 0, 0, now, None, None, None), debts[sku]
            new, entry = _follow(old, offers, now, debt.force, known)
            if debt.is_check and new.document == old.document:
                continue
            results.drifted += [sku] if debt.is_check else []
            if not debt.change.dry_run:
                # Written even when nothing differs, or a late, older result would win.
                results.rows.append(new._replace(version=version))
                results.entries |= {sku: entry} if entry else {}
        late = batches.owed(results.drifted)
    results.drifted = [sku for sku in results.drifted if sku not in late]
    return results


def _follow(old: Row, offers: Offers, now: int, force: bool, known: dict[str, RuleSet]) -> tuple[Row, Entry | None]:
    """The row that comes after `old`, and what is announced of it."""
    sku, revision = old.sku, old.revision + 1
    if sku not in offers.skus:
        return _deleted(old, now, known), announcements.deletion(sku, revision) if old.document else None
    built = timeline.build(*offers.terms(sku))
    document = timeline.encode(built)
    if document == old.document and not force:
        return old._replace(revision=revision), None
    earlier = timeline.decode(old.document, known) if old.document else None
    ahead, past = announcements.outlook(built, now), history.carry(old.past, earlier, built, now)
    changed = (
        earlier is None
        or (old.next_change_at is not None and old.next_change_at <= now)  # a boundary not yet announced
        or (earlier.sku.currency, to_json(earlier.sku.freights)) != (built.sku.currency, to_json(built.sku.freights))
        or announcements.outlook(earlier, now) != ahead
    )
    row = Row(
        sku,
        revision,
        0,
        now if changed else old.changed_at,
        announcements.next_change(ahead),
        timelines.encode_history(past),
        document,
    )
    return row, announcements.entry(sku, revision, built.sku.currency, ahead) if changed or force else None


def _deleted(old: Row, now: int, known: dict[str, RuleSet]) -> Row:
    """Its history stays for its return, or a night's absence from a feed would hide a prior price."""
    decoded = old.decoded(known)
    past = timelines.encode_history(history.advance(decoded[1], decoded[0], now)) if decoded else old.history
    return Row(old.sku, old.revision + 1, 0, now if old.document else old.changed_at, None, past, None)


def store_results(results: Results, debts: Mapping[str, Debt]) -> Sequence[str]:
    """Store and announce together. Returns the SKUs that someone else has written meanwhile."""
    with db.transaction():
        written = timelines.write(results.rows) if results.rows else set()
        overtaken = [row.sku for row in results.rows if row.sku not in written]
        by_change = defaultdict(list)
        for sku, entry in results.entries.items():
            if sku in written:
                by_change[debts[sku].change.id].append(entry)
        for entries in by_change.values():
            announcements.announce(entries, debts[entries[0]["sku"]].change)
        if drifted := [sku for sku in results.drifted if sku not in overtaken]:
            logger.warning("prices had drifted", skus=len(drifted))
            store.add_drift(debts[drifted[0]].change.id, drifted)
    return overtaken
