"""The renderer function. It does a job's attempts, and the previews and template checks that need its fonts."""

import base64
import io
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import limits, workers
from backroom.backbone.errors import EngineFailed, Failure, Permanent
from backroom.backbone.files import slow_hosts, stored_files
from backroom.backbone.jobs import worker
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.models import JsonObject as Result
from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import objects
from backroom.composition.models import Design, Order
from backroom.composition.orders import zip_files
from backroom.composition.orders.submissions import ITEMS
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.rendering.output import encoding, margins, print_colours, thumbnails
from backroom.composition.rendering.render import RenderRequest
from backroom.composition.settings import CompositionSettings

_PREVIEW_SECONDS = 15
_PREVIEWED = AssetCache()


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, Any]:
    _PREVIEWED.expire()
    if "job" in event:
        return worker.run(ITEMS, _work, event, context)
    with workers.answering(), slow_hosts.impatient(), TemporaryDirectory() as scratch:
        try:
            return _answer(event, Path(scratch))
        except Failure as failure:
            return {
                "error": {"code": failure.code, "detail": failure.detail, "permanent": isinstance(failure, Permanent)}
            }


def _answer(event: Event, folder: Path) -> dict[str, Any]:
    if "check" in event:
        render.check_template(Design.model_validate(event["check"]), Assets(folder, AssetCache()), folder)
        return {}
    order = Order.model_validate(event["preview"])

    def draw(engine: str) -> render.RenderResult:
        commission = _commission(order, 0, engine, _PREVIEW_SECONDS)
        return render.for_preview(commission, Assets(folder, _PREVIEWED), folder, event["size"])

    try:
        work = draw("native")
    except EngineFailed as failure:
        if failure.code == "timeout":  # the caller would not wait for a second engine
            raise
        work = draw("chromium")
    form, file = "jpeg" if print_colours.is_opaque(work.image) else "png", io.BytesIO()
    (print_colours.on_white(work.image) if form == "jpeg" else work.image).save(
        file, form, quality=88, subsampling=0, compress_level=1
    )
    return {
        "image": f"data:image/{form};base64,{base64.b64encode(file.getvalue()).decode()}",
        "width": work.image.width,
        "height": work.image.height,
        "findings": [finding.model_dump() for finding in work.findings],
    }


def _work(attempt: Attempt) -> Result | None:
    return zip_files.build(attempt) if attempt.job.is_bundle else compose(attempt)


def compose(attempt: Attempt) -> Result | None:
    """Each picture is saved as it is finished, so a retry draws only what is missing."""
    order = Order.model_validate(attempt.request)
    seconds, memory = CompositionSettings.current().deadline_seconds, AssetCache(for_one_job=True)
    images = attempt.job.result["images"] if attempt.job.result else []
    while len(images) < len(order.instances):
        with TemporaryDirectory(dir=attempt.scratch) as folder:
            images.append(_compose_one(attempt, order, len(images), seconds, memory, Path(folder)))
        if len(order.instances) > 1:
            attempt.save({"images": images})
        if len(images) < len(order.instances) and attempt.seconds_left() < seconds + 2 * limits.FETCH_SECONDS:
            return None
    return {"images": images, "document": _bind(attempt, order, images) if order.format == "pdf" else None}


def _commission(order: Order, number: int, engine: str, seconds: float) -> RenderRequest:
    return RenderRequest(
        order.design, order.instances[number], order.variables, order.output.pixel_ratio, engine, seconds
    )


def _compose_one(
    attempt: Attempt, order: Order, number: int, seconds: float, memory: AssetCache, folder: Path
) -> Result:
    started, target = time.monotonic(), folder / "artwork"
    try:
        work = render.for_print(
            _commission(order, number, attempt.engine, seconds),
            Assets(folder, memory),
            folder,
            cmyk=order.format != "png",
        )
    except Failure as failure:
        raise type(failure)(
            failure.code, f"instances[{number}]: " * (len(order.instances) > 1) + failure.detail
        ) from failure
    encoding.write(margins.add(work.image, work.paper), order.format, work.paper, work.profile, target)
    written = time.monotonic()
    media_type = "application/pdf" if order.format == "pdf" else f"image/{order.format}"
    file_id = attempt.store(target, f"{order.name}-{number + 1}.{order.format}", media_type)
    thumbnail_id = file_id
    if order.format == "pdf" or work.profile or max(work.image.size) > thumbnails.LONGEST:
        thumbnails.write(work.image, work.profile, target)
        thumbnail_id = attempt.store(target, f"{order.name}-{number + 1}-small.jpg", "image/jpeg")
    ended = time.monotonic()
    return {
        "file": file_id,
        "thumbnail": thumbnail_id,
        "width": work.paper.size[0],
        "height": work.paper.size[1],
        "engine": attempt.engine,
        "render_ms": work.render_ms,
        "upload_ms": round((ended - written) * 1000),
        "total_ms": round((ended - started) * 1000),
        "findings": [finding.model_dump() for finding in work.findings],
    }


def _bind(attempt: Attempt, order: Order, images: list[Result]) -> str | None:
    """All the item's pages as one PDF."""
    if len(images) == 1:
        return str(images[0]["file"])
    kept = stored_files.find([image["file"] for image in images])
    if len(kept) < len(images) or sum(file.size for file in kept.values()) > limits.BUNDLE_BYTES:
        return None
    pages = [attempt.scratch / image["file"] for image in images]
    for page in pages:
        objects.download(kept[page.name].object_key, page)
    encoding.join(pages, target := attempt.scratch / "document")
    return attempt.store(target, f"{order.name}.pdf", "application/pdf")
