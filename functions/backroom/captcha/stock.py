"""The stock of drawn challenges. PostgreSQL says what is in it; Redis only suggests which item to serve."""

import json
import os
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from pydantic import Field

from backroom.backbone import aws, cache, objects, queues
from backroom.backbone import database as db
from backroom.backbone.errors import Outage
from backroom.backbone.models import Health
from backroom.backbone.settings import Section
from backroom.captcha import store
from backroom.captcha.models import Stock, Type
from backroom.captcha.solutions import GROUPS, WIDTHS, Solution

BATCH = 20


class CaptchaSettings(Section):
    section = "captcha"

    stock: int = Field(default=160, ge=0, le=100_000, description="Challenges kept ready for each type and language")
    work_bits: int = Field(default=16, ge=1, le=28, description="Each bit doubles the work of a `work` challenge")


@dataclass(frozen=True)
class Shelf:
    type: Type
    lang: str

    @property
    def cache_key(self) -> str:
        return f"captcha:stock:{self.type}:{self.lang}"


@dataclass(frozen=True)
class Item:
    id: str
    prompt: str
    solution: Solution


SHELVES = (Shelf("click_text", "en"),)


def picture_key(item_id: str, width: int) -> str:
    return f"captcha/{item_id}-{width}.jpg"


def target(total: int, group: int) -> int:
    return total // GROUPS + (group < total % GROUPS)


def levels(statuses: Sequence[str] = ("ready",)) -> list[Stock]:
    total = CaptchaSettings.current().stock
    return [
        Stock(**asdict(shelf), group=group, target=target(total, group), ready=counts.get(group, 0))
        for shelf in SHELVES
        for counts in [store.count_by_group(shelf.type, shelf.lang, statuses)]
        for group in range(GROUPS)
    ]


def order_refills() -> int:
    """One message for each batch that a group is short of."""
    orders = [
        level.model_dump(include={"type", "lang", "group"})
        for level in levels(("ready", "making"))
        for _ in range(level.ready, level.target, BATCH)
    ]
    return queues.wake("CAPTCHA_QUEUE", orders)


def reserve(shelf: Shelf, group: int, *, extra: bool = False) -> list[str]:
    """The ids of the items to make. They count as stock at once, so producers together never pass the target."""
    with db.transaction():
        db.lock(f"{shelf.cache_key}:{group}")
        held = store.count_by_group(shelf.type, shelf.lang, ("ready", "making")).get(group, 0)
        gap = 1 if extra else min(BATCH, target(CaptchaSettings.current().stock, group) - held)
        item_ids = [secrets.token_hex(16) for _ in range(gap)]
        store.reserve(item_ids, shelf.type, shelf.lang, group)
    return item_ids


def suggest(shelf: Shelf, item_ids: Sequence[str]) -> None:
    if item_ids:
        cache.run([("SADD", shelf.cache_key, *item_ids)])


def take(shelf: Shelf) -> Item:
    """An item that nobody else gets. When the shelf is empty, one is drawn for this visitor."""
    (suggested,) = cache.run([("SPOP", shelf.cache_key)]) or [None]
    found = (suggested and store.take(suggested)) or store.take_any(shelf.type, shelf.lang)
    if found:
        return Item(*found)
    reply = aws.client("lambda").invoke(FunctionName=os.environ["CAPTCHA_PRODUCER"], Payload=json.dumps(asdict(shelf)))
    if "FunctionError" in reply:
        raise Outage("the stock is empty and the producer failed")
    return Item(**json.load(reply["Payload"]))


def tidy() -> int:
    """Delete what has been used, and tell Redis again what is ready, in case it has forgotten."""
    spent = store.spent_ids()
    objects.delete([picture_key(item_id, width) for item_id in spent for width in WIDTHS])
    store.delete_items(spent)
    store.delete_old_challenges()
    for shelf in SHELVES:
        suggest(shelf, store.ready_ids(shelf.type, shelf.lang))
    return len(spent)


def health() -> Health:
    figures = store.day_figures()._asdict()
    return Health(
        backlog=sum(max(0, level.target - level.ready) for level in levels()),
        workers=figures.pop("producers"),
        p95_ms=None,
        failures={code: count for code, count in figures.items() if count},
    )
