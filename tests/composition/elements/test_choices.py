"""Picks from a template's lists, slots that vanish, and how the API describes slots."""

import base64
import io

import pytest
from PIL import Image

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import TemplateDesign
from backroom.composition.slots import description
from support.artwork import BLUE, NAME, RED, WHITE, drawn, ink, submit, template
from support.elements import check, draw, page

RIBBON = {"tag": "Rect", "elementKey": "ribbon", "y": 50, "width": 100, "height": 50, "fill": "#00f"}
RIBBON |= {"data": {"choices": {"fill": ["#00f", "#f00"]}, "label": "Ribbon colour"}}
CAPTION = {"tag": "Text", "elementKey": "caption", "text": "Your caption here", "x": 100, "y": 100, "fontSize": 30}


def png(colour, size=(400, 400)):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def picture(colour, size=(400, 400)):
    return f"data:image/png;base64,{base64.b64encode(png(colour, size)).decode()}"


def offering(element, **lists):
    return element | {"data": {"choices": lists}}


def test_an_order_picks_from_the_lists_and_anything_else_is_a_422(api):
    template_id = template(api, RIBBON, offering(NAME, fontFamily=["Noto Sans", "Noto Serif"]))
    name, picks = {"texts": {"name": "Mei"}}, {"ribbon": {"fill": "#f00"}, "name": {"fontFamily": "Noto Serif"}}
    plain, picked = drawn(api, submit(api, template_id, name, name | {"choices": picks}))
    assert (plain.getpixel((50, 75)), picked.getpixel((50, 75))) == (BLUE, RED)
    assert plain.crop((0, 0, 100, 50)).tobytes() != picked.crop((0, 0, 100, 50)).tobytes()
    for wrong, code, path in [
        ({"ribbon": {"fill": "#0f0"}}, "invalid_choice", "choices.ribbon.fill"),
        ({"ribbon": {"stroke": "#f00"}}, "invalid_choice", "choices.ribbon.stroke"),
        ({"bow": {"fill": "#f00"}}, "unknown_element", "choices.bow"),
    ]:
        order = {"items": [{"template": template_id, "instances": [name | {"choices": wrong}]}]}
        for route, body, prefix in [
            ("/v1/submissions", order, "items[0].instances[0]."),
            ("/v1/previews", name | {"template": template_id, "choices": wrong}, ""),
        ]:
            refused = api.refusal("POST", route, body)
            assert (refused.status, refused.code, refused.errors[0].path) == (422, code, prefix + path)


def test_clip_art_of_another_shape_is_shown_whole_and_needs_no_upload(tmp_path):
    square, wide = picture(BLUE), picture(RED, (400, 200))
    art = {"tag": "Image", "elementKey": "art", "url": square, "x": 100, "y": 100, "width": 200, "height": 200}
    art = offering(art, url=[square, wide])
    assert ink(draw(tmp_path, art)[0]) == (100, 100, 300, 300)
    image, _ = draw(tmp_path, art, choices={"art": {"url": wide}})
    assert (ink(image), image.getpixel((200, 200))) == ((100, 150, 300, 250), RED)


@pytest.mark.parametrize(
    ("element", "said"),
    [
        (offering(CAPTION, fontFamily=["Noto Sans", "No Such Font"]), '"No Such Font", which is not installed'),
        (offering(CAPTION, fill=["#000", "reddish"]), '"reddish", which is not a colour'),
        (offering(CAPTION, fontSize=["12"]), "cannot offer `fontSize`"),
        (offering(CAPTION, fill="#000"), "must have a list"),
        (offering(CAPTION | {"elementKey": None}, fill=["#000"]), "with an `elementKey`"),
        (offering(RIBBON, url=[picture(RED)]), "needs an Image"),
        (offering({"tag": "Image", "id": "art", "url": picture(RED)}, url=["star.png"]), 'draws "star.png"'),
        (offering({"tag": "Image", "id": "art", "url": picture(RED)}, url=["data:,hello"]), "is not a JPEG"),
    ],
)
def test_every_offered_value_is_checked_on_saving(tmp_path, element, said):
    with pytest.raises(Permanent) as refused:
        check(tmp_path, element)
    assert said in refused.value.detail


def test_an_empty_slot_vanishes_only_if_it_is_marked(tmp_path):
    vanishing = {"data": {"hideIfEmpty": True}}
    frame = {"tag": "Image", "elementKey": "photo", "url": "sample.jpg", "stroke": "#000", "width": 99, "height": 99}
    code = {
        "tag": "Rect",
        "width": 300,
        "height": 300,
        "data": {"qr": "https://shop.example/{{no}}", "hideIfEmpty": True},
    }
    check(tmp_path, CAPTION | vanishing, frame | vanishing, code)
    assert ink(draw(tmp_path, CAPTION | vanishing, frame | vanishing, code)[0]) is None
    assert ink(draw(tmp_path, CAPTION | vanishing, texts={"caption": "Hello"})[0])
    assert (
        draw(tmp_path, frame | vanishing, uploads={"photo": "file_a"}, files={"file_a": png(RED)})[0].getpixel((50, 50))
        == RED
    )
    assert ink(draw(tmp_path, CAPTION | {"data": {"optional": True}})[0])


def test_a_group_vanishes_with_its_icon_and_never_prints_a_sample(tmp_path):
    icon = {"tag": "Rect", "id": "icon", "width": 50, "height": 50, "fill": "#f00"}
    phone = {"tag": "Text", "text": "Tel. {{phone}}", "x": 100, "y": 300, "fontSize": 30}
    group = {"tag": "Group", "data": {"hideIfEmpty": True}, "children": [icon, phone, CAPTION]}
    assert ink(draw(tmp_path, group)[0]) is ink(draw(tmp_path, group, variables={"phone": " "})[0]) is None
    image, _ = draw(tmp_path, group, variables={"phone": "123"})
    assert image.getpixel((25, 25)) == RED
    assert image.crop((60, 60, 600, 290)).getcolors() == [(540 * 230, WHITE)]


def test_slots_are_described_for_a_form():
    logo = {"tag": "Ellipse", "elementKey": "logo", "x": 10, "width": 50, "height": 20}
    logo |= {"fill": {"type": "image", "url": "logo.png", "mode": "fit"}}
    back = page({"tag": "Group", "x": 100, "scale": 2, "children": [logo]}, CAPTION | {"data": {"hideIfEmpty": True}})
    ribbon, caption, photo = description.slots_of(TemplateDesign(pages=[page(RIBBON, CAPTION), back]))
    assert ribbon.model_dump(exclude={"frames"}) == {
        **{"key": "ribbon", "takes": "choice", "label": "Ribbon colour", "sample": None},
        **{"required": False, "declared": True, "hide_if_empty": False},
        **{"choices": {"fill": ["#00f", "#f00"]}, "defaults": {"fill": "#00f"}},
    }
    assert ribbon.frames[0].outline == "M0 0L1 0L1 1L0 1Z"
    assert (caption.label, caption.sample, caption.required) == ("caption", "Your caption here", True)
    assert [frame.page for frame in caption.frames] == [1, 2]
    (frame,) = photo.frames
    assert (photo.sample, frame.page, frame.shape, frame.mode) == ("logo.png", 2, "ellipse", "fit")
    assert (frame.width, frame.height, frame.corners) == (100, 40, [(120, 0), (220, 0), (220, 40), (120, 40)])
