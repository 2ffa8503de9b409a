import pytest

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design, TemplateDesign
from backroom.composition.models.order import Instance
from backroom.composition.slots import description, merge, registry
from backroom.composition.slots.kind import SlotKind


class ColourSlot(SlotKind):
    name = "colour"
    field = "texts"

    def matches(self, element):
        return element.data.get("slot") == "colour"

    def fill(self, element, values, artwork):
        if colour := values.instance.texts.get(element.key):
            element.node["fill"] = colour

    def remove_sample(self, element, artwork):
        pass


def test_a_new_kind_needs_only_its_class_and_its_line_in_the_registry(monkeypatch):
    monkeypatch.setattr(registry, "KINDS", [ColourSlot(), *registry.KINDS])
    ribbon = {"tag": "Rect", "elementKey": "ribbon", "data": {"slot": "colour"}}

    def design(**more):
        return Design(scene={"tag": "Frame", "width": 10, "height": 10, "children": [ribbon | more]})

    (slot,) = description.slots_of(TemplateDesign(scene=design().scene))
    assert (slot.key, slot.takes, slot.required) == ("ribbon", "colour", True)
    red = Instance(texts={"ribbon": "red"})
    assert merge.merge(design(), red, {}).page["children"][0]["fill"] == "red"
    assert [finding.code for finding in merge.merge(design(visible=False), red, {}).findings] == ["not_visible"]
    with pytest.raises(Permanent) as refused:
        merge.merge(design(), Instance(), {})
    assert refused.value.detail == 'the colour "ribbon" has no value; give it in `texts`'
