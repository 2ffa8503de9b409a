"""Stored timelines, read through Redis.

A writer evicts. A reader that misses leaves a lease in the key before it goes to PostgreSQL, and fills the key
only if that lease is still there. So a slow reader cannot bring an old price back, even after a flush.
"""

import itertools
import secrets
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json

from backroom.backbone.stores import cache
from backroom.backbone.stores import database as db
from backroom.pricing import bulk, rule_sets
from backroom.pricing.bulk import JSON_TEXT
from backroom.pricing.rules import times
from backroom.pricing.rules.formats import Decoder, decode_history
from backroom.pricing.rules.history import History
from backroom.pricing.rules.timeline import Timeline

CACHE_SECONDS = 60
_LEASE = "lease:"
_ABSENT = "absent"
_WRITING = "pricing timelines"
# The lease's expiry is kept, so nothing read before a change outlives it by more than CACHE_SECONDS.
_FILL = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') end"
# One look-up for each SKU, in its own partition. `= ANY` would look for all of them in every partition.
_EACH = """json_array_elements_text(:skus) wanted,
           LATERAL (SELECT * FROM pricing_timelines WHERE sku = wanted OFFSET 0) found"""


class Row(NamedTuple):
    sku: str
    revision: int  # raised by every write, and the version in the SKU's events
    version: int  # of the records that it was calculated from
    changed_at: int
    next_change_at: int | None
    history: str | None
    document: str | None  # a deleted SKU keeps its row, so that an older result cannot land after it
    rules: str | None  # the digest of its rule set. A document of version 1 holds its own

    def decoded(self, decoder: Decoder) -> tuple[Timeline, History] | None:
        return _decode(decoder, self.history, self.document, self.rules) if self.history and self.document else None


def rule_documents(rows: Iterable[Row]) -> dict[str, str]:
    return rule_sets.stored({row.rules for row in rows if row.rules})


def _decode(decoder: Decoder, history: str, document: str, rules: str | None = None) -> tuple[Timeline, History]:
    timeline = decoder.timeline(document, rules)
    return timeline, decode_history(history, timeline)


def select(rest: str, **values: object) -> list[Row]:
    """`SELECT ... FROM pricing_timelines rest`."""
    return _rows(f"(SELECT * FROM pricing_timelines {rest}) found", **values)


def _rows(source: str, **values: object) -> list[Row]:
    # A tab or a form feed is never in the JSON that is stored.
    fields = "to_json(sku), revision, version, changed_at, coalesce(next_change_at, 0), history, document, rules"
    sql = f"SELECT string_agg(concat_ws(E'\\t', {fields}), E'\\f') FROM {source}"
    return [_row(*line.split("\t")) for line in (db.value(sql, **values) or "").split("\f") if line]


def _row(
    sku: str,
    revision: str,
    version: str,
    changed: str,
    due: str,
    history: str | None = None,
    document: str | None = None,
    rules: str | None = None,
) -> Row:
    return Row(from_json(sku), int(revision), int(version), int(changed), int(due) or None, history, document, rules)


def stored(skus: Iterable[str]) -> dict[str, Row]:
    return {row.sku: row for row in _rows(_EACH, skus=bulk.listed(skus))}


def versions(skus: Iterable[str]) -> dict[str, int]:
    return db.value(f"SELECT json_object_agg(sku, version) FROM {_EACH}", skus=bulk.listed(skus)) or {}


def write(rows: Iterable[Row]) -> set[str]:
    """Store each row that follows on the stored one, and return those SKUs. The others must be worked out again.

    The revision comes from the same snapshot as the records, so an older result never lands after a newer one.
    """
    texts = {"sku": "text", "history": JSON_TEXT, "document": JSON_TEXT, "rules": "text"}
    columns = dict.fromkeys(Row._fields, "bigint") | texts
    return set(bulk.upsert("pricing_timelines", columns, rows, when="old.revision = excluded.revision - 1"))


def stamp() -> int:
    """The time for `changed_at`, in a transaction that is about to write it. See `await_writers`."""
    db.run("SELECT pg_advisory_xact_lock_shared(hashtextextended(:name, 0))", name=_WRITING)
    return times.now()


def await_writers() -> None:
    """Afterwards, every row with an earlier `changed_at` is committed. So polling by that time misses nothing."""
    with db.transaction():
        db.lock(_WRITING)


def due(now: int, most: int) -> list[Row]:
    """Lock those whose price has changed by itself since they were last announced."""
    return select(
        "WHERE next_change_at <= :now ORDER BY next_change_at LIMIT :most FOR UPDATE SKIP LOCKED", now=now, most=most
    )


def next_change(after: int) -> int | None:
    found: int | None = db.value(
        "SELECT min(next_change_at) FROM pricing_timelines WHERE next_change_at > :after", after=after
    )
    return found


def read(skus: Sequence[str]) -> dict[str, tuple[Timeline, History]]:
    lease = _LEASE + secrets.token_hex(8)
    cached = cache.run((("SET", cache_key(sku), lease, "NX", "GET", "EX", CACHE_SECONDS) for sku in skus), eager=False)
    held = {sku: value or lease for sku, value in zip(skus, cached or [None] * len(skus), strict=True)}
    if leases := {sku: value for sku, value in held.items() if value.startswith(_LEASE)}:
        held |= dict.fromkeys(leases, _ABSENT)
        for sku, row in stored(leases).items():
            if row.document:
                held[sku] = "\t".join(filter(None, (row.history, row.document, row.rules)))
        if cached:
            cache.run(("EVAL", _FILL, 1, cache_key(sku), seen, held[sku]) for sku, seen in leases.items())
    entries = {sku: entry.split("\t") for sku, entry in held.items() if entry != _ABSENT}
    decoder = Decoder(rule_sets.read({digest for entry in entries.values() for digest in entry[2:]}))
    return {sku: _decode(decoder, *entry) for sku, entry in entries.items()}


def evict(skus: Iterable[str]) -> bool:
    by_tag = itertools.groupby(sorted(map(cache_key, skus)), lambda key: key.partition("}")[0])
    return cache.run(("UNLINK", *keys) for _, keys in by_tag) is not None


def cache_key(sku: str) -> str:
    # Keys with one tag share a slot, so a batch is evicted in a few commands; the tags spread over a cluster.
    return f"price:{{{zlib.crc32(sku.encode()) % 16}}}:{sku}"
