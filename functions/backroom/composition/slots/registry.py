"""The slot kinds that exist, and the slots that a template has."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from backroom.backbone.models import Model
from backroom.composition.scene.nodes import Element
from backroom.composition.slots.kind import SlotKind
from backroom.composition.slots.photo import PhotoSlot
from backroom.composition.slots.text import TextSlot

# An element is of the first kind that matches it. These two match every Text and shape, so list a new kind above them.
KINDS: list[SlotKind] = [
    TextSlot(),
    PhotoSlot(),
]


class Slot(Model):
    """A place in a template that a customer fills. `takes` is the kind of value that it needs: a photo or a text."""

    key: str
    takes: str = Field(json_schema_extra={"enum": [kind.name for kind in KINDS]})
    required: bool


def with_kinds(elements: Iterable[Element]) -> Iterator[tuple[Element, SlotKind]]:
    """Pairs each element with its slot kind. An element that matches no kind is left out."""
    for element in elements:
        if kind := next((kind for kind in KINDS if kind.matches(element)), None):
            yield element, kind


def slots_of(elements: Iterable[Element]) -> list[Slot]:
    """The slots among these elements. Elements of one kind that share a key are one slot, and get the same value."""
    slots: dict[tuple[str, str], Slot] = {}
    for element, kind in with_kinds(elements):
        if element.key:
            slot = slots.setdefault((element.key, kind.name), Slot(key=element.key, takes=kind.name, required=False))
            slot.required |= element.is_required
    return list(slots.values())


def variables_of(elements: Iterable[Element]) -> list[str]:
    return sorted({name for element, kind in with_kinds(elements) for name in kind.variables(element)})
