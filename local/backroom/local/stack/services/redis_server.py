"""The stack's private Redis. It saves nothing, and runs in cluster mode, as ElastiCache Serverless does."""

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
            "timeout": 30,  # seconds until an idle or stalled client is dropped. Our clients reconnect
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
        # The cluster's only node takes all hash slots.
        self.wait_until(lambda: self._try_command("CLUSTER", "ADDSLOTSRANGE", "0", "16383"))

    def await_ready(self) -> None:
        # PING would not do: Redis answers it about two seconds before it accepts a key.
        self.wait_until(lambda: self._try_command("EXISTS", "ready") is not None)

    def _try_command(self, *command: str) -> Any:
        try:
            with redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0), socket_timeout=2) as client:
                return client.execute_command(*command)
        except redis.RedisError:
            return None
