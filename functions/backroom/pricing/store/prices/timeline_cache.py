"""Stored timelines, read through Redis.

Writers only evict. A reader that misses puts a lease in the key before it reads PostgreSQL, and fills the key only
if its lease is still there. So a slow reader cannot bring back an old price, even after Redis was flushed.
"""

import itertools
import secrets
import zlib
from collections.abc import Iterable, Sequence

from backroom.backbone.stores import cache
from backroom.pricing.rules.history import History
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.timeline import Timeline
from backroom.pricing.store.prices import rule_sets, timelines

CACHE_SECONDS = 60
_LEASE = "lease:"
_ABSENT = "absent"
# Fills a key only if it still holds the lease. KEEPTTL keeps the lease's expiry, so a price that was read before a
# change is cached for at most CACHE_SECONDS after it.
_FILL = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') end"


def read(skus: Sequence[str]) -> dict[str, tuple[Timeline, History]]:
    lease = _LEASE + secrets.token_hex(8)
    cached = cache.run((("SET", cache_key(sku), lease, "NX", "GET", "EX", CACHE_SECONDS) for sku in skus), eager=False)
    held = {sku: value or lease for sku, value in zip(skus, cached or [None] * len(skus), strict=True)}
    if leases := {sku: value for sku, value in held.items() if value.startswith(_LEASE)}:
        held |= dict.fromkeys(leases, _ABSENT)
        for sku, row in timelines.stored(leases).items():
            if row.document:
                held[sku] = "\t".join(filter(None, (row.history, row.document, row.rules)))
        if cached:
            cache.run(("EVAL", _FILL, 1, cache_key(sku), seen, held[sku]) for sku, seen in leases.items())
    entries = {sku: entry.split("\t") for sku, entry in held.items() if entry != _ABSENT}
    decoder = Decoder(rule_sets.read({digest for entry in entries.values() for digest in entry[2:]}))
    return {sku: timelines.decode(decoder, *entry) for sku, entry in entries.items()}


def evict(skus: Iterable[str]) -> bool:
    """Returns False if the cache may still hold these timelines."""
    if not cache.exists():
        return True
    by_tag = itertools.groupby(sorted(map(cache_key, skus)), lambda key: key.partition("}")[0])
    return cache.run(("UNLINK", *keys) for _, keys in by_tag) is not None


def cache_key(sku: str) -> str:
    # The number in braces is a Redis Cluster hash tag. Keys with the same tag can be deleted in one command, and 16
    # tags still spread the keys over the cluster.
    return f"price:{{{zlib.crc32(sku.encode()) % 16}}}:{sku}"
