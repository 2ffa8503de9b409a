"""The producer function. It makes batches off the queue, or one challenge for a visitor who found no stock."""

import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import workers
from backroom.backbone.errors import Permanent
from backroom.backbone.files import sources
from backroom.backbone.monitoring.logs import Event, logged, logger
from backroom.backbone.stores import aws, objects, queues
from backroom.captcha.generators import backgrounds, voice
from backroom.captcha.generators.generator import Generator
from backroom.captcha.rules.solutions import GROUPS
from backroom.captcha.stock import custom_media, inventory
from backroom.captcha.stock.inventory import Item
from backroom.captcha.store import stock_items
from backroom.captcha.store.stock_items import Pool

_workshop = Generator()
_loaded: dict[str, dict[str, str]] = {}


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    if "Records" in event:
        return queues.consume(event, context, lambda order: refill(Pool(order["type"], order["lang"])))
    with workers.answering():
        return _answer(event)


def _answer(event: Event) -> dict[str, Any]:
    try:
        if "check" in event:
            _read(event["check"], event["files"])
            return {}
        shelf, groups = Pool(**event["now"]), {secrets.token_hex(16): secrets.randbelow(GROUPS)}
        stock_items.reserve(shelf, groups)
        (item,) = _make(shelf, groups)
        stock_items.shelve(item.id, item.prompt, item.solution, "used")
        return asdict(item)
    except Permanent as fault:
        return {"error": {"code": fault.code, "detail": fault.detail}}


def refill(shelf: Pool) -> None:
    if groups := inventory.reserve(shelf):
        inventory.put_out(shelf, _make(shelf, groups))


def _make(shelf: Pool, groups: dict[str, int]) -> list[Item]:
    try:
        _load(shelf.lang if shelf.type == "voice" else custom_media.BACKGROUNDS)
        # Each has a generator of its own, so that one challenge says nothing about the next.
        made = {
            item: _workshop.make(shelf.type, shelf.lang, group, Random(secrets.token_bytes(32)))
            for item, group in groups.items()
        }
        media = {
            inventory.media_key(item, name): data for item, each in made.items() for name, data in each.media.items()
        }
        aws.client("s3")  # before the threads, which cannot make one safely
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(objects.put, media, media.values()))
    except Exception as error:
        logger.error("challenges cannot be made", **asdict(shelf), cause=getattr(error, "detail", type(error).__name__))
        stock_items.give_up(list(groups))
        raise
    return [Item(item, each.prompt, each.solution) for item, each in made.items()]


def _load(name: str) -> None:
    files = custom_media.get(name)
    if files != _loaded.get(name, {}):
        if name == custom_media.BACKGROUNDS:
            _workshop.gallery.own = list(_read(name, files).values())
        else:
            _workshop.packs[name] = _read(name, files)
        _loaded[name] = files


def _read(name: str, files: dict[str, str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        for key, source in files.items():
            file_name = sources.fetch(source, path := Path(folder) / "file")
            try:
                found[key] = (
                    backgrounds.own_picture(path)
                    if name == custom_media.BACKGROUNDS
                    else [voice.clip(path.read_bytes(), f"{name}-{key}")]
                )
            except Permanent as fault:
                raise Permanent(fault.code, f'"{file_name}": {fault.detail}') from fault
    return found
