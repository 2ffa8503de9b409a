"""The stock of made challenges. PostgreSQL says what is in it; Redis only suggests which item to serve."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from backroom.backbone import workers
from backroom.backbone.errors import Problem
from backroom.backbone.stores import cache, locks, queues
from backroom.backbone.stores import database as db
from backroom.captcha.api.models import Stock
from backroom.captcha.rules.solutions import GROUPS, Solution
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.store import stock_items
from backroom.captcha.store.stock_items import Pool

BATCH = 32
_QUIET_SECONDS = 2  # between two orders at low water
_MOST_BATCHES = 100  # for a shelf, in one order


@dataclass(frozen=True)
class Item:
    id: str
    prompt: str
    solution: Solution


def media_key(item_id: str, name: str) -> str:
    return f"captcha/{item_id}-{name}"


def targets(total: int) -> list[int]:
    return [total // GROUPS + (group < total % GROUPS) for group in range(GROUPS)]


def levels() -> list[Stock]:
    wanted = targets(CaptchaSettings.current().stock)
    return [
        Stock(**asdict(shelf), group=group, target=target, ready=ready.get(group, 0))
        for shelf in stock_items.in_use()
        for ready in [stock_items.ready(shelf)]
        for group, target in enumerate(wanted)
    ]


def adjust() -> int:
    """Retire what is over the target, and order what is under it. Returns the number of batches."""
    in_use, wanted = stock_items.in_use(), targets(CaptchaSettings.current().stock)
    for shelf in stock_items.stocked():
        _withdraw(shelf, stock_items.trim(shelf, wanted if shelf in in_use else targets(0)))
    return _order(in_use, wanted)


def _order(needy: Sequence[Pool], wanted: Sequence[int]) -> int:
    batches = {shelf: min(_MOST_BATCHES, math.ceil(len(_gap(shelf, wanted)) / BATCH)) for shelf in needy}
    # In turns, so that no shelf stays empty while another is filled to the top.
    turns = range(max(batches.values(), default=0))
    return queues.wake("CAPTCHA_QUEUE", [asdict(shelf) for turn in turns for shelf in needy if turn < batches[shelf]])


def _gap(shelf: Pool, wanted: Sequence[int]) -> list[int]:
    """The group of each item that is lacking, those of the emptiest first."""
    held = stock_items.fresh(shelf)
    lacking = sorted(
        (count, group) for group, target in enumerate(wanted) for count in range(held.get(group, 0), target)
    )
    return [group for _, group in lacking]


def reserve(shelf: Pool) -> dict[str, int]:
    """The ids and groups of a batch. They count as stock at once, so producers together never pass the target."""
    with db.transaction():
        db.lock(shelf.cache_key)
        groups = {
            secrets.token_hex(16): group for group in _gap(shelf, targets(CaptchaSettings.current().stock))[:BATCH]
        }
        stock_items.reserve(shelf, groups)
    return groups


def put_out(shelf: Pool, items: Sequence[Item]) -> None:
    """The stale items that these replace go in the same moment, so the shelf is never over its target, nor empty."""
    with db.transaction():
        db.lock(shelf.cache_key)
        shelved = [item.id for item in items if stock_items.shelve(item.id, item.prompt, item.solution, "ready")]
        retired = stock_items.trim(shelf, targets(CaptchaSettings.current().stock))
    add_to_cache(shelf, shelved)
    _withdraw(shelf, retired)


def add_to_cache(shelf: Pool, item_ids: Sequence[str]) -> None:
    _tell_cache("SADD", shelf, item_ids)


def _withdraw(shelf: Pool, item_ids: Sequence[str]) -> None:
    _tell_cache("SREM", shelf, item_ids)


def _tell_cache(verb: str, shelf: Pool, item_ids: Sequence[str]) -> None:
    for start in range(0, len(item_ids), cache.MAX_ARGUMENTS):
        cache.run([(verb, shelf.cache_key, *item_ids[start : start + cache.MAX_ARGUMENTS])])


def take(shelf: Pool, settings: CaptchaSettings) -> Item:
    """An item that nobody else gets. When the shelf is empty, one is made for this visitor."""
    suggested, left = cache.run([("SPOP", shelf.cache_key), ("SCARD", shelf.cache_key)], eager=False) or (None, 0)
    found = (suggested and stock_items.take(suggested)) or stock_items.take_any(shelf)
    is_low = left * 100 < settings.stock * settings.low_water_percent
    if (
        is_low
        and not locks.acquire(f"refill#{shelf.cache_key}", "gate", _QUIET_SECONDS)
        and shelf in stock_items.in_use()
    ):
        add_to_cache(shelf, [] if suggested else stock_items.ready_ids(shelf))  # Redis may have lost them
        _order([shelf], targets(settings.stock))
        queues.wake("CAPTCHA_QUEUE", [asdict(shelf)], _QUIET_SECONDS + 1)  # for what is taken while the mark holds
    if found:
        return Item(*found)
    made = workers.ask_worker("captcha", {"now": asdict(shelf)})
    if error := made.get("error"):
        raise Problem(503, error["code"], error["detail"])
    return Item(**made)
