"""Turns one page of an order into the request that draws it."""

from collections.abc import Iterator
from contextlib import contextmanager

from backroom.composition.models.order import Order
from backroom.composition.rendering.render import RenderRequest
from backroom.composition.scene import nodes
from backroom.composition.slots import pages


@contextmanager
def request_for(
    order: Order, instance: int, page: int, engine: str, seconds: float, instance_path: str = ""
) -> Iterator[RenderRequest]:
    """The request for one page of one instance, both counted from 0. An error inside the block names the page."""
    with pages.on_page(order.design, page) as design:
        numbered = pages.prints_page_number(nodes.elements_of(design.scene))
        variables = pages.variables_for(order, instance, page, numbered=numbered)
        pixel_ratio = order.output.pixel_ratio
        yield RenderRequest(design, order.instances[instance], variables, pixel_ratio, engine, seconds, instance_path)
