"""Redis, in cluster mode. It only ever makes things faster: each caller has a way on without it."""

import functools
import math
import time
from collections.abc import Iterable
from typing import Any

from redis.backoff import NoBackoff
from redis.cluster import RedisCluster
from redis.exceptions import RedisClusterException, RedisError
from redis.retry import Retry

from backroom.backbone import aws
from backroom.backbone.logs import logger

Command = tuple[str | int, ...]

_REST_SECONDS = 5
_failed_at = -math.inf


@functools.cache
def _client() -> RedisCluster:
    # redis-py's own retries take 1.7 s to give up on a server that is down.
    return RedisCluster.from_url(
        aws.secret("CACHE_SECRET"),
        decode_responses=True,
        retry=Retry(NoBackoff(), 0),
        socket_connect_timeout=0.25,
        socket_timeout=0.25,
    )


def run(commands: Iterable[Command], *, eager: bool = True) -> list[Any] | None:
    """Each command's reply, in one round trip to each node. None when Redis cannot be reached.

    A caller that is not `eager` does not wait for a Redis that failed a moment ago.
    """
    global _failed_at
    if not eager and time.monotonic() < _failed_at + _REST_SECONDS:
        return None
    try:
        pipeline = _client().pipeline()
        for command in commands:
            # Unless told, redis-py turns the old value that SET ... GET answers with into a boolean.
            pipeline.execute_command(*command, **({"get": True} if command[0] == "SET" else {}))
        return list(pipeline.execute())
    except (RedisError, RedisClusterException) as error:
        logger.warning("going on without Redis", cause=type(error).__name__)
        _client.cache_clear()
        _failed_at = time.monotonic()
        return None
