"""Sharing function instances and memory among callers, so that none of them holds up the others."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from backroom.backbone.limits import MB

_WAITING_PER_ADDRESS = 400
_SMALL_BODY_BYTES = 64 * 1024
_BODY_BYTES_PER_CALLER = 128 * MB  # twice that for an address, and three times in all


class Caller(NamedTuple):
    address: str = ""
    key: str = ""


class Overloaded(Exception):
    """The request was not started."""


class ConcurrencyLimiter:
    """At most `size` requests run at once, and `share` of one caller's. The others wait up to `patience` seconds.

    A free place goes to the address, and then the key, with the fewest running. Among equals it goes in turn.
    """

    def __init__(self, size: int, share: int, patience: float) -> None:
        self._size, self._share, self._patience = size, share, patience
        self._running: list[Caller] = []
        self._waiting: dict[Caller, deque[asyncio.Event]] = {}

    @asynccontextmanager
    async def place(self, caller: Caller) -> AsyncIterator[None]:
        queued = sum(len(queue) for other, queue in self._waiting.items() if other.address == caller.address)
        if queued >= _WAITING_PER_ADDRESS:
            raise Overloaded
        admitted = asyncio.Event()
        self._waiting.setdefault(caller, deque()).append(admitted)
        self._admit()
        try:
            try:
                async with asyncio.timeout(self._patience):
                    await admitted.wait()
            except TimeoutError:
                raise Overloaded from None
            yield
        finally:
            if admitted.is_set():
                self._running.remove(caller)
            else:
                self._waiting[caller].remove(admitted)
                if not self._waiting[caller]:
                    del self._waiting[caller]
            self._admit()

    def _admit(self) -> None:
        while len(self._running) < self._size and (caller := self._next()) is not None:
            queue = self._waiting.pop(caller)
            queue.popleft().set()
            self._running.append(caller)
            if queue:
                self._waiting[caller] = queue  # now the last in turn

    def _next(self) -> Caller | None:
        by_caller, by_address = Counter(self._running), Counter(caller.address for caller in self._running)
        eligible = (caller for caller in self._waiting if by_caller[caller] < self._share)
        return min(eligible, key=lambda caller: (by_address[caller.address], by_caller[caller]), default=None)


class BodyBudget:
    """The memory that request bodies hold while they arrive and wait. A small body is never refused."""

    def __init__(self) -> None:
        self._held: Counter[object] = Counter()

    @contextmanager
    def account(self, caller: Caller) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the size of each chunk that is kept."""
        accounts, own = (caller, caller.address, None), 0

        def charge(size: int) -> None:
            nonlocal own
            own += size
            self._held.update(dict.fromkeys(accounts, size))
            is_over = (self._held[name] > times * _BODY_BYTES_PER_CALLER for times, name in enumerate(accounts, 1))
            if own > _SMALL_BODY_BYTES and any(is_over):
                raise Overloaded

        try:
            yield charge
        finally:
            self._held -= Counter(dict.fromkeys(accounts, own))
