"""An item's job: draws, encodes and stores one picture for each page of each instance."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from backroom.backbone import limits
from backroom.backbone.errors import EngineFailed, located
from backroom.backbone.jobs.worker import Attempt
from backroom.composition.models.jobs import JobRequest, JobResult
from backroom.composition.models.order import Order
from backroom.composition.models.results import ItemResult, StoredImage
from backroom.composition.rendering import order_pages, render
from backroom.composition.rendering.assets import AssetCache, Assets, is_immutable
from backroom.composition.rendering.documents import stored
from backroom.composition.rendering.output import thumbnails
from backroom.composition.settings import CompositionSettings

ItemAttempt = Attempt[JobRequest, JobResult]


def compose(attempt: ItemAttempt, order: Order) -> ItemResult | None:
    """Draw the item's pictures. Returns None if time runs short, so that another attempt continues the job.

    Each picture is saved as soon as it is finished, so a later attempt draws only the missing ones.
    """
    seconds, cache = CompositionSettings.current().deadline_seconds, AssetCache(for_one_job=True)
    images, total = ItemResult.of(attempt.job.result).images, order.page_count
    sides = len(order.design.scenes)
    # The engine of each of the template's pages. A fallback is for the page at which the last attempt stopped: the
    # others keep the first engine unless it fails on them too, since only its PDF has vectors.
    engines = [attempt.engine if page == len(images) % sides else attempt.job.engines[0] for page in range(sides)]
    while len(images) < total:
        page = len(images) % sides
        with TemporaryDirectory(dir=attempt.scratch) as folder:
            try:
                images.append(_compose_one(attempt, order, len(images), engines[page], seconds, cache, Path(folder)))
            except EngineFailed:
                if engines[page] == attempt.engine:
                    raise
                engines[page] = attempt.engine
        if total > 1 or order.output.impose:  # a document can be made only of saved pages
            attempt.save(ItemResult(images=images))
        if len(images) < total and attempt.seconds_left() < seconds + 2 * limits.FETCH_SECONDS:
            return None
    return ItemResult(images=images, document=_document(attempt, order, images))


def _compose_one(
    attempt: ItemAttempt, order: Order, index: int, engine: str, seconds: float, cache: AssetCache, folder: Path
) -> StoredImage:
    instance, page = divmod(index, len(order.design.scenes))
    started, target, path = time.monotonic(), folder / "artwork", f"instances[{instance}]"
    with (
        located(label=path if len(order.instances) > 1 else ""),
        order_pages.request_for(order, instance, page, engine, seconds, path) as request,
    ):
        # An SVG may use the template's fonts, so nothing is shared with other jobs if one of those can change.
        shared = order.design.sources if all(map(is_immutable, order.design.fonts)) else ()
        assets = Assets(folder, cache, shared)
        result = render.to_file(request, assets, folder, order.format, target, order.name)
    written = time.monotonic()
    media_type = "application/pdf" if order.format == "pdf" else f"image/{order.format}"
    file_id = thumbnail_id = attempt.store(target, f"{order.name}-{index + 1}.{order.format}", media_type)
    if order.format == "pdf" or result.profile or max(result.image.size) > thumbnails.LONGEST:
        thumbnails.write(result.image, result.profile, target)
        thumbnail_id = attempt.store(target, f"{order.name}-{index + 1}-small.jpg", "image/jpeg")
    ended = time.monotonic()
    return StoredImage(
        file=file_id,
        thumbnail=thumbnail_id,
        page=page + 1,
        width=result.paper.size[0],
        height=result.paper.size[1],
        engine=engine,
        render_ms=result.render_ms,
        upload_ms=round((ended - written) * 1000),
        total_ms=round((ended - started) * 1000),
        findings=result.findings,
    )


def _document(attempt: ItemAttempt, order: Order, images: list[StoredImage]) -> str | None:
    if order.format != "pdf":
        return None
    if len(images) == 1 and not order.output.impose:
        return images[0].file
    return stored.build(attempt, order.name, images, order.output.impose)
