"""The cut line, and the bleed and safe area that follow it."""

import json

import numpy as np
import pytest
from PIL import Image

from backroom.backbone.errors import Permanent
from backroom.composition.models.order import Instance
from backroom.local import project
from support import plates, scenes
from support.plates import inks_at, needs_ghostscript

SETUP = {"width_mm": 60, "height_mm": 60, "bleed_mm": 2, "dpi": 254}
DISC = {"tag": "Ellipse", "width": 600, "height": 600, "fill": "#1f7a8c"}
CUT = {"data": {"cut": True}, "stroke": "#f0f", "strokeWidth": 8}
NAME = {"tag": "Text", "elementKey": "n", "text": "A", "x": 20, "y": 40, "width": 560, "height": 100, "fontSize": 70}
TEAL, WHITE = (31, 122, 140), (255, 255, 255)


def sticker(*children):
    return {"tag": "Frame", "width": 600, "height": 600, "children": list(children)}


def on_diagonal(radius):
    """The pixel that is this far from the middle of the page with its bleed."""
    return (round(320 - radius / 2**0.5),) * 2


@needs_ghostscript
def test_the_example_sticker_has_its_six_plates(tmp_path):
    design = json.loads((project.ROOT / "examples/sticker/template.json").read_text())
    setup, instance = design["print"] | {"icc_profile": "file_press"}, Instance(texts={"name": "Amara"})
    pdf, findings = plates.pdf_of(design["scene"], tmp_path, print=setup, instance=instance)
    made, green = plates.separated(pdf, tmp_path), {"Cyan": 88, "Magenta": 45, "Yellow": 80, "Black": 52}
    assert (findings, plates.pictures_in(pdf), set(made)) == ([], [], {*green, "Gold", "CutContour"})
    rows, columns = np.nonzero(made["CutContour"])
    assert np.abs(np.hypot(rows - 319.5, columns - 319.5) - 300).max() < 2
    assert made["Cyan"][rows, columns].min() == 88  # the line overprints
    assert [inks_at(made, *on_diagonal(radius)) for radius in (290, 317, 324)] == [green, green, {}]


@pytest.mark.parametrize(
    "children",
    [[DISC | CUT], [DISC, DISC | CUT | {"fill": None}], [DISC | CUT | {"fill": None, "zIndex": -1}, DISC]],
    ids=["the disc itself", "a line over it", "a line under it"],
)
def test_a_picture_has_the_bleed_but_not_the_line(tmp_path, children):
    scenes.work(sticker(*children), "native", tmp_path, form="png", print=SETUP)
    with Image.open(tmp_path / "print") as png:
        colours = [png.getpixel(on_diagonal(radius))[:3] for radius in (*range(290, 318), 324)]
    assert colours == [TEAL] * 28 + [WHITE]


def test_a_photo_bleeds_past_its_cut(tmp_path):
    scene, instance = sticker(DISC | CUT | {"elementKey": "photo"}), Instance(uploads={"photo": "file_photo"})
    page = plates.on_screen(plates.pdf_of(scene, tmp_path, print=SETUP, instance=instance)[0], (640, 640))
    assert page.getpixel(on_diagonal(315)) == pytest.approx(page.getpixel(on_diagonal(294)), abs=10)
    assert page.getpixel(on_diagonal(294)) != WHITE


@pytest.mark.parametrize(
    ("name", "found"), [("Al", []), ("Barnaby", ["outside_safe_area"]), ("Bartholomew Jr", ["outside_cut_line"])]
)
def test_a_name_is_checked_against_the_cuts_shape(tmp_path, name, found):
    scene = sticker(DISC | CUT, NAME | {"textAlign": "center", "y": 30})
    result = scenes.work(scene, "native", tmp_path, print=SETUP | {"safe_mm": 3}, instance=Instance(texts={"n": name}))
    assert [(each.code, each.serious) for each in result.findings] == [(code, "cut" in code) for code in found]


def test_a_qr_code_in_the_corner_of_a_round_sticker_is_held(tmp_path):
    code = {"tag": "Rect", "x": 30, "y": 30, "width": 200, "height": 200, "data": {"qr": "https://shop.example"}}
    assert ("", "outside_cut_line") in plates.pdf_of(sticker(DISC | CUT, code), tmp_path, print=SETUP)[1]


def test_a_text_over_a_hole_is_reported_and_one_beside_it_is_not(tmp_path):
    hole = DISC | CUT | {"x": 280, "y": 60, "width": 50, "height": 50, "fill": None}
    tag = sticker(hole, NAME | {"x": 40}) | {"cornerRadius": 40, "data": {"cut": True}}
    found = [plates.pdf_of(tag, tmp_path, print=SETUP, instance=Instance(texts={"n": n}))[1] for n in ("Al", "H" * 8)]
    assert found == [[], [("n", "outside_cut_line")]]


@pytest.mark.parametrize(
    ("element", "said"),
    [(DISC | CUT | {"x": 50}, "runs off the trimmed page"), ({"tag": "Group", "data": {"cut": True}}, "on a shape")],
)
def test_a_cut_line_that_cannot_be_cut_is_refused(tmp_path, element, said):
    with pytest.raises(Permanent) as refusal:
        plates.pdf_of(sticker(element), tmp_path, print=SETUP)
    assert said in refusal.value.detail
