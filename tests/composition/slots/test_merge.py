import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.slots import merge

SAMPLE = {"type": "image", "url": "sample.jpg", "mode": "clip", "scale": 0.4}


def design(*children, assets=None):
    return Design(scene={"tag": "Frame", "width": 10, "height": 10, "children": list(children)}, assets=assets or {})


def merged(template, variables=None, **instance):
    return merge.merge(template, Instance(**instance), variables or {})


@pytest.mark.parametrize("key", [{"elementKey": "name"}, {"data": {"elementKey": "name"}}, {"id": "name"}])
def test_an_element_is_found_by_any_of_its_three_keys(key):
    artwork = merged(design({"tag": "Text", "text": "Sample", **key}), texts={"name": "Mei"})
    assert artwork.page["children"][0]["text"] == "Mei"


@given(
    st.text(st.characters(max_codepoint=0x500, exclude_characters="\r\n")),
    st.sampled_from(["", "{{other}}", r"\1", "{{ name }}"]),
)
def test_a_customers_words_are_never_expanded_and_the_template_is_not_changed(words, trap):
    template = design({"tag": "Text", "elementKey": "a"}, {"tag": "Text", "text": "For {{ name }}!"})
    before = copy.deepcopy(template)
    page = merged(template, {"name": words + trap, "other": "x"}, texts={"a": words + trap}).page
    assert [child["text"] for child in page["children"]] == [words + trap, f"For {words}{trap}!"]
    assert template == before


def test_a_text_whose_key_is_a_variable_takes_it_unless_it_is_given_its_own():
    template = design({"tag": "Text", "elementKey": "buyer"})
    assert merged(template, {"buyer": "Mei"}).page["children"][0]["text"] == "Mei"
    assert merged(template, {"buyer": "Mei"}, texts={"buyer": 7}).page["children"][0]["text"] == "7"


@pytest.mark.parametrize(("source", "mode"), [("file_sample", "clip"), ("file_other", "cover")])
def test_an_editors_crop_holds_only_for_the_photo_that_it_was_made_for(source, mode):
    template = design(
        {"tag": "Rect", "elementKey": "p", "width": 5, "height": 5, "fill": SAMPLE},
        assets={"sample.jpg": "file_sample"},
    )
    assert next(merged(template, uploads={"p": source}).elements[1].pictures())["mode"] == mode


def test_an_optional_element_keeps_the_templates_own():
    frame = {
        "tag": "Rect",
        "data": {"elementKey": "p", "optional": True},
        "width": 5,
        "height": 5,
        "fill": ["red", SAMPLE],
    }
    template = design(frame, assets={"sample.jpg": "file_sample"})
    assert [picture.source for picture in merged(template).pictures.values()] == ["file_sample"]
    filled = merged(template, uploads={"p": "file_1"}).page["children"][0]["fill"]
    assert filled == ["red", {"type": "image", "mode": "cover", "url": "picture-0"}]


@pytest.mark.parametrize(
    ("child", "instance", "code", "said"),
    [
        ({"tag": "Text", "elementKey": "name", "text": "Sample"}, {}, "missing_value", '"name"'),
        ({"tag": "Rect", "elementKey": "p", "fill": SAMPLE}, {}, "missing_value", '"p"'),
        ({"tag": "Text", "text": "{{buyer}}"}, {}, "missing_value", "{{buyer}}"),
        ({"tag": "Text", "id": "name"}, {"texts": {"nmae": "Mei"}}, "unknown_element", "there are name"),
        ({"tag": "Text", "id": "name"}, {"uploads": {"name": "file_1"}}, "unknown_element", "no photo"),
        ({"tag": "Rect", "fill": SAMPLE}, {}, "missing_asset", "sample.jpg"),
        ({"tag": "Image", "url": "file:///etc/hostname"}, {}, "missing_asset", "file:"),
        ({"tag": "Group", "elementKey": "g"}, {}, "invalid_scene", '"g" can take no value'),
        ({"tag": "Rect", "id": "p"}, {"uploads": {"p": "file_1"}}, "invalid_scene", "needs a width"),
        ({"tag": "Rect", "blur": 4}, {}, "invalid_scene", "`blur`"),
        ({"tag": "Sticker"}, {}, "invalid_scene", "Sticker"),
        ({"tag": "Group", "children": [{"tag": "Rect"}] * limits.SCENE_ELEMENTS}, {}, "too_large", "10,000"),
    ],
)
def test_what_would_misprint_is_refused_by_name(child, instance, code, said):
    with pytest.raises(Permanent, match=code) as refused:
        merged(design(child), **instance)
    assert said in refused.value.detail


@pytest.mark.parametrize(
    "blank", ["", " \t\r\n", "\u00a0\u3000", "\u200b\u2060\ufeff", "\u3164", "\u2800", "\u00ad\ufe0f"]
)
def test_a_required_text_or_a_variable_that_shows_nothing_is_found_but_an_optional_one_may(blank):
    def found(text, variables=None, **instance):
        return [(each.code, each.serious) for each in merged(design(text), variables, **instance).findings]

    required, sentence = {"tag": "Text", "elementKey": "a"}, {"tag": "Text", "text": "Dear {{a}}!"}
    optional, missing = {"data": {"optional": True}}, [("missing_value", True)]
    assert found(required, texts={"a": blank}) == found(required, {"a": blank}) == missing
    assert found(sentence, {"a": blank}) == missing
    assert found(required | optional, texts={"a": blank}) == found(sentence | optional, {"a": blank}) == []
    assert found({"tag": "Text", "id": "a"}, texts={"a": blank}) == found(required, texts={"a": f"{blank}0"}) == []


def test_a_text_keeps_its_wording_around_a_variable_of_any_name():
    template = design({"tag": "Text", "id": "name", "text": "Dear {{name}} of {{ home town }}!"})
    assert merged(template, {"name": "Mei", "home town": "Wuxi"}).page["children"][0]["text"] == "Dear Mei of Wuxi!"
