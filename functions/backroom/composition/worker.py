"""The renderer function. It saves each picture as it is finished, so a retry draws only what is missing."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from aws_lambda_powertools.utilities.typing import LambdaContext
from PIL import Image

from backroom.backbone import limits, sources
from backroom.backbone.errors import EngineFailed, Failure, Permanent
from backroom.backbone.jobs import worker
from backroom.backbone.jobs.worker import Attempt, Result
from backroom.backbone.logs import Event, logged
from backroom.composition import chromium, fonts, merge, photos, scene
from backroom.composition.chromium import Drawing
from backroom.composition.merge import Picture
from backroom.composition.models import Order
from backroom.composition.submissions import ITEMS, CompositionSettings

ENGINES: dict[str, Callable[[Drawing, float], None]] = {"chromium": chromium.draw}

_BLURRY = 2  # times enlarged


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, bool]:
    return worker.run(ITEMS, compose, event, context)


def compose(attempt: Attempt) -> Result | None:
    order = Order.model_validate(attempt.request)
    seconds = CompositionSettings.current().deadline_seconds
    images = attempt.job.result["images"] if attempt.job.result else []
    while True:
        images.append(_compose_one(attempt, order, len(images), seconds))
        if len(images) == len(order.instances):
            return {"images": images}
        attempt.save({"images": images})
        if attempt.seconds_left() < seconds + 2 * limits.FETCH_SECONDS:
            return None


def _compose_one(attempt: Attempt, order: Order, number: int, seconds: float) -> dict[str, Any]:
    started = time.monotonic()
    output = order.output
    artwork = merge.merge(order.design, order.instances[number], order.variables)
    width, height = scene.canvas(artwork.page, output.pixel_ratio)
    with TemporaryDirectory(dir=attempt.scratch) as scratch:
        folder = Path(scratch)
        own_fonts = [
            fonts.describe(_fetch(source, "a font of the template", folder / f"font-{position}"))
            for position, source in enumerate(order.design.fonts)
        ]
        fonts.settle(artwork.page, [font["family"] for font in own_fonts])
        prepared = {
            name: _prepare(picture, output.pixel_ratio, folder / name) for name, picture in artwork.pictures.items()
        }
        target = folder / f"artwork.{output.format}"
        paths = {name: str(each.path) for name, each in prepared.items()}
        drawing = Drawing(artwork.page, paths, own_fonts, width, height, output.pixel_ratio, output.format, str(target))
        drawing_at = time.monotonic()
        ENGINES[attempt.engine](drawing, seconds)
        _check_size(target, width, height)
        drawn_at = time.monotonic()
        file_id = attempt.store(target, f"{order.name}-{number + 1}.{output.format}", f"image/{output.format}")
    ended = time.monotonic()
    return {
        "file": file_id,
        "width": width,
        "height": height,
        "engine": attempt.engine,
        "render_ms": round((drawn_at - drawing_at) * 1000),
        "upload_ms": round((ended - drawn_at) * 1000),
        "total_ms": round((ended - started) * 1000),
        "findings": [
            _blurry(artwork.pictures[name], each.enlarged) for name, each in prepared.items() if each.enlarged > _BLURRY
        ],
    }


def _prepare(picture: Picture, pixel_ratio: float, target: Path) -> photos.Prepared:
    return photos.prepare(_fetch(picture.source, picture.label, target), picture, pixel_ratio, target)


def _fetch(source: str, label: str, target: Path) -> Path:
    try:
        if source.startswith("data:"):
            with urlopen(source) as inline:
                target.write_bytes(inline.read())
        else:
            sources.fetch(source, target)
    except Failure as failure:
        raise type(failure)(failure.code, f"{label}: {failure.detail}") from failure
    except ValueError as error:
        raise Permanent("unreadable", f"{label} is not a valid URL") from error
    return target


def _check_size(target: Path, width: int, height: int) -> None:
    with Image.open(target) as drawn:
        if drawn.size != (width, height):
            raise EngineFailed("bad_output", f"the picture is {drawn.width} × {drawn.height}, not {width} × {height}")


def _blurry(picture: Picture, enlarged: float) -> dict[str, str | None]:
    detail = f"{picture.label} is enlarged {enlarged:.1f} times to cover its frame, and will look blurry"
    return {"element": picture.element, "code": "low_resolution", "detail": detail}
