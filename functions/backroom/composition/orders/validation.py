"""Validates an item's order. What would misprint is refused now, while the customer is still there."""

from backroom.backbone.errors import Permanent, located
from backroom.composition.models import Design, Order
from backroom.composition.scene import nodes, paper
from backroom.composition.slots import merge, registry
from backroom.composition.slots.kind import Values
from backroom.composition.store import templates


def find_design(template_id: str, *, lock: bool = False) -> Design:
    found = templates.find(template_id, lock=lock)
    if found is None:
        raise Permanent("unknown_template", f'there is no template "{template_id}"', path="template")
    return found.design


def check(order: Order, path: str = "", label: str | None = None) -> None:
    """Raise if the order would misprint.

    `path` is the item's JSON path in the request, and `label` is its name in error messages. A preview has neither.
    """
    label = path if label is None else label
    with located(path, label):
        paper.for_design(order.design, order.output.pixel_ratio)
        fillable = list(registry.with_kinds(nodes.elements_of(order.design.scene)))
    for index, instance in enumerate(order.instances):
        values = Values(instance, order.variables, path and f"{path}.instances[{index}]")
        # No path is given here: these errors already have full paths, because `variables` lies outside the item.
        with located(label=label and f"{label}.instances[{index}]"):
            merge.check(fillable, values)
