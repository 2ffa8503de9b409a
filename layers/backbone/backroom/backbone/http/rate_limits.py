"""Counters for rate limits and quotas. They are in PostgreSQL, so that a limit holds on a stack without Redis."""

import time
from collections.abc import Mapping

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import store


def count_request(limits: Mapping[str, int]) -> None:
    """Count a request against each counter, and raise a 429 at the first that is over its limit.

    `limits` maps a counter's name to the requests that it allows in a minute.
    """
    for name, limit in limits.items():
        if add(name, 1, 60) > limit:
            wait = {"Retry-After": str(60 - int(time.time()) % 60)}
            raise Problem(429, "rate_limited", f"at most {limit} requests a minute", wait)


def add(name: str, amount: int, window_seconds: int) -> int:
    """Add to a counter that starts again with each window, and return its sum."""
    window_end = (int(time.time()) // window_seconds + 1) * window_seconds
    # The name is hashed because it may hold a visitor's address.
    return store.add_to_counter(crypto.keyed_hash(name), window_end // 60 - 1, amount)


def delete_expired() -> None:
    store.delete_counters(before_minute=int(time.time()) // 60)
