"""Counters for rate limits and quotas. They are in PostgreSQL, so that a limit holds on a stack without Redis."""

import time
from collections.abc import Mapping

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.stores import database as db


def count_request(limits: Mapping[str, int]) -> None:
    """Count one request under each name in turn, and refuse it at the first that is past its limit."""
    for name, most in limits.items():
        if add(name, 1, 60) > most:
            wait = {"Retry-After": str(60 - int(time.time()) % 60)}
            raise Problem(429, "rate_limited", f"at most {most} requests a minute", wait)


def add(name: str, amount: int, window_seconds: int) -> int:
    """Add to a counter that starts again with each window, and return its sum."""
    window_end = (int(time.time()) // window_seconds + 1) * window_seconds
    counted: int = db.value(
        """INSERT INTO rates VALUES (:name, :last_minute, :amount)
           ON CONFLICT (name, minute) DO UPDATE SET count = rates.count + :amount RETURNING count""",
        name=crypto.keyed_hash(name),  # it may hold a visitor's address
        last_minute=window_end // 60 - 1,
        amount=amount,
    )
    return counted


def delete_expired() -> None:
    db.run("DELETE FROM rates WHERE minute < :now", now=int(time.time()) // 60)
