"""Previews, which the renderer draws while the caller waits."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from backroom.backbone.errors import Problem, invalid_field, not_found
from backroom.backbone.files import sources
from backroom.backbone.http.keys import Key
from backroom.backbone.models import is_url
from backroom.backbone.stores import database as db
from backroom.backbone.workers import Operation
from backroom.composition.models.order import Instance, Order, Output, Photo, PreviewOrder
from backroom.composition.models.results import Preview
from backroom.composition.orders import validation
from backroom.composition.orders.models import CorrectionPreviewRequest, PreviewRequest
from backroom.composition.settings import CompositionSettings

DRAW_PREVIEW = Operation("composition", "draw_preview", PreviewOrder, Preview)

_WAIT_SECONDS = 3  # together with the renderer's 25 s, this stays within the API function's timeout
_MAX_WAITING = 12
_MAX_PER_VISITOR = 4


def preview(request: PreviewRequest, key: Key, client_ip: str) -> Preview:
    order = Order(
        name="preview",
        template=request.template,
        design=validation.find_design(request.template),
        instances=[Instance.from_fields(request)],
        variables={},
        output=Output(pixel_ratio=request.pixel_ratio),
    )
    check(order, request.page)
    visitor = visitor_of(key, client_ip)
    if visitor and len(sources.file_ids(order.uploads)) < len(order.uploads):
        raise Problem(403, "missing_scope", "a publishable key previews only the files that it has uploaded")
    sources.check(order.uploads, key)
    return draw(order, request.size, request.page, visitor)


def visitor_of(key: Key, client_ip: str) -> str | None:
    """The name under which a publishable key's user is limited. None for a secret key."""
    return f"{key.id} {client_ip}" if key.origins else None


def preview_correction(item: Order, request: CorrectionPreviewRequest, key: Key) -> Preview:
    """Draw one instance as `recompose` would: from the design that the item was accepted with."""
    _instance_of(item, request.instance)
    order = Order.from_fields(
        item,
        instances=[Instance.from_fields(request)],
        output=Output(pixel_ratio=item.output.pixel_ratio),
        first_page=item.first_page + request.instance * len(item.design.scenes),
    )
    check(order, request.page)
    sources.check(order.uploads - item.uploads, key)
    return draw(order, request.size, request.page)


def photo_of(item: Order, instance: int, slot: str) -> Photo:
    photo = _instance_of(item, instance).uploads.get(slot)
    if photo is None:
        raise not_found("photo", slot)
    return photo


def _instance_of(item: Order, index: int) -> Instance:
    if index >= len(item.instances):
        raise invalid_field("instance", f"the item's last instance is {len(item.instances) - 1}")
    return item.instances[index]


def check(order: Order, page: int) -> None:
    if page > order.page_count:
        raise invalid_field("page", f"the template's last page is {order.page_count}")
    validation.check(order)


def draw(order: Order, size: int, page: int, visitor: str | None = None) -> Preview:
    with turn(order.sources, visitor):
        return DRAW_PREVIEW.call(PreviewOrder(order=order, size=size, page=page - 1))


@contextmanager
def turn(needed: Iterable[str], visitor: str | None) -> Iterator[None]:
    """A transaction in which the caller may occupy a renderer, to read the `needed` sources."""
    with db.transaction():
        _wait_for_turn(visitor, {urlsplit(source).netloc for source in needed if is_url(source)})
        yield


def _wait_for_turn(visitor: str | None, hosts: set[str]) -> None:
    """Wait until this preview may be drawn. The semaphores that it acquires are held until the transaction ends.

    A preview that is being drawn occupies a renderer, and one that waits occupies an API instance, so both numbers
    are limited. One visitor may not occupy all renderers. Nor may the downloads from one host, which may be stalling.
    """
    deadline, renderers = time.monotonic() + _WAIT_SECONDS, CompositionSettings.current().previews
    all_but_one = max(1, renderers - 1)
    if visitor:
        _acquire(f"previews accepted {visitor}", _MAX_PER_VISITOR)
    _acquire("previews accepted", renderers + _MAX_WAITING)
    if visitor:
        _acquire(f"previews {visitor}", all_but_one, deadline)
    for host in sorted(hosts):
        _acquire(f"previews from {host}", all_but_one, deadline)
    _acquire("previews", renderers, deadline)


def _acquire(semaphore: str, slots: int, deadline: float | None = None) -> None:
    """Take one of the semaphore's slots, or raise a 429. Without a deadline, it does not wait for a free slot."""
    while not db.acquire_slot(semaphore, slots):
        if deadline is None or time.monotonic() > deadline:
            raise Problem(429, "rate_limited", "too many previews are being drawn; try again", {"Retry-After": "2"})
        time.sleep(0.03)
