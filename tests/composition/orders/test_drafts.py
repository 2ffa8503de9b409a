"""What an editor needs of the API: previews of unsaved designs, their files for a browser, and safe saving."""

import base64
import io
import subprocess
from pathlib import Path

import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from backroom.composition.models.design import TemplateDesign
from backroom.composition.store import templates
from backroom.local.client import Refused
from support import artwork
from support.api import at_once, unique


def design(*children, **more):
    return {"scene": {"tag": "Frame", "width": 100, "height": 100, "fill": "#fff", "children": list(children)}} | more


def encoded(image, form, **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def decoded(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))).convert("RGB")


def test_a_draft_has_the_slots_and_the_preview_that_it_has_once_saved(api):
    draft, values = design(artwork.NAME | {"text": "{{town}}"}), {"texts": {"name": "Mei"}}
    slots, preview = api.post("/v1/drafts/slots", draft), api.post("/v1/drafts/previews", {"design": draft} | values)
    saved = api.call("PUT", f"/v1/templates/{unique()}", draft)
    assert slots == {"slots": saved["slots"], "variables": saved["variables"]}
    as_json = {"Accept": "application/json"}
    assert preview == api.raw("POST", "/v1/previews", json={"template": saved["id"]} | values, headers=as_json).json()


def test_errors_and_findings_say_where_an_element_without_a_key_is(api):
    def nested(element, **more):
        return {"design": design({"tag": "Rect"}, {"tag": "Group", "children": [element]}, **more)}

    for fault in ({"textAlign": "sideways"}, {"fontFamily": "No Such Font"}):
        refused = api.refusal("POST", "/v1/drafts/previews", nested({"tag": "Text", "text": "Hi"} | fault))
        assert [each.path for each in refused.errors] == ["scene.children[1].children[0]"]
    dot = api.send(encoded(Image.new("RGB", (4, 4)), "png"))
    blurry = nested({"tag": "Image", "url": "dot", "width": 90, "height": 90}, assets={"dot": dot})
    findings = api.post("/v1/drafts/previews", blurry)["findings"]
    assert [(each["code"], each["position"]) for each in findings] == [("low_resolution", [1, 0])]


def test_a_picture_comes_small_and_upright_and_only_to_a_key_that_may_use_it(api):
    (exif := Image.Exif())[0x0112] = 6
    source = api.send(encoded(artwork.flag().resize((3000, 1000)), "jpeg", exif=exif))
    other = api.with_scopes("composition")
    assert other.refusal("POST", "/v1/drafts/pictures", {"source": source}).status == 403
    template = artwork.template(api, assets={"flag": source})
    picture = other.post("/v1/drafts/pictures", {"source": source, "template": template})
    image = decoded(picture["image"])
    assert (picture["width"], picture["height"], image.size) == (1000, 3000, (533, 1600))
    assert image.getpixel((250, 100)) == pytest.approx(artwork.RED, abs=8)
    assert api.with_scopes("conversion").refusal("POST", "/v1/drafts/slots", design()).status == 403


def test_a_font_is_named_and_cut_down_to_the_characters_that_are_shown(api):
    file = subprocess.check_output(["fc-match", "--format=%{file}", "Caladea:bold"], text=True)
    fonts = {"fonts": [api.send(Path(file).read_bytes())]}
    assert api.post("/v1/drafts/font-families", fonts) == {"families": ["Caladea"]}
    subset = api.post("/v1/drafts/font-subsets", fonts | {"family": "Caladea", "characters": "abba"})
    characters = set(TTFont(io.BytesIO(base64.b64decode(subset["font"]))).getBestCmap())
    assert (characters, subset["weight"]) == ({ord("a"), ord("b")}, 700)
    assert api.refusal("POST", "/v1/drafts/font-families", {"fonts": [api.send(b"no font")]}).code == "unreadable"


def test_of_several_saves_over_the_same_version_only_one_is_taken(api):
    path = f"/v1/templates/{unique()}"
    seen = {"if_updated_at": api.call("PUT", path, design(), params={"if_new": "true"})["updated_at"]}
    assert api.refusal("PUT", path, design(), params={"if_new": "true"}).code == "template_exists"

    def save():
        try:
            return api.call("PUT", path, design(), params=seen)["updated_at"]
        except Refused as refused:
            return refused.code

    assert sorted(at_once(3, save)) == [api.get(path)["updated_at"], "template_changed", "template_changed"]
    api.call("DELETE", path)
    assert "deleted" in api.refusal("PUT", path, design(), params=seen).detail


def test_an_edit_may_keep_an_ignored_property_that_an_earlier_release_stored_but_may_add_none(api, inside):
    old = {"tag": "Rect", "colour": "red"}
    stored = templates.save(unique(), TemplateDesign(**design(old)))
    path, seen = f"/v1/templates/{stored.id}", {"if_updated_at": stored.updated_at.isoformat()}
    assert api.refusal("PUT", path, design(old)).code == "invalid_scene"
    assert api.refusal("PUT", path, design(old | {"radius": 3}), params=seen).code == "invalid_scene"
    moved = [{"tag": "Star"}, old | {"x": 5}]
    assert api.call("PUT", path, design(*moved), params=seen)["scene"]["children"] == moved
