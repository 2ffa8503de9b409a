"""Stored rule sets. The SKUs that share a policy and coupons share one, which is named by its digest."""

from collections.abc import Collection, Mapping

from backroom.backbone.stores import cache
from backroom.backbone.stores import database as db
from backroom.pricing import bulk

_CACHE_SECONDS = 60
# Longer than any function runs, or Redis keeps a timeline that names the rule set.
_GRACE = "interval '1 hour'"
_SWEPT_AT_ONCE = 50_000


def stored(digests: Collection[str]) -> dict[str, str]:
    where = bulk.among("digest", "digests")
    sql = f"SELECT string_agg(digest || E'\\t' || document, E'\\f') FROM pricing_rule_sets WHERE {where}"
    lines = db.value(sql, digests=bulk.listed(digests)) if digests else None
    return dict(line.split("\t") for line in lines.split("\f")) if lines else {}


def read(digests: Collection[str]) -> dict[str, str]:
    """Through Redis. A digest's document never changes, so nothing has to be evicted."""
    cached = cache.run((("GET", cache_key(digest)) for digest in digests), eager=False) if digests else None
    found = {digest: document for digest, document in zip(digests, cached or (), strict=False) if document}
    missed = stored([digest for digest in digests if digest not in found])
    if cached and missed:
        cache.run(("SET", cache_key(digest), document, "EX", _CACHE_SECONDS) for digest, document in missed.items())
    return found | missed


def save(documents: Mapping[str, str]) -> None:
    """Call it just before timelines start or stop naming these. `remove_unused` looks at each after the grace."""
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


def cache_key(digest: str) -> str:
    return f"price-rules:{digest}"
