"""Redis, in cluster mode. It is only a cache: every caller also works without it."""

import functools
import math
import os
import time
from collections.abc import Iterable
from typing import Any

from redis.backoff import NoBackoff
from redis.cluster import RedisCluster
from redis.exceptions import RedisClusterException, RedisError
from redis.retry import Retry

from backroom.backbone.errors import Outage
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws

Command = tuple[str | int, ...]

MAX_ARGUMENTS = 3000  # of one command: a serverless cache closes the connection at 4,000
_PAUSE_AFTER_FAILURE_SECONDS = 5
_failed_at = -math.inf


@functools.cache
def _client() -> RedisCluster:
    url = aws.secret("CACHE_SECRET")
    # A handshake with a managed cache, and the table of commands that follows it, take longer than any command.
    seconds = 1 if url.startswith("rediss:") else 0.25
    # redis-py's own retries take 1.7 s to give up on a server that is down.
    return RedisCluster.from_url(
        url,
        decode_responses=True,
        retry=Retry(NoBackoff(), 0),
        socket_connect_timeout=seconds,
        socket_timeout=seconds,
    )


def run(commands: Iterable[Command], *, eager: bool = True) -> list[Any] | None:
    """Each command's reply, in one round trip to each node. None when there is no Redis, or it cannot be reached.

    With `eager=False`, Redis is not even tried if it failed a moment ago.
    """
    global _failed_at
    if not os.environ["CACHE_SECRET"] or (not eager and time.monotonic() < _failed_at + _PAUSE_AFTER_FAILURE_SECONDS):
        return None
    try:
        pipeline = _client().pipeline()
        for command in commands:
            # Unless told, redis-py turns the old value that SET ... GET answers with into a boolean.
            pipeline.execute_command(*command, **({"get": True} if command[0] == "SET" else {}))
        return list(pipeline.execute())
    except (RedisError, RedisClusterException, Outage) as error:
        logger.warning("going on without Redis", cause=type(error).__name__)
        _client.cache_clear()
        _failed_at = time.monotonic()
        return None
