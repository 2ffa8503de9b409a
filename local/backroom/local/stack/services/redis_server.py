"""The stack's private Redis: a cluster of one node, as ElastiCache Serverless is a cluster. It keeps nothing."""

import secrets
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from backroom.local.stack.data.folder import DataFolder
from backroom.local.stack.services.service import Service, free_port


class Redis(Service):
    name = "Redis"

    def __init__(self, folder: DataFolder, scratch: Path) -> None:
        super().__init__(folder)
        self._scratch = scratch
        self._port, self._password = free_port(), secrets.token_hex()
        self.url = f"redis://:{self._password}@127.0.0.1:{self._port}"

    def start(self) -> None:
        settings = {
            "bind": "127.0.0.1",
            "port": self._port,
            "requirepass": self._password,
            "timeout": 30,  # for a client that is silent, or stops half way. Ours connect again
            "save": '""',
            "maxmemory": "256mb",
            "maxmemory-policy": "allkeys-lru",
            "logfile": "redis.log",
            "cluster-enabled": "yes",
            "cluster-port": free_port(),
            "cluster-announce-ip": "127.0.0.1",
        }
        (self._scratch / "redis.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        (self._scratch / "nodes.conf").unlink(missing_ok=True)
        self.launch(["redis-server", "redis.conf"], cwd=self._scratch)
        self.await_true(lambda: self._ask("CLUSTER", "ADDSLOTSRANGE", "0", "16383"))

    def await_ready(self) -> None:
        # It answers PING some two seconds before it takes a key.
        self.await_true(lambda: self._ask("EXISTS", "ready") is not None)

    def _ask(self, *command: str) -> Any:
        try:
            with redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0), socket_timeout=2) as client:
                return client.execute_command(*command)
        except redis.RedisError:
            return None
