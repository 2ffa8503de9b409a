"""Stored rule sets. The SKUs that share a policy and coupons share one, which is named by its digest."""

from collections.abc import Collection, Mapping

from backroom.backbone.stores import database as db
from backroom.pricing.store import bulk

_CACHE_BYTES = 8_000_000
# How long an unused rule set is kept. It must outlast any running function, and any timeline cached in Redis.
_GRACE = "interval '1 hour'"
_SWEPT_AT_ONCE = 50_000
_cache: dict[str, str] = {}


def stored(digests: Collection[str]) -> dict[str, str]:
    where = bulk.in_list("digest", "digests")
    sql = f"SELECT string_agg(digest || E'\\t' || document, E'\\f') FROM pricing_rule_sets WHERE {where}"
    lines = db.value(sql, digests=bulk.json_list(digests)) if digests else None
    return dict(line.split("\t") for line in lines.split("\f")) if lines else {}


def read(digests: Collection[str]) -> dict[str, str]:
    """Like `stored`, with a cache in this process. A digest's document never changes, so it cannot be stale."""
    if missed := stored([digest for digest in digests if digest not in _cache]):
        found = {digest: _cache[digest] for digest in digests if digest in _cache} | missed
        if sum(map(len, _cache.values())) > _CACHE_BYTES:
            _cache.clear()
        _cache.update(found)
    return {digest: _cache[digest] for digest in digests}


def save(documents: Mapping[str, str]) -> None:
    """Store rule sets, given as {digest: document}. Call it just before timelines start or stop using them.

    After `_GRACE`, `remove_unused` deletes those of them that no timeline uses.
    """
    if documents:
        db.run(
            f"""INSERT INTO pricing_rule_sets (digest, document, check_at)
                SELECT split_part(line, E'\\t', 1), split_part(line, E'\\t', 2), now() + {_GRACE}
                FROM string_to_table(:lines, E'\\f') line
                ON CONFLICT (digest) DO UPDATE SET check_at = excluded.check_at""",
            lines="\f".join(f"{digest}\t{documents[digest]}" for digest in sorted(documents)),
        )


def remove_unused() -> int:
    sql = f"""WITH due AS (
                  SELECT digest, EXISTS (SELECT FROM pricing_timelines WHERE rules = digest OFFSET 0) AS used
                  FROM pricing_rule_sets WHERE check_at < now() LIMIT {_SWEPT_AT_ONCE} FOR UPDATE SKIP LOCKED
              ), kept AS (
                  UPDATE pricing_rule_sets SET check_at = NULL WHERE digest IN (SELECT digest FROM due WHERE used)
              ), removed AS (
                  DELETE FROM pricing_rule_sets WHERE digest IN (SELECT digest FROM due WHERE NOT used) RETURNING 1
              ) SELECT count(*) FROM removed"""
    return int(db.value(sql))
