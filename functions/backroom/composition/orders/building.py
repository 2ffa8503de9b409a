"""Making an item's order. What would misprint is refused now, while the customer is still there."""

from backroom.backbone.errors import Permanent
from backroom.composition.models import Design, Instance, Order, Output
from backroom.composition.scene import nodes, paper
from backroom.composition.slots import merge
from backroom.composition.store import submissions


def design_of(template_id: str, *, lock: bool = False) -> tuple[str, Design]:
    found = submissions.template(template_id, lock=lock)
    if found is None:
        raise Permanent("unknown_template", f'there is no template "{template_id}"')
    return template_id, Design.model_validate(found.design)


def make(
    name: str,
    template: tuple[str, Design],
    instances: list[Instance],
    variables: dict[str, str],
    output: Output,
    where: str = "",
) -> Order:
    template_id, design = template
    place = where
    try:
        paper.for_scene(nodes.size_of(design.scene), design.print, output.pixel_ratio)
        elements = nodes.elements(nodes.page_of(design.scene))
        slots = merge.slots(elements)
        for position, instance in enumerate(instances):
            place = where and f"{where}.instances[{position}]"
            merge.check(slots, instance, variables)
            for element in elements:
                if element.is_text:
                    merge.text_of(element, instance, variables)
            if blank := next(merge.blanks(elements, instance, variables), None):
                raise Permanent(blank.code, blank.detail)
    except Permanent as fault:
        raise Permanent(fault.code, f"{place}: {fault.detail}".removeprefix(": ")) from fault
    return Order(
        name=name, template=template_id, design=design, instances=instances, variables=variables, output=output
    )


def photos(order: Order) -> set[str]:
    return {photo.source for instance in order.instances for photo in instance.uploads.values()}


def all_inputs(order: Order) -> set[str]:
    return photos(order) | inputs(order.design)


def inputs(design: Design) -> set[str]:
    profile = design.print and design.print.icc_profile
    return {*design.assets.values(), *design.fonts, *([profile] if profile else [])}
