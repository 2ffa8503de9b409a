"""The portrait is NASA's of Eileen Collins, in the public domain, as scikit-image ships it."""

import importlib.metadata
import io

import pytest
from PIL import Image, ImageChops, ImageStat

from support import documents
from support.artwork import FRAME, drawn, findings, submit, template

SAFE = FRAME | {"data": {"faceSafe": True}}


@pytest.fixture
def portrait():
    with Image.open(importlib.metadata.distribution("scikit-image").locate_file("skimage/data/astronaut.png")) as image:
        yield image


@pytest.fixture
def off_centre(api, portrait):
    """Her face lies across the left edge of the middle square."""
    photo = Image.new("RGB", (1536, 512), "teal")
    photo.paste(portrait, (290, 0))
    return api.send(documents.picture(photo, "JPEG"))


def test_a_face_is_kept_inside_its_frame_and_mask_only_where_the_template_asks(api, off_centre):
    order = {"uploads": {"photo": off_centre}}
    plain = submit(api, template(api, FRAME), order)
    assert (findings(plain), plain["review"]) == ([("photo", "face_cut")], "waiting")
    assert submit(api, template(api, SAFE), order)["review"] == "approved"
    right_half = {"tag": "Rect", "x": 60, "width": 40, "height": 100, "fill": "#000", "mask": True}
    masked = submit(api, template(api, right_half, SAFE), order)
    assert findings(masked) == []
    red, green, blue = ImageStat.Stat(drawn(api, masked)[0].crop((70, 18, 90, 34))).mean
    assert red > green > blue  # skin, and not the teal wall


def test_a_face_is_kept_clear_of_what_is_drawn_over_its_frame_or_else_reported(api, off_centre):
    crop = {"x": 0.2, "y": 0, "width": 1 / 3, "height": 1}
    free, cropped = ({"uploads": {"photo": photo}} for photo in (off_centre, {"source": off_centre, "crop": crop}))
    panel = {"tag": "Rect", "width": 55, "height": 100, "fill": "#00f"}
    overlay = Image.new("RGBA", (100, 100))
    overlay.paste("blue", (0, 0, 55, 100))
    assets = {"a": api.send(documents.picture(overlay))}
    for over, codes in (
        (panel, [("photo", "face_cut")]),
        ({"tag": "Image", "url": "a", "width": 100, "height": 100}, [("photo", "face_cut")]),
        (panel | {"opacity": 0.2}, []),
        (panel | {"zIndex": -1}, []),
    ):
        card = template(api, SAFE, over, assets=assets)
        assert [findings(submit(api, card, order)) for order in (free, cropped)] == [[], codes]


def test_a_fitted_photo_loses_no_face_but_to_its_saved_crop(api, off_centre):
    card = template(api, FRAME | {"url": None, "fill": {"type": "image", "url": "a", "mode": "fit"}})
    cut = {"source": off_centre, "crop": {"x": 1 / 3, "y": 0, "width": 2 / 3, "height": 1}}
    found = [findings(submit(api, card, {"uploads": {"photo": photo}})) for photo in (off_centre, cut)]
    assert found == [[], [("photo", "face_cut")]]


def test_a_saved_crop_wins_and_a_face_that_it_cuts_is_reported(api, off_centre):
    def cropped(x):
        photo = {"source": off_centre, "crop": {"x": x, "y": 0, "width": 1 / 3, "height": 1}}
        return findings(submit(api, template(api, SAFE), {"uploads": {"photo": photo}}))

    assert [cropped(x) for x in (1 / 3, 2 / 3)] == [[("photo", "face_cut")], []]


def test_a_face_that_is_small_in_the_photo_is_reported_when_a_close_crop_cuts_it(api, portrait):
    photo = Image.new("RGB", (3072, 512), "teal")
    photo.paste(portrait, (2048, 0))
    crop = {"x": 2272 / 3072, "y": 0, "width": 1 / 12, "height": 1 / 2}
    order = {"uploads": {"photo": {"source": api.send(documents.picture(photo, "JPEG")), "crop": crop}}}
    assert findings(submit(api, template(api, FRAME), order)) == [("photo", "face_cut")]


def test_a_preview_has_the_crop_of_its_print(api, off_centre):
    card, order = template(api, SAFE, print={"width_mm": 50, "height_mm": 50}), {"uploads": {"photo": off_centre}}
    preview = Image.open(
        io.BytesIO(api.raw("POST", "/v1/previews", json={"template": card, "size": 200, **order}).content)
    )
    printed = drawn(api, submit(api, card, order))[0].resize(preview.size)
    assert preview.size == (200, 200)
    assert ImageChops.difference(preview, printed).convert("L").reduce(10).getextrema()[1] < 12
