"""CaptchaProducer's work: generating challenges and storing their media."""

import secrets
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import TypeVar

from PIL import Image

from backroom.backbone.errors import located
from backroom.backbone.files import sources
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws, objects
from backroom.captcha.generators import backgrounds, voice
from backroom.captcha.generators.generator import Generator
from backroom.captcha.rules import media
from backroom.captcha.stock import custom_media, inventory
from backroom.captcha.stock.producer_calls import Checked, GenerateRequest, MediaSet, Refill
from backroom.captcha.store import media_sets, stock_items
from backroom.captcha.store.media_sets import BACKGROUNDS, FileIds
from backroom.captcha.store.stock_items import Item, Pool

T = TypeVar("T")

_UPLOAD_THREADS = 6

# The generator and the ids of the uploads that it has loaded are kept between invocations, so that uploads are decoded
# again only when they change.
_generator = Generator()
_loaded_sets: dict[str, FileIds] = {}


def refill(message: Refill) -> None:
    pool = Pool(message.type, message.lang)
    if groups_by_id := inventory.reserve_batch(pool):
        inventory.add(pool, _generate(pool, groups_by_id))


def generate_one(request: GenerateRequest) -> Item:
    """Generate an item for a visitor who found the pool empty. It is saved as used, so its media get deleted later."""
    groups_by_id = {inventory.new_item_id(): secrets.randbelow(media.GROUPS)}
    stock_items.reserve(request.pool, groups_by_id)
    (item,) = _generate(request.pool, groups_by_id)
    stock_items.complete([item], "used")
    return item


def check_media(media_set: MediaSet) -> Checked:
    if media_set.name == BACKGROUNDS:
        _read_each(BACKGROUNDS, media_set.files, lambda path, _: backgrounds.check_upload(path))
    else:
        _read_voice(media_set.name, media_set.files)
    return Checked()


def _generate(pool: Pool, groups_by_id: dict[str, int]) -> list[Item]:
    items = []
    files: dict[str, bytes] = {}
    try:
        _load_if_changed(pool.lang if pool.type == "voice" else BACKGROUNDS)
        for item_id, group in groups_by_id.items():
            # Each challenge has its own seed, so that it reveals nothing about the next.
            challenge = _generator.generate(pool.type, pool.lang, group, Random(secrets.token_bytes(32)))
            items.append(Item(id=item_id, prompt=challenge.prompt, solution=challenge.solution))
            files |= {media.object_key(item_id, name): data for name, data in challenge.media.items()}
        aws.client("s3")  # create the client before the threads start, since creating it is not thread-safe
        with ThreadPoolExecutor(_UPLOAD_THREADS) as threads:
            list(threads.map(objects.put, files, files.values()))
    except Exception as error:
        logger.error("challenges cannot be made", **asdict(pool), cause=getattr(error, "detail", type(error).__name__))
        stock_items.cancel_reservations(list(groups_by_id))
        raise
    return items


def _load_if_changed(set_name: str) -> None:
    files = media_sets.get(set_name)
    if files == _loaded_sets.get(set_name, {}):
        return
    if set_name == BACKGROUNDS:
        _generator.backgrounds.uploaded = _read_backgrounds(files)
    else:
        _generator.recorded_voices[set_name] = _read_voice(set_name, files)
    _loaded_sets[set_name] = files


def _read_backgrounds(files: FileIds) -> list[Image.Image]:
    return list(_read_each(BACKGROUNDS, files, lambda path, _: backgrounds.read_upload(path)).values())


def _read_voice(lang: str, files: FileIds) -> voice.Pack:
    return _read_each(lang, files, lambda path, digit: [voice.read_clip(path.read_bytes(), f"{lang}-{digit}")])


def _read_each(set_name: str, files: FileIds, decode: Callable[[Path, str], T]) -> dict[str, T]:
    decoded = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file"
        for entry, file_id in files.items():
            field = custom_media.field_path(set_name, entry)
            with located(field, label=""):
                file_name = sources.fetch(file_id, path)
            with located(field, label=f'"{file_name}"'):
                decoded[entry] = decode(path, entry)
    return decoded
