"""What the renderer does while the caller waits: previews, and the check of a template."""

import time
from typing import Any

from backroom.backbone import aws, sources
from backroom.backbone import database as db
from backroom.backbone.errors import Problem
from backroom.backbone.keys import Key
from backroom.composition import orders
from backroom.composition.models import Design, Instance, Output, Preview, PreviewRequest
from backroom.composition.settings import CompositionSettings

_PATIENCE_SECONDS = 5


def preview(request: PreviewRequest, key: Key) -> Preview:
    instance = Instance(uploads=request.uploads, texts=request.texts)
    order = orders.make(
        "preview",
        orders.design_of(request.template),
        [instance],
        request.variables,
        Output(pixel_ratio=request.pixel_ratio),
    )
    if key.origins and len(sources.file_ids(orders.photos(order))) < len(orders.photos(order)):
        raise Problem(403, "missing_scope", "a publishable key previews only the files that it has uploaded")
    sources.check(orders.photos(order), key)
    deadline, seats = time.monotonic() + _PATIENCE_SECONDS, CompositionSettings.current().previews
    with db.transaction():
        # Each one at work is a browser, and a shop's visitors must not start them without end.
        while not db.take_seat("previews", seats):
            if time.monotonic() > deadline:
                raise Problem(429, "rate_limited", "too many previews are being drawn; try again", {"Retry-After": "2"})
            time.sleep(0.03)
        return Preview(**_ask({"preview": order.model_dump(), "size": request.size}))


def check(design: Design) -> None:
    _ask({"check": design.model_dump()})


def _ask(question: dict[str, Any]) -> dict[str, Any]:
    answer: dict[str, Any] = aws.ask_worker("composition", question)
    if error := answer.get("error"):
        raise Problem(422 if error["permanent"] else 503, error["code"], error["detail"])
    return answer
