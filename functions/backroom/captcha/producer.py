"""The producer function: it draws batches off the queue, or one challenge for a visitor who found no stock."""

from random import SystemRandom
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import objects, queues
from backroom.backbone.logs import Event, logged, logger
from backroom.captcha import click_text, fonts, stock, store
from backroom.captcha.solutions import GROUPS
from backroom.captcha.stock import Shelf

_random = SystemRandom()


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    if "Records" in event:
        return queues.consume(event, context, lambda order: refill(Shelf(order["type"], order["lang"]), order["group"]))
    group = _random.randrange(GROUPS)
    (item_id,) = stock.reserve(Shelf(event["type"], event["lang"]), group, extra=True)
    return _make(item_id, group, "used")


def refill(shelf: Shelf, group: int) -> None:
    made = [item_id for item_id in stock.reserve(shelf, group) if _make(item_id, group, "ready")]
    stock.suggest(shelf, made)
    logger.debug("stocked", type=shelf.type, lang=shelf.lang, group=group, made=len(made))


def _make(item_id: str, group: int, status: str) -> dict[str, Any] | None:
    drawn = click_text.draw(group, fonts.load(), _random)
    for width, jpeg in drawn.pictures.items():
        objects.put(stock.picture_key(item_id, width), jpeg)
    item = store.shelve(item_id, drawn.prompt, drawn.solution, status)
    return item._asdict() if item else None
