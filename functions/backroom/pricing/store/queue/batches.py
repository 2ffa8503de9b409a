"""The queue of SKUs that wait to be calculated, in batches. It is a table: an SQS message only wakes a worker."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.offers import end_of, scope_of, scope_of_tax
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import bulk

SMALL = 1000  # a change of at most this many records or SKUs goes before larger ones
_MOST_STORED = 500  # SKUs in a stored batch. A worker takes several at once, unless one has crashed a worker before
_LOCK = "pricing batch"
_LOWEST_PRIORITY = 10**12  # a batch's priority is the number of SKUs in its change, and the lowest number goes first

SCOPE_COLUMNS = {
    "sku": "key",
    "listing": "listing",
    "shop": "shop",
    "url": "url",
    "marketplace": "coalesce(marketplace, 'generic')",
}


class Batch(NamedTuple):
    id: int
    change_id: str
    version: int  # the `records_version` just after the batch's change was applied
    tries: int
    skus: list[str]
    has_ended_rules: bool
    # None while the batch is still to be calculated. False if its prices are stored, but the old ones could not be
    # evicted from Redis. True once those have expired by themselves.
    cache_expired: bool | None


@dataclass
class Affected:
    """What a change touches: SKUs by id, and the coupons and scopes through which it reaches more."""

    skus: set[str] = field(default_factory=set)
    coupons: set[str] = field(default_factory=set)
    scopes: set[tuple[str, str]] = field(default_factory=set)
    everything: bool = False
    earliest_end: int = times.NEVER  # the earliest `ends_at` among the changed coupons and activities
    linked_coupons: set[str] = field(default_factory=set)  # the coupons that changed relations and blocks name

    def add(self, name: str, *states: Fields) -> None:
        """Add what a record of the list `name` affects.

        Pass both its old and its new state: an activity that moves to another SKU also changes the SKU that it leaves.
        """
        for record in filter(None, states):
            if name == "skus":
                self.skus.add(record["id"])
            elif name == "taxes" and "sku" not in record:
                self.scopes.add(scope_of_tax(record))
            elif "sku" in record:
                self.skus.add(record["sku"])
            elif "scope" in record:
                self.scopes.add(scope_of(record))
            elif name == "freights":
                self.scopes.add(("shop", record["shop"]))
            elif name != "activities":
                self.coupons.add(record.get("coupon") or record["id"])
            if "coupon" in record:
                self.linked_coupons.add(record["coupon"])
            elif name == "history":
                self.earliest_end = times.ALWAYS
            elif "ends_at" in record:
                self.earliest_end = min(self.earliest_end, end_of(record))


def enqueue(change_id: str, affected: Affected, *, lowest_priority: bool = False) -> None:
    """Queue every affected SKU. Call it in the transaction that changed the records, under `applying.LOCK`."""
    # pricing_clock is a table of one row. Its `version` counts the writes to the records: see `records_version`.
    version = db.value("UPDATE pricing_clock SET version = version + 1 RETURNING version")
    where, wanted = in_scopes(
        [*(("sku", sku) for sku in affected.skus), *affected.scopes, *_scopes_of_coupons(affected.coupons)]
    )
    # A deleted SKU is queued only if the change names it, and not through a scope.
    where = f"({where}) AND (NOT deleted OR {bulk.in_list('key', 'named')})"
    # A shop's SKUs stay together, as they mostly share their rules.
    db.run(
        f"""WITH affected AS (
                SELECT key, (row_number() OVER (ORDER BY shop, key) - 1) / :size AS batch FROM pricing_skus
                WHERE {"true" if affected.everything else where}
            ), grouped AS (
                SELECT batch, count(*) AS size, array_agg(key) AS skus FROM affected GROUP BY batch
            ), counted AS (
                UPDATE pricing_changes SET skus = skus + (SELECT coalesce(sum(size), 0) FROM grouped)
                WHERE id = :change RETURNING skus
            ) INSERT INTO pricing_batches (change_id, version, priority, size, skus, has_ended_rules)
              SELECT :change, :version, (SELECT skus FROM counted) + :delay, size, skus, :ended
              FROM grouped ORDER BY batch""",
        change=change_id,
        version=version,
        size=min(PricingSettings.current().batch_size, _MOST_STORED),
        delay=_LOWEST_PRIORITY if lowest_priority else 0,
        ended=has_ended_rules(affected),
        named=bulk.json_list(affected.skus),
        **wanted,
    )


def in_scopes(scopes: Iterable[tuple[str, str]], prefix: str = "") -> tuple[str, dict[str, str]]:
    """SQL for a SKU being in any of these scopes, and its parameters, whose names start with `prefix`."""
    targets = defaultdict(set)
    for scope, target in scopes:
        targets[scope].add(target)
    if "all" in targets:
        return "true", {}
    where = " OR ".join(
        f"categories ?| ARRAY(SELECT json_array_elements_text(:{prefix}category))"
        if scope == "category"
        else bulk.in_list(SCOPE_COLUMNS[scope], prefix + scope)
        for scope in sorted(targets)
    )
    return where or "false", {prefix + scope: bulk.json_list(found) for scope, found in targets.items()}


def has_ended_rules(affected: Affected) -> bool:
    """Whether the change touches coupons or activities that have ended. Those can lower a SKU's prior price."""
    now, linked = times.now(), bulk.json_list(affected.linked_coupons)
    sql = f"SELECT true FROM pricing_coupons WHERE {bulk.in_list('key', 'linked')} AND ends_at <= :now LIMIT 1"
    return affected.earliest_end <= now or bool(affected.linked_coupons and db.value(sql, linked=linked, now=now))


def _scopes_of_coupons(coupons: Collection[str]) -> list[tuple[str, str]]:
    found = f"""FROM (SELECT DISTINCT scope, target FROM pricing_relations
                      WHERE {bulk.in_list("coupon", "coupons")} AND NOT deleted) found"""
    return (
        bulk.select_json("CAST(json_build_array(scope, target) AS text)", found, coupons=bulk.json_list(coupons))
        if coupons
        else []
    )


@contextmanager
def leased(settings: PricingSettings, *, small_only: bool) -> Iterator[list[Batch]]:
    """Lock the most urgent batches, up to the batch size in all. The locks last until the block or the process ends."""
    with db.transaction():
        waiting = db.rows(
            """SELECT id, change_id, size, tries, priority FROM pricing_batches WHERE not_before <= now()
               AND priority <= :priority ORDER BY priority, id LIMIT 100""",
            priority=SMALL if small_only else 2**62,
        )
        held: list[db.Row] = []
        for batch in waiting:
            if held and not _may_join(batch, held, settings.batch_size):
                break
            if not held and batch.priority > SMALL and not db.acquire_slot("pricing", settings.concurrency):
                break
            if db.try_lock(_LOCK, batch.id % 2**31):
                held.append(batch)
        with db.separate_connection():
            # The try is committed first, so that a crash leaves it counted.
            sql = """UPDATE pricing_batches SET tries = tries + 1 WHERE id = ANY(:ids)
                     RETURNING id, change_id, version, tries, to_json(skus) AS skus, has_ended_rules,
                               stale_until < now() AS cache_expired"""
            yield db.records(Batch, sql, ids=[batch.id for batch in held]) if held else []


def _may_join(batch: db.Row, held: Sequence[db.Row], batch_size: int) -> bool:
    if batch.tries or held[0].tries:  # a batch that has crashed a worker is leased alone, so it cannot make others fail
        return False
    # A large change's batches join only each other. The first of them has taken one of the `concurrency` slots.
    is_alike = batch.priority <= SMALL or (batch.change_id, batch.priority) == (held[0].change_id, held[0].priority)
    return is_alike and sum(each.size for each in (*held, batch)) <= batch_size


def delete(batch_ids: Sequence[int]) -> None:
    db.run("DELETE FROM pricing_batches WHERE id = ANY(:ids)", ids=list(batch_ids))


def retry_eviction(batch_ids: Sequence[int], seconds: int) -> None:
    """Schedule another eviction for calculated batches, because Redis was unreachable.

    Retries end after `seconds`, when the old prices in Redis have expired by themselves.
    """
    db.run(
        """UPDATE pricing_batches SET tries = 0, not_before = now() + interval '2 seconds',
           stale_until = coalesce(stale_until, now() + make_interval(secs => :seconds)) WHERE id = ANY(:ids)""",
        ids=list(batch_ids),
        seconds=seconds,
    )


def any_awaits_eviction() -> bool:
    return bool(db.value("SELECT true FROM pricing_batches WHERE stale_until IS NOT NULL LIMIT 1"))


def backlog(limit: int) -> int:
    return int(db.value("SELECT count(*) FROM (SELECT FROM pricing_batches LIMIT :limit) waiting", limit=limit))


def workers() -> int:
    sql = """SELECT count(DISTINCT pid) FROM pg_locks
             WHERE locktype = 'advisory' AND classid = CAST(hashtext(:name) AS oid)"""
    return int(db.value(sql, name=_LOCK))


def pending_skus(skus: Sequence[str]) -> set[str]:
    """Which of these SKUs a change has queued. Their stored prices are out of date, but that is not drift."""
    sql = """SELECT unnest(b.skus) FROM pricing_batches b JOIN pricing_changes c ON c.id = change_id
             WHERE c.kind <> 'recalibration' AND b.skus && CAST(:skus AS text[])"""
    return set(skus) & set(db.column(sql, skus=list(skus))) if skus else set()


def records_version() -> int:
    """The version of the records that this transaction sees. Each `enqueue` raises it by one.

    A timeline stores the version that it was calculated from, so a batch can skip SKUs that are already up to date.
    """
    return int(db.value("SELECT version FROM pricing_clock"))
