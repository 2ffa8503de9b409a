"""The SQL of stored timelines, one row for each SKU. Price reads go through timeline_cache.py."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import from_json

from backroom.backbone.stores import database as db
from backroom.pricing.rules.history import History
from backroom.pricing.rules.storage.formats import Decoder, decode_history
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.rules.values import times
from backroom.pricing.store import bulk
from backroom.pricing.store.bulk import JSON_TEXT
from backroom.pricing.store.prices import rule_sets

_WRITING = "pricing timelines"
# One look-up for each SKU, in its own partition. `= ANY` would look for all of them in every partition.
_WANTED = "json_array_elements_text(:skus) wanted"
_ITS_ROW = "LATERAL (SELECT * FROM pricing_timelines WHERE sku = wanted OFFSET 0) found"


class TimelineRow(NamedTuple):
    sku: str
    revision: int  # raised by every write. `price.changed` sends it as the SKU's `version`
    version: int  # the `batches.records_version` that the timeline was calculated from
    changed_at: int
    next_change_at: int | None
    history: str | None
    document: str | None  # None for a deleted SKU. Its row stays, so that a slow worker cannot store an old price
    rules: str | None  # the rule set's digest. None for format version 1, where `document` contains the rule set

    def decoded(self, decoder: Decoder) -> tuple[Timeline, History] | None:
        return decode(decoder, self.history, self.document, self.rules) if self.history and self.document else None


def rule_documents(rows: Iterable[TimelineRow]) -> dict[str, str]:
    return rule_sets.stored({row.rules for row in rows if row.rules})


def decode(decoder: Decoder, history: str, document: str, rules: str | None = None) -> tuple[Timeline, History]:
    timeline = decoder.timeline(document, rules)
    return timeline, decode_history(history, timeline)


def _select(rest: str, **values: object) -> list[TimelineRow]:
    """`SELECT ... FROM pricing_timelines rest`."""
    return _rows(f"(SELECT * FROM pricing_timelines {rest}) found", **values)


def _rows(source: str, **values: object) -> list[TimelineRow]:
    # Fields are joined by tabs and rows by form feeds. The stored JSON contains neither.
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
) -> TimelineRow:
    return TimelineRow(
        from_json(sku), int(revision), int(version), int(changed), int(due) or None, history, document, rules
    )


def stored(skus: Iterable[str]) -> dict[str, TimelineRow]:
    return {row.sku: row for row in _rows(f"{_WANTED}, {_ITS_ROW}", skus=bulk.json_list(skus))}


def older_than(version: int, skus: Iterable[str]) -> list[TimelineRow]:
    """These SKUs' rows that have a lower version. A SKU without a row gets an empty one, with revision 0."""
    source = f"""(SELECT wanted AS sku, coalesce(revision, 0) AS revision, coalesce(version, 0) AS version,
                         coalesce(changed_at, 0) AS changed_at, next_change_at, history, document, rules
                  FROM {_WANTED} LEFT JOIN {_ITS_ROW} ON true) filled WHERE version < :version"""
    return _rows(source, skus=bulk.json_list(skus), version=version)


def write(rows: Iterable[TimelineRow]) -> set[str]:
    """Store each row whose revision is one above the stored one, and return those SKUs.

    The others must be calculated again. The revision was read in the same snapshot as the records, so an older result
    can never overwrite a newer one.
    """
    texts = {"sku": "text", "history": JSON_TEXT, "document": JSON_TEXT, "rules": "text"}
    columns = dict.fromkeys(TimelineRow._fields, "bigint") | texts
    return set(bulk.upsert("pricing_timelines", columns, rows, when="old.revision = excluded.revision - 1"))


def begin_write() -> int:
    """Take the shared lock that `await_writers` waits for, and return the time to store as `changed_at`.

    Call it in the transaction that writes timelines.
    """
    db.run("SELECT pg_advisory_xact_lock_shared(hashtextextended(:name, 0))", name=_WRITING)
    return times.now()


def await_writers() -> None:
    """Wait until every running write of timelines has ended, so that an export by `changed_at` misses no row."""
    with db.transaction():
        db.lock(_WRITING)


def lock_due(now: int, limit: int) -> list[TimelineRow]:
    """Lock and return the rows whose price changed, as a rule started or ended, since their last `price.changed`."""
    return _select(
        "WHERE next_change_at <= :now ORDER BY next_change_at LIMIT :limit FOR UPDATE SKIP LOCKED", now=now, limit=limit
    )


def next_change(after: int) -> int | None:
    found: int | None = db.value(
        "SELECT min(next_change_at) FROM pricing_timelines WHERE next_change_at > :after", after=after
    )
    return found


def page(after: str, limit: int, changed_since: int | None, now: int) -> list[TimelineRow]:
    """The rows that follow the SKU `after`. With `changed_since`, only changed ones, including deleted SKUs."""
    # A price that has changed with time counts, even if its event has not been sent yet.
    which = "document IS NOT NULL" if changed_since is None else "(changed_at >= :since OR next_change_at <= :now)"
    rest = f"WHERE sku > :after AND {which} ORDER BY sku LIMIT :limit"
    return _select(rest, after=after, limit=limit, since=changed_since, now=now)
