"""Counting requests by the minute. It is in PostgreSQL, so that a limit holds on a stack without Redis."""

import time
from collections.abc import Mapping

from backroom.backbone import crypto
from backroom.backbone import database as db
from backroom.backbone.errors import Problem


def count(limits: Mapping[str, int]) -> None:
    """Count one request under each name in turn, and refuse it at the first that is past its limit."""
    minute, second = divmod(int(time.time()), 60)
    for name, most in limits.items():
        counted = db.value(
            """INSERT INTO rates VALUES (:name, :minute, 1)
               ON CONFLICT (name, minute) DO UPDATE SET count = rates.count + 1 RETURNING count""",
            name=crypto.digest(name),  # it may hold a visitor's address
            minute=minute,
        )
        if counted > most:
            raise Problem(429, "rate_limited", f"at most {most} requests a minute", {"Retry-After": str(60 - second)})


def forget() -> None:
    db.run("DELETE FROM rates WHERE minute < :now", now=int(time.time()) // 60)
