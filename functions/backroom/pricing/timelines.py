"""Stored timelines, read through Redis.

A writer evicts. A reader that misses leaves a lease in the key before it goes to PostgreSQL, and fills the key
only if that lease is still there. So a slow reader cannot bring an old price back, even after a flush.
"""

import json
import secrets
from collections.abc import Sequence

from backroom.backbone import cache
from backroom.pricing import store
from backroom.pricing.price import Step
from backroom.pricing.timeline import Interval, Timeline

CACHE_SECONDS = 60
_LEASE = "lease:"
_ABSENT = "absent"
# The lease's expiry is kept, so nothing read before a change outlives it by more than CACHE_SECONDS.
_FILL = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') end"


def encode(timeline: Timeline) -> str:
    return json.dumps(timeline, separators=(",", ":"))


def decode(document: str) -> Timeline:
    currency, tracks = json.loads(document)
    return Timeline(
        currency,
        {
            track: [Interval(starts_at, tuple(Step(*step) for step in steps)) for starts_at, steps in intervals]
            for track, intervals in tracks.items()
        },
    )


def read(skus: Sequence[str]) -> dict[str, Timeline]:
    lease = _LEASE + secrets.token_hex(8)
    cached = cache.run(("SET", cache_key(sku), lease, "NX", "GET", "EX", CACHE_SECONDS) for sku in skus)
    held = {sku: value or lease for sku, value in zip(skus, cached or [None] * len(skus), strict=True)}
    if leases := {sku: value for sku, value in held.items() if value.startswith(_LEASE)}:
        held |= dict.fromkeys(leases, _ABSENT) | store.timelines(list(leases))
        if cached:
            cache.run(("EVAL", _FILL, 1, cache_key(sku), seen, held[sku]) for sku, seen in leases.items())
    return {sku: decode(document) for sku, document in held.items() if document != _ABSENT}


def evict(skus: Sequence[str]) -> bool:
    return cache.run(("UNLINK", cache_key(sku)) for sku in skus) is not None


def cache_key(sku: str) -> str:
    return f"price:{sku}"
