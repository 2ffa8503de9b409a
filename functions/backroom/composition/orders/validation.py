"""Validates an item's order. What would misprint is refused now, while the customer is still there."""

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, located
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Order
from backroom.composition.scene import imposition, paper
from backroom.composition.slots import merge, pages, registry
from backroom.composition.slots.kind import Values
from backroom.composition.store import templates


def find_design(template_id: str, *, lock: bool = False) -> TemplateDesign:
    """What the template prints. Its product photo is left out, so that no order keeps that file."""
    found = templates.find(template_id, lock=lock)
    if found is None:
        raise Permanent("unknown_template", f'there is no template "{template_id}"', path="template")
    return found.design.model_copy(update={"product_photo": None})


def check_page_count(count: int) -> None:
    if count > limits.SUBMISSION_PICTURES:
        detail = f"a submission has at most {limits.SUBMISSION_PICTURES} pictures, and this one would have {count}"
        raise Permanent("too_large", f"{detail}; split it")


def check(order: Order, path: str = "", label: str | None = None) -> None:
    """Raise if the order would misprint.

    `path` is the item's JSON path in the request, and `label` is its name in error messages. A preview has neither.
    """
    label = path if label is None else label
    papers = []
    with located(path, label):
        for index in range(len(order.design.scenes)):
            with pages.on_page(order.design, index) as design:
                papers.append(paper.for_design(design, order.output.pixel_ratio))
        elements = pages.elements_of(order.design)
    if order.output.impose:
        with located(label=label):
            imposition.check(order.output.impose, papers)
    fillable, numbered = list(registry.with_kinds(elements)), pages.prints_page_number(elements)
    for index, instance in enumerate(order.instances):
        variables = pages.variables_for(order, index, 0, numbered=numbered)
        values = Values(instance, variables, path and f"{path}.instances[{index}]")
        # No path is given here: these errors already have full paths, because `variables` lies outside the item.
        with located(label=label and f"{label}.instances[{index}]"):
            merge.check(fillable, values)
