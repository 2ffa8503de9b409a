"""Describes a template's slots, with all that a form needs to ask a customer for their values."""

from typing import Literal

from pydantic import Field

from backroom.backbone.models import Model
from backroom.composition.models.design import TemplateDesign
from backroom.composition.scene import geometry, nodes
from backroom.composition.scene.nodes import Element, Node
from backroom.composition.slots import choices, registry
from backroom.composition.slots.kinds import photo

Shape = Literal["rectangle", "ellipse", "outline"]


class SlotFrame(Model):
    """One element of a slot. Lengths are in the units of its page's scene."""

    page: int = Field(description="The number of the template's page, from 1")
    shape: Shape
    width: float = Field(description="As scaled by its groups. 0 for a Text that has no width")
    height: float
    corners: list[tuple[float, float]] = Field(description="Of its box on the page, clockwise from its top left")
    outline: str = Field(description="Its shape as an SVG path, in fractions of its width and height")
    mode: str | None = Field(description="How a photo is placed: cover, fit, stretch or repeat")


class Slot(Model):
    """A place in a template that a customer fills. Elements of one kind that share a key are one slot."""

    key: str
    takes: str = Field(json_schema_extra={"enum": [kind.name for kind in registry.KINDS]})
    required: bool
    label: str = Field(description="Its `data.label`, or else its key")
    declared: bool = Field(description="False if it only has an `id`, which an editor may give to any element")
    hide_if_empty: bool = Field(description="Without a value it vanishes. Otherwise its sample is printed")
    sample: str | None = Field(description="The template's own text, QR content, or picture URL (unless `data:`)")
    choices: dict[str, list[str]] = Field(description="What may be picked for each property")
    defaults: dict[str, str] = Field(description="What those properties are without a pick")
    frames: list[SlotFrame]


def slots_of(template: TemplateDesign) -> list[Slot]:
    slots: dict[tuple[str, str], Slot] = {}
    pages = [nodes.elements_of(scene) for scene in template.scenes]
    offered = choices.offered(element for elements in pages for element in elements)
    for page, elements in enumerate(pages, 1):
        parents = {id(child): each.node for each in elements for child in each.node.get("children") or ()}
        for element, kind in registry.with_kinds(elements):
            if not (key := element.key):
                continue
            slot = slots.get((key, kind.name)) or Slot(
                **dict.fromkeys(("required", "declared", "hide_if_empty"), False),
                key=key,
                takes=kind.name,
                label=key,
                sample=kind.sample(element),
                choices=offered.get(key, {}),
                defaults={},
                frames=[],
            )
            slots[key, kind.name] = slot
            slot.required |= kind.is_required(element)
            slot.declared |= element.is_declared
            slot.hide_if_empty |= element.may_vanish and element.is_declared
            slot.label = (element.label or key) if slot.label == key else slot.label
            slot.defaults = _defaults(element) | slot.defaults
            slot.frames.append(_frame(element, page, parents, photo.mode_of(element) if kind.name == "photo" else None))
    return list(slots.values())


def _defaults(element: Element) -> dict[str, str]:
    own = element.node | {"url": next(element.pictures(), {}).get("url")}
    return {name: str(own[name]) for name in element.choices if isinstance(own.get(name), str)}


def _frame(element: Element, page: int, parents: dict[int, Node], mode: str | None) -> SlotFrame:
    node = ancestor = element.node
    matrix, box = geometry.local_matrix(node), geometry.box(node)
    while id(ancestor) in parents:
        ancestor = parents[id(ancestor)]
        matrix = geometry.local_matrix(ancestor).transform(matrix)
    width, height, (across, down) = box[2] - box[0], box[3] - box[1], geometry.axis_scales(matrix)
    contours = (
        dict.fromkeys(f"{(x - box[0]) / (width or 1):.4g} {(y - box[1]) / (height or 1):.4g}" for x, y in contour)
        for contour in geometry.outline(node, box)
    )
    return SlotFrame(
        page=page,
        shape=_shape(node),
        width=round(width * across, 2),
        height=round(height * down, 2),
        corners=[(round(x, 2), round(y, 2)) for x, y in matrix.transformPoints(geometry.corners(box))],
        outline="".join(f"M{'L'.join(points)}Z" for points in contours),
        mode=mode,
    )


def _shape(node: Node) -> Shape:
    if node["tag"] in ("Polygon", "Star") or any(map(node.get, ("path", "points", "innerRadius"))):
        return "outline"
    return "ellipse" if node["tag"] == "Ellipse" else "rectangle"
