"""What a shopper may fill in, and what a preview shows in place of the values that are still missing."""

import copy
from collections.abc import Collection

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance
from backroom.composition.scene import nodes
from backroom.composition.scene.nodes import Element
from backroom.composition.slots import description, pages, registry, variables
from backroom.composition.slots.description import Slot

_EMPTY_FRAME = "#d8dadd"


class Fields:
    """The slots and variables of one template that are open to a shopper."""

    def __init__(self, design: TemplateDesign) -> None:
        self._design = design
        slots = [slot for slot in description.slots_of(design) if not _is_made_from_variables(slot)]
        self.slots = [
            slot if slot.takes in ("text", "qr") else slot.model_copy(update={"sample": None})
            for slot in [slot for slot in slots if slot.declared] or slots
        ]
        self.variables = pages.required_variables(pages.elements_of(design))

    def accept(self, given: Instance) -> Instance:
        """Refuse a value for anything else. A variable that is named like a text slot gets the slot's text."""
        keys = {slot.key for slot in self.slots}
        for field, allowed in {"uploads": keys, "texts": keys, "choices": keys, "variables": self.variables}.items():
            for key in getattr(given, field):
                if key not in allowed:
                    detail = f'the template offers shoppers no "{key[:100]}"'
                    raise Permanent("unknown_element", detail, path=f"{field}.{key[:100]}")
        typed = {name: given.texts[name] for name in self.variables if name in given.texts}
        return Instance.from_fields(given, variables=given.variables | typed)

    def with_stand_in_variables(self, values: Instance) -> Instance:
        """Show `[name]` for each variable that the shop's server will give with the order."""
        stand_ins = {name: f"[{name}]" for name in self.variables}
        return values.model_copy(update={"variables": stand_ins | values.variables})

    def with_samples(self, values: Instance) -> tuple[TemplateDesign, Instance]:
        """The design and values to preview. A required slot that is still empty shows its sample."""
        required = [slot for slot in self.slots if slot.required]
        samples = {
            slot.key: slot.label if variables.is_blank(slot.sample or "") else slot.sample or ""
            for slot in required
            if slot.takes != "photo" and variables.is_blank(values.texts.get(slot.key, ""))
        }
        photos = {slot.key for slot in required if slot.takes == "photo"} - values.uploads.keys()
        sampled = {name: text for name, text in samples.items() if name in self.variables}
        filled = Instance.from_fields(values, texts=values.texts | samples, variables=values.variables | sampled)
        return _with_optional(self._design, photos) if photos else self._design, filled


def filled_keys(values: Instance) -> set[str]:
    texts = {key for key, text in values.texts.items() if not variables.is_blank(text)}
    return texts | values.uploads.keys()


def _is_made_from_variables(slot: Slot) -> bool:
    return slot.takes == "qr" and bool(variables.names_in(slot.sample or ""))


def _with_optional(design: TemplateDesign, photo_keys: Collection[str]) -> TemplateDesign:
    design = copy.deepcopy(design)
    for element, kind in registry.with_kinds(pages.elements_of(design)):
        if kind.name == "photo" and element.key in photo_keys and element.is_required:
            element.node["data"] = element.data | {"optional": True}
            _grey_unless_sampled(element, design)
    return design


def _grey_unless_sampled(element: Element, design: TemplateDesign) -> None:
    """A required photo's sample needs no source, and may be missing altogether."""
    node, urls = element.node, [paint["url"] for paint in element.pictures()]
    has_sample = urls or nodes.as_list(node.get("fill"))
    if not has_sample or not all(url in design.assets or url.startswith("data:") for url in urls):
        node.update(fill=_EMPTY_FRAME, tag="Rect" if node["tag"] == "Image" else node["tag"])
        node.pop("url", None)
