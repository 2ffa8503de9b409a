"""Keeping each pool at its target, and taking items from it.

PostgreSQL is the record of what is in stock. Redis holds a set of ready ids for each pool, only to pick one quickly.
"""

import math
import secrets
import time
from collections.abc import Sequence
from http import HTTPStatus

from backroom.backbone.errors import Problem
from backroom.backbone.models import Model
from backroom.backbone.stores import cache, locks
from backroom.backbone.stores import database as db
from backroom.captcha.rules.media import GROUPS, ChallengeType
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock.producer_calls import GENERATE_ONE, REFILLS, GenerateRequest, Refill
from backroom.captcha.store import stock_items
from backroom.captcha.store.stock_items import Item, Pool

_BATCH_SIZE = 32
_MAX_BATCHES = 100  # the most batches that one call requests for one pool
_REFILL_PAUSE_SECONDS = 2  # the least time between two early refills of one pool
_REFILL_CHECK_SECONDS = 1  # one function instance asks for an early refill of a pool at most this often
_refill_checked_at: dict[Pool, float] = {}


class Stock(Model):
    type: ChallengeType
    lang: str
    group: int
    target: int
    ready: int


def targets(total: int) -> list[int]:
    """Divide a pool's target size evenly among the background groups. Returns each group's target."""
    return [total // GROUPS + (group < total % GROUPS) for group in range(GROUPS)]


def _current_targets() -> list[int]:
    return targets(CaptchaSettings.current().stock)


def levels() -> list[Stock]:
    found = []
    for pool in stock_items.wanted_pools():
        ready = stock_items.ready_by_group(pool)
        for group, target in enumerate(_current_targets()):
            found.append(Stock.from_fields(pool, group=group, target=target, ready=ready.get(group, 0)))
    return found


def lowest_percent() -> int:
    """How full the emptiest pool is, in percent of its target."""
    target = CaptchaSettings.current().stock
    counts = (sum(stock_items.ready_by_group(pool).values()) for pool in stock_items.wanted_pools())
    return min(100, 100 * min(counts, default=target) // target) if target else 100


def adjust() -> int:
    """Retire each pool's surplus items, and request its missing ones. Returns the number of batches requested."""
    wanted, group_targets = stock_items.wanted_pools(), _current_targets()
    for pool in stock_items.stocked_pools():
        _remove_from_cache(pool, stock_items.retire_surplus(pool, group_targets if pool in wanted else targets(0)))
    return _request_refills(wanted, group_targets)


def _request_refills(pools: Sequence[Pool], group_targets: Sequence[int]) -> int:
    batches = {pool: math.ceil(len(_missing_groups(pool, group_targets)) / _BATCH_SIZE) for pool in pools}
    # Round-robin, so that no pool stays empty while another is filled to the top.
    rounds = range(min(_MAX_BATCHES, max(batches.values(), default=0)))
    return REFILLS.send([_refill(pool) for number in rounds for pool in pools if number < batches[pool]])


def _refill(pool: Pool) -> Refill:
    return Refill(type=pool.type, lang=pool.lang)


def _missing_groups(pool: Pool, group_targets: Sequence[int]) -> list[int]:
    """One background group number for each item that the pool lacks. The emptiest groups come first."""
    fresh = stock_items.fresh_by_group(pool)
    missing = sorted(
        (count, group) for group, target in enumerate(group_targets) for count in range(fresh.get(group, 0), target)
    )
    return [group for _, group in missing]


def new_item_id() -> str:
    return secrets.token_hex(16)


def reserve_batch(pool: Pool) -> dict[str, int]:
    """Reserve up to one batch of the items that the pool lacks. Maps each new item's id to its background group.

    Reserved items count as stock at once, so parallel producers never exceed the target.
    """
    with db.transaction():
        db.lock(pool.cache_key)
        groups_by_id = {new_item_id(): group for group in _missing_groups(pool, _current_targets())[:_BATCH_SIZE]}
        stock_items.reserve(pool, groups_by_id)
    return groups_by_id


def add(pool: Pool, items: Sequence[Item]) -> None:
    """Put generated items into the pool. Stale items that they replace are retired in the same transaction."""
    with db.transaction():
        db.lock(pool.cache_key)
        added = stock_items.complete(items, "ready")
        retired = stock_items.retire_surplus(pool, _current_targets())
    add_to_cache(pool, added)
    _remove_from_cache(pool, retired)


def take(pool: Pool) -> Item | None:
    """Take an item out of the pool for one visitor. None if the pool is empty."""
    cached_id, left = cache.run([("SPOP", pool.cache_key), ("SCARD", pool.cache_key)], eager=False) or (None, 0)
    item = (cached_id and stock_items.take(cached_id)) or stock_items.take_any(pool)
    settings = CaptchaSettings.current()
    if left * 100 < settings.stock * settings.low_water_percent:
        _refill_early(pool, rebuild_cache=not cached_id)
    return item


def _refill_early(pool: Pool, *, rebuild_cache: bool) -> None:
    """Refill a pool that has fallen below `low_water_percent`, without waiting for the tick."""
    if time.monotonic() < _refill_checked_at.get(pool, -math.inf) + _REFILL_CHECK_SECONDS:
        return
    _refill_checked_at[pool] = time.monotonic()
    was_just_requested = locks.acquire(f"refill#{pool.cache_key}", "gate", _REFILL_PAUSE_SECONDS) is not None
    if was_just_requested or pool not in stock_items.wanted_pools():
        return
    if rebuild_cache:  # Redis may have lost its set
        add_to_cache(pool, stock_items.ready_ids(pool))
    _request_refills([pool], _current_targets())
    # A second, delayed refill replaces the items that are taken during the pause.
    REFILLS.send([_refill(pool)], delay=_REFILL_PAUSE_SECONDS + _REFILL_CHECK_SECONDS)


def generate(pool: Pool) -> Item:
    """Generate an item while the visitor waits."""
    try:
        return GENERATE_ONE.call(GenerateRequest(pool=pool))
    except Problem as problem:
        if problem.status != HTTPStatus.UNPROCESSABLE_ENTITY:
            raise
        # A missing font or a deleted background is not the visitor's fault.
        raise Problem(503, problem.code, problem.detail) from problem


def add_to_cache(pool: Pool, item_ids: Sequence[str]) -> None:
    _update_cache("SADD", pool, item_ids)


def _remove_from_cache(pool: Pool, item_ids: Sequence[str]) -> None:
    _update_cache("SREM", pool, item_ids)


def _update_cache(command: str, pool: Pool, item_ids: Sequence[str]) -> None:
    for start in range(0, len(item_ids), cache.MAX_ARGUMENTS):
        cache.run([(command, pool.cache_key, *item_ids[start : start + cache.MAX_ARGUMENTS])])
