"""Admission control: sharing function instances and memory fairly, so that no caller holds up the others."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from backroom.backbone.limits import MB

_MAX_WAITING_PER_ADDRESS = 400
_SMALL_BODY_BYTES = 64 * 1024
_BODY_BYTES_PER_CALLER, _BODY_BYTES_PER_ADDRESS, _BODY_BYTES_IN_ALL = 128 * MB, 256 * MB, 384 * MB


class Caller(NamedTuple):
    address: str = ""
    key: str = ""


class Overloaded(Exception):
    """The request is refused, because too many are waiting or their bodies take too much memory."""


class ConcurrencyLimiter:
    """Runs at most `limit` requests at once, and at most `per_caller` of one caller's. Others wait up to `max_wait` s.

    A free slot goes to the address, and then the API key, with the fewest running requests. Ties are served in
    rotation.
    """

    def __init__(self, limit: int, per_caller: int, max_wait: float) -> None:
        self._limit, self._per_caller, self._max_wait = limit, per_caller, max_wait
        self._running: list[Caller] = []
        self._waiting: dict[Caller, deque[asyncio.Event]] = {}

    @asynccontextmanager
    async def slot(self, caller: Caller) -> AsyncIterator[None]:
        queued = sum(len(queue) for other, queue in self._waiting.items() if other.address == caller.address)
        if queued >= _MAX_WAITING_PER_ADDRESS:
            raise Overloaded
        admitted = asyncio.Event()
        self._waiting.setdefault(caller, deque()).append(admitted)
        self._admit()
        try:
            try:
                async with asyncio.timeout(self._max_wait):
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
        while len(self._running) < self._limit and (caller := self._next()) is not None:
            queue = self._waiting.pop(caller)
            queue.popleft().set()
            self._running.append(caller)
            if queue:
                self._waiting[caller] = queue  # re-inserted at the end of the dict, so this caller loses the next tie

    def _next(self) -> Caller | None:
        by_caller, by_address = Counter(self._running), Counter(caller.address for caller in self._running)
        eligible = (caller for caller in self._waiting if by_caller[caller] < self._per_caller)
        return min(eligible, key=lambda caller: (by_address[caller.address], by_caller[caller]), default=None)


class BodyBudget:
    """Limits the memory that request bodies hold while they arrive and wait. A small body is never refused."""

    def __init__(self) -> None:
        self._held: Counter[object] = Counter()

    @contextmanager
    def account(self, caller: Caller) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the size of each chunk read. It raises `Overloaded` past a limit."""
        limits = {caller: _BODY_BYTES_PER_CALLER, caller.address: _BODY_BYTES_PER_ADDRESS, None: _BODY_BYTES_IN_ALL}
        body_bytes = 0

        def charge(size: int) -> None:
            nonlocal body_bytes
            body_bytes += size
            self._held.update(dict.fromkeys(limits, size))
            if body_bytes > _SMALL_BODY_BYTES and any(self._held[holder] > limit for holder, limit in limits.items()):
                raise Overloaded

        try:
            yield charge
        finally:
            self._held -= Counter(dict.fromkeys(limits, body_bytes))
