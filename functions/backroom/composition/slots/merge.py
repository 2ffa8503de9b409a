"""Checks a customer's values against a template's slots, and merges them into its scene."""

from collections.abc import Iterator, Mapping, Sequence

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.models.results import Finding
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element
from backroom.composition.slots import choices, registry
from backroom.composition.slots.artwork import Artwork
from backroom.composition.slots.kind import InstanceField, SlotKind, Values, missing_value

_VALUE_NAMES: dict[InstanceField, str] = {"uploads": "photo", "texts": "text"}  # for messages


def check(fillable: Sequence[tuple[Element, SlotKind]], values: Values) -> None:
    """Refuse the values of a new order if they would misprint. `fillable` comes from `registry.with_kinds`."""
    _check_keys(fillable, values)
    choices.check((element for element, _ in fillable), values)
    for element, kind in fillable:
        for error in kind.check(element, values):
            raise error


def merge(design: Design, instance: Instance, variables: Mapping[str, str], instance_path: str = "") -> Artwork:
    artwork, values = Artwork(design), Values(instance, variables, instance_path)
    fillable = list(registry.with_kinds(artwork.elements))
    if not design.has_other_pages:
        _check_keys(fillable, values)
    # An earlier version may have accepted what `check` now refuses. Such an order is drawn, and waits for review.
    artwork.findings += [
        Finding(element=element.key or "", code=error.code, detail=error.detail, serious=True)
        for element, kind in fillable
        for error in kind.check(element, values)
    ]
    artwork.findings += _hidden_values(artwork, fillable, values)
    vanished = _hide_empty(artwork, fillable, values)
    for element, kind in fillable:
        if id(element.node) in vanished:
            kind.remove_sample(element, artwork)
        else:
            choices.apply(element, values)
            kind.fill(element, values, artwork)
    artwork.add_template_pictures()
    return artwork


def without_samples(design: Design) -> Artwork:
    """The template without the samples that customers must replace. Those need no source file and no glyphs."""
    artwork = Artwork(design)
    for element, kind in registry.with_kinds(artwork.elements):
        kind.remove_sample(element, artwork)
        choices.add_all_offered(element, artwork)
    artwork.add_template_pictures()
    return artwork


def _hide_empty(artwork: Artwork, fillable: Sequence[tuple[Element, SlotKind]], values: Values) -> set[int]:
    """Hide each element with `data.hideIfEmpty` that has no value in it, and each empty slot inside such an element.

    Returns the `id()` of the nodes that vanished.
    """
    may_vanish = [(element, kind) for element, kind in fillable if element.may_vanish]
    filled = {id(element.node) for element, kind in may_vanish if not kind.is_empty(element, values)}
    slots = {id(element.node) for element, kind in may_vanish if element.is_declared or kind.variables(element)}
    vanished = set()
    for element in reversed(artwork.elements if may_vanish else []):  # children come before their parents
        node = element.node
        if id(node) in filled or any(id(child) in filled for child in node.get("children", ())):
            filled.add(id(node))
        elif element.hides_if_empty or id(node) in slots:
            node["visible"] = False
            vanished.add(id(node))
    return vanished


def _check_keys(fillable: Sequence[tuple[Element, SlotKind]], values: Values) -> None:
    """Refuse a value with no slot, which would be lost, and a required slot with no value, whose sample would print."""
    for field, value_name in _VALUE_NAMES.items():
        slots = [(key, element, kind) for element, kind in fillable if kind.field == field and (key := element.key)]
        keys = dict.fromkeys(key for key, _, _ in slots)
        for key in getattr(values.instance, field):
            if key not in keys:
                detail = f'the template has no {value_name} "{key}"; there are {", ".join(list(keys)[:20]) or "none"}'
                raise Permanent("unknown_element", detail, path=values.path(field, key))
        for key, element, kind in slots:
            if kind.is_required(element) and not kind.is_given(key, values):
                problem = f'the {kind.name} "{key}" has no value'
                raise missing_value(values.path(field, key), problem, f"give it in `{field}`")


def _hidden_values(artwork: Artwork, fillable: Sequence[tuple[Element, SlotKind]], values: Values) -> Iterator[Finding]:
    """A finding for each slot that has a value, but whose elements are all hidden."""
    visible = registry.with_kinds(map(Element, nodes.visible_nodes(artwork.page)))
    filled = dict.fromkeys((element.key, kind.name) for element, kind in fillable if kind.has_content(element, values))
    shown = {(element.key, kind.name) for element, kind in visible}
    for key, name in filled:
        if (key, name) not in shown:
            detail = f'{name} "{key}" is not on the print: the template hides its element'
            yield Finding(element=key or "", code="not_visible", detail=detail, serious=True)
