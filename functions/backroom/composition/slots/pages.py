"""A template's pages. All of them are filled from the same instance, and each is drawn by itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from backroom.backbone.errors import ReportedError
from backroom.composition.models.design import Design, TemplateDesign
from backroom.composition.models.order import Order
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element
from backroom.composition.slots import registry

PAGE_NUMBER = "page"  # the variable that needs no value: a page's number in the order's document


@contextmanager
def on_page(template: TemplateDesign, index: int) -> Iterator[Design]:
    """The design of one page. An error inside the block names that page, and `pages[index]` in place of `scene`."""
    try:
        yield Design.from_fields(template, scene=template.scenes[index], has_other_pages=len(template.scenes) > 1)
    except ReportedError as error:
        if template.pages:
            error.errors = [replace(each, path=_in_pages(each.path, index)) for each in error.errors]
            error.detail = f"page {index + 1}: {error.detail}"
        raise


def _in_pages(path: str, index: int) -> str:
    return f"pages[{index}]{path.removeprefix('scene')}" if path.partition(".")[0] == "scene" else path


def elements_of(template: TemplateDesign) -> list[Element]:
    """The elements of all the pages."""
    elements = []
    for index in range(len(template.scenes)):
        with on_page(template, index) as design:
            elements += nodes.elements_of(design.scene)
    return elements


def required_variables(elements: list[Element]) -> list[str]:
    return [name for name in registry.variables_of(elements) if name != PAGE_NUMBER]


def prints_page_number(elements: list[Element]) -> bool:
    return PAGE_NUMBER in registry.variables_of(elements)


def variables_for(order: Order, instance: int, page: int, *, numbered: bool) -> dict[str, str]:
    """The variables of one page of one instance. `numbered` says whether that page prints {{page}}.

    Only then is the number among them, since a variable also replaces any Text whose key is the variable's name.
    """
    number = order.first_page + instance * len(order.design.scenes) + page
    return ({PAGE_NUMBER: str(number)} if numbered else {}) | order.variables | order.instances[instance].variables
