"""What the renderer does while the caller waits: previews, and the check of a template."""

import time
from typing import Any
from urllib.parse import urlsplit

from backroom.backbone import workers
from backroom.backbone.errors import Problem
from backroom.backbone.files import sources
from backroom.backbone.http.keys import Key
from backroom.backbone.models import is_url
from backroom.backbone.stores import database as db
from backroom.composition.models import Design, Instance, Output, Preview, PreviewRequest
from backroom.composition.orders import building
from backroom.composition.settings import CompositionSettings

_PATIENCE_SECONDS = 3  # with the 25 s that the renderer is given, still within the function's timeout
_MOST_WAITING = 12
_MOST_PER_VISITOR = 4


def preview(request: PreviewRequest, key: Key, client: str) -> Preview:
    instance = Instance(uploads=request.uploads, texts=request.texts)
    order = building.make(
        "preview",
        building.design_of(request.template),
        [instance],
        request.variables,
        Output(pixel_ratio=request.pixel_ratio),
    )
    if key.origins and len(sources.file_ids(building.photos(order))) < len(building.photos(order)):
        raise Problem(403, "missing_scope", "a publishable key previews only the files that it has uploaded")
    sources.check(building.photos(order), key)
    hosts = {urlsplit(each).netloc for each in building.photos(order) | building.inputs(order.design) if is_url(each)}
    with db.transaction():
        _wait_for_turn(f"{key.id} {client}" if key.origins else None, hosts)
        return Preview(**_ask({"preview": order.model_dump(), "size": request.size}))


def _wait_for_turn(visitor: str | None, hosts: set[str]) -> None:
    """Take locks that last for the transaction. A preview holds a renderer, and one that waits an API instance.

    So both are bounded, and one visitor gets all of neither. Nor does one host of pictures, which may be silent.
    """
    deadline, at_once = time.monotonic() + _PATIENCE_SECONDS, CompositionSettings.current().previews
    accepted, drawing = {"previews accepted": at_once + _MOST_WAITING}, {"previews": at_once}
    drawing = {f"previews from {host}": max(1, at_once - 1) for host in sorted(hosts)} | drawing
    if visitor:
        accepted = {f"previews accepted {visitor}": _MOST_PER_VISITOR} | accepted
        drawing = {f"previews {visitor}": max(1, at_once - 1)} | drawing
    for name, count in (accepted | drawing).items():
        while not db.acquire_slot(name, count):
            if name in accepted or time.monotonic() > deadline:
                raise Problem(429, "rate_limited", "too many previews are being drawn; try again", {"Retry-After": "2"})
            time.sleep(0.03)


def check(design: Design) -> None:
    _ask({"check": design.model_dump()})


def _ask(question: dict[str, Any]) -> dict[str, Any]:
    answer: dict[str, Any] = workers.ask_worker("composition", question)
    if error := answer.get("error"):
        status = 422 if error["permanent"] else 504 if error["code"] == "timeout" else 503
        raise Problem(status, error["code"], error["detail"])
    return answer
