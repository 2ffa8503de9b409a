"""How a picture lies in its frame, and when it is too coarse for it."""

import numpy as np
import pytest
from PIL import Image

from backroom.composition.models.order import Instance
from backroom.composition.rendering.engines import chromium
from backroom.composition.scene import geometry
from support import scenes
from support.artwork import BLUE, GREEN, RED, WHITE, flag, ink

INCH = {"width_mm": 25.4, "height_mm": 25.4}  # so the page's 300 units are pixels
PICTURE = {"type": "image", "url": "photo"}  # 150 × 100 pixels


@pytest.fixture(scope="module", autouse=True)
def _browser():
    yield
    chromium.BROWSER.stop()


@pytest.fixture
def framed(tmp_path):
    def draw(paint, *before, engine="native", photo=None, crop=None, setup=INCH, **frame):
        (photo or flag()).save(file := tmp_path / "logo.png")
        slot = {"tag": "Rect", "elementKey": "logo", "width": 300, "height": 300, "fill": PICTURE | paint, **frame}
        page = {"tag": "Frame", "width": 300, "height": 300, "children": [*before, slot]}
        instance = Instance(uploads={"logo": {"source": "file_logo", "crop": crop}})
        work = scenes.work(page, engine, tmp_path, 1, {"file_logo": file}, instance, print=setup | {"safe_mm": 0.5})
        return work.image.convert("RGB"), [each.code for each in work.findings]

    return draw


def colours(image, y, xs=(50, 150, 250)):
    return [image.getpixel((x, y)) for x in xs]


@pytest.mark.parametrize("engine", ["native", "chromium"])
@pytest.mark.parametrize(
    ("paint", "box"),
    [({}, (0, 100, 300, 200)), ({"align": "top"}, (0, 0, 300, 100)), ({"padding": 30}, (30, 110, 270, 190))],
)
def test_fit_shows_the_whole_picture(framed, engine, paint, box):
    image, found = framed({"mode": "fit"} | paint, engine=engine)
    assert (ink(image), colours(image, box[1] + 9)) == (box, [RED, GREEN, BLUE])
    assert found == ["outside_safe_area"] * ("padding" not in paint)


def test_fit_shows_all_of_a_saved_crop_and_no_more_and_a_scaled_frame_does_not_distort_it(framed):
    crop = {"x": 1 / 3, "y": 0, "width": 2 / 3, "height": 1}
    image, _ = framed({"mode": "fit"}, crop=crop, height=150, scaleY=2)
    assert (ink(image), colours(image, 150, (9, 290))) == ((0, 75, 300, 225), [GREEN, BLUE])


@pytest.mark.parametrize(
    "how",
    [{"tag": "Ellipse"}, {"cornerRadius": 150}, {"x": -60, "width": 360}, {"setup": {"width_mm": 20, "height_mm": 20}}],
    ids=["round", "rounded", "off the page", "into the bleed"],
)
def test_a_fitted_picture_shrinks_until_its_frame_and_the_cut_hide_none_of_it(framed, how):
    if "setup" in how:
        how = {"setup": how["setup"] | {"bleed_mm": 2.7, "scene_has_bleed": True}}
    image, found = framed({"mode": "fit"}, **how)
    left, top, right, bottom = ink(image)
    assert (right - left) / (bottom - top) == pytest.approx(3, abs=0.06)
    assert (np.asarray(image)[top + 1 : bottom - 1, left + 1 : right - 1].min(axis=2) < 99).mean() > 0.998
    assert (32 if "setup" in how else 0) <= left < 40
    assert set(found) <= {"outside_safe_area"}


def test_a_fitted_picture_that_a_mask_hides_at_any_size_is_reported(framed):
    ring = {"tag": "Ellipse", "width": 300, "height": 300, "innerRadius": 0.5, "fill": "#000", "mask": True}
    letter = {"tag": "Text", "text": "O", "fontSize": 400, "lineHeight": 300, "width": 300, "height": 300, "mask": True}
    assert ["picture_cut" in framed({"mode": "fit"}, mask)[1] for mask in (ring, letter)] == [True, True]


@pytest.mark.parametrize(
    "frame",
    [
        {"stroke": "#fff", "strokeWidth": 40},
        {"tag": "Ellipse", "stroke": "#fff", "strokeWidth": 30},
        {"stroke": "#fff", "strokeWidth": 60, "strokeAlign": "center"},
        {"cornerRadius": [110, 0, 40]},
        {"tag": "Image", "url": "photo"},
    ],
)
def test_a_fitted_picture_keeps_its_corners_within_its_frames_stroke_and_corners(framed, frame):
    logo = Image.new("RGB", (600, 550), RED)
    logo.paste(BLUE, (20, 20, 580, 530))
    image, _ = framed({"mode": "fit"}, photo=logo, **frame)
    left, top, right, bottom = ink(image)
    corners = [image.getpixel((x, y)) for x in (left + 1, right - 2) for y in (top + 1, bottom - 2)]
    assert corners == [pytest.approx(RED, abs=30)] * 4


@pytest.mark.parametrize("frame", [{"x": 400}, {"visible": False}, {"fill": [PICTURE, PICTURE]}])
def test_a_photo_that_cannot_be_seen_on_the_print_is_reported(framed, frame):
    assert "not_visible" in framed({}, **frame)[1]


def test_a_photos_dpi_is_that_of_its_mode(framed):
    small = flag().resize((180, 60))
    assert ["low_resolution" in framed({"mode": mode}, photo=small)[1] for mode in ("fit", "cover")] == [False, True]
    assert "low_resolution" in framed({"mode": "fit"}, photo=small.reduce(2))[1]


def test_a_frame_that_stretches_or_repeats_does_so_and_reports_what_that_spoils(framed):
    image, found = framed({"mode": "stretch"})
    assert (colours(image, 9), found) == ([RED, GREEN, BLUE], ["picture_distorted"])
    assert framed({"mode": "stretch"}, photo=Image.new("RGB", (310, 300)))[1] == []
    image, found = framed({"mode": "repeat", "size": {"width": 150, "height": 50}})
    assert (colours(image, 280, range(25, 300, 50)), found) == ([RED, GREEN, BLUE] * 2, [])
    assert framed({"mode": "repeat"})[1] == ["picture_cut"]
    assert WHITE not in colours(framed({"mode": "clip", "scale": 0.1})[0], 290)


@pytest.mark.parametrize(
    ("element", "dpi"),
    [
        ({"fill": PICTURE}, 100),
        ({"fill": PICTURE | {"mode": "fit"}}, None),
        ({"fill": PICTURE | {"mode": "fit"}, "scale": 2}, 75),
        ({"tag": "Image", "url": "photo", "height": 100, "width": 900}, 50),
        ({"tag": "Image", "url": "photo", "width": None, "height": None}, None),
        ({"fill": PICTURE | {"mode": "clip", "scale": 5}}, 60),
        ({"fill": PICTURE | {"mode": "clip", "clipSize": {"width": 75, "height": 75}}}, 75),
        ({"fill": PICTURE | {"mode": "repeat"}}, None),
        ({"fill": PICTURE | {"mode": "repeat", "size": {"width": 450, "height": 300}}}, 100),
        ({"stroke": PICTURE}, 100),
        ({"fill": PICTURE, "data": {"elementKey": "a", "optional": True}}, 100),
        ({"fill": PICTURE, "data": {"allowLowResolution": True}}, None),
        ({"fill": PICTURE, "visible": False}, None),
        ({"fill": PICTURE, "x": 400}, None),
    ],
)
def test_a_templates_own_picture_is_reported_at_the_dpi_that_it_prints_at(tmp_path, element, dpi):
    child = {"tag": "Rect", "width": 300, "height": 300, **element}
    page = {"tag": "Frame", "width": 300, "height": 300, "children": [child]}
    found = scenes.work(page, "native", tmp_path, print=INCH).findings
    said = [(each.code, each.serious, f'"photo" prints at {dpi} dpi' in each.detail) for each in found]
    assert said == [("low_resolution", True, True)] * bool(dpi)


def test_of_three_corner_radii_the_second_is_also_the_fourth():
    def outline(radii):
        return geometry.outline({"tag": "Rect", "width": 100, "height": 100, "cornerRadius": radii})

    assert outline([0, 50, 10]) == outline([0, 50, 10, 50]) != outline([0, 50, 10, 0])
