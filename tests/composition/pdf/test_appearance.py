"""A PDF looks like the PNG, and holds vectors, real text, and no more of a photo than it shows."""

import base64
import io
import json

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageFilter

from backroom.backbone.errors import EngineFailed
from backroom.composition.models.order import Instance
from backroom.composition.rendering.engines import chromium
from backroom.composition.rendering.output import print_colours
from backroom.composition.rendering.svg import picture as svg_picture
from support import plates, scenes
from support.api import SAMPLES, needs_samples

CARD = {"width_mm": 60, "height_mm": 60, "dpi": 254}
TEXT = {"tag": "Text", "x": 40, "y": 40, "fontFamily": "Noto Serif", "fontSize": 40}
PHOTO = {"tag": "Rect", "elementKey": "photo", "width": 600, "height": 600}


@pytest.fixture(scope="module", autouse=True)
def _processes():
    yield
    chromium.BROWSER.stop()
    svg_picture.PROCESS.stop()


def card(*children):
    return {"tag": "Frame", "width": 600, "height": 600, "children": list(children)}


def worst_tile(scene, folder, engine="native", **more):
    """Both are slightly blurred first, since only a PNG's letters are hinted to its pixels."""
    scenes.work(scene, engine, folder, form="png", **more)
    with Image.open(folder / "print") as png:
        picture = print_colours.on_white(png.convert("RGBA"))
    page = plates.on_screen(plates.pdf_of(scene, folder, engine, **more)[0], picture.size)
    return scenes.worst_tile(*(each.filter(ImageFilter.GaussianBlur(1.5)) for each in (picture, page)))


@pytest.mark.parametrize(
    "seeds", [[*range(8), 104, 156, 210, 255], pytest.param(range(256), marks=pytest.mark.thorough)]
)
def test_random_scenes_agree_with_their_png_in_their_worst_tile(tmp_path, seeds):
    worst = {}
    for seed in seeds:
        try:
            worst[seed] = worst_tile(scenes.Designer(seed).page(), tmp_path, ratio=2.5)
        except EngineFailed as failure:
            if failure.code != "unsupported_scene":
                raise
    assert len(worst) > len(seeds) / 2
    # pdfium places a turned picture up to half a pixel away, which a sharp one shows.
    assert {seed: tile for seed, tile in worst.items() if tile > 30} == {}
    assert np.median(list(worst.values())) < 9


@needs_samples
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("scenes/*.json")), ids=lambda path: path.stem)
def test_a_sample_scene_agrees_with_its_png(tmp_path, path):
    files = {f"file_{each.name}": each for each in (SAMPLES / "scenes/assets").iterdir()}
    text = path.read_text().replace("assets/", "").replace('"elementKey"', '"optional": true, "elementKey"')
    try:
        worst = worst_tile(json.loads(text), tmp_path, files=files, ratio=2)
    except EngineFailed:
        worst = worst_tile(json.loads(text), tmp_path, "chromium", files=files, ratio=2)
    assert worst < 18


def test_the_mirrored_bleed_agrees_with_the_pngs_and_repeats_no_text(tmp_path):
    shadow = {"x": 0, "y": 30, "blur": 10, "color": "#000"}
    sky = {"tag": "Ellipse", "x": 400, "y": -50, "width": 300, "height": 120, "shadow": shadow}
    scene = card(sky | {"fill": {"type": "linear", "stops": ["#f00", "#00f"]}}, TEXT | {"x": 5, "text": "Edge"})
    assert worst_tile(scene, tmp_path, print=CARD | {"bleed_mm": 4}) < 18
    assert plates.text_of((tmp_path / "print").read_bytes()) == "Edge"


@pytest.mark.parametrize(
    "more",
    [
        {"text": "Office fjord, Zoë"},
        {"text": "生日快乐"},
        {"text": "مرحبا"},
        {"text": "Slanted 粗体", "italic": True, "fontWeight": "bold"},
        {"text": "Faint", "fill": "#0008"},
        {"text": "Arch", "width": 400, "data": {"curve": 900}},
    ],
    ids=["ligatures", "a CFF font", "Arabic", "synthetic styles", "translucent", "curved"],
)
def test_text_stays_text_in_an_embedded_subset(tmp_path, more):
    pdf, _ = plates.pdf_of(card(TEXT | more), tmp_path, print=CARD)
    assert (plates.text_of(pdf), plates.pictures_in(pdf)) == (more["text"], [])
    assert b"/FontFile2" in pdf
    assert len(pdf) < 20_000
    assert worst_tile(card(TEXT | more), tmp_path, print=CARD) < 18


def test_of_a_scene_that_needs_chromium_only_that_element_is_a_picture(tmp_path):
    boxed = TEXT | {"text": "Boxed", "boxStyle": {"fill": "#fc0"}}
    group = {"tag": "Group", "x": 300, "y": 300, "around": "center", "rotation": 20}
    dot = {"tag": "Ellipse", "width": 90, "height": 90, "fill": "#08f", "zIndex": 1}
    scene = card(TEXT | {"text": "Plain"}, group | {"children": [dot, boxed, TEXT | {"y": 120, "text": "Too"}]})
    assert worst_tile(scene, tmp_path, "chromium", print=CARD) < 18
    pdf = (tmp_path / "print").read_bytes()
    assert plates.text_of(pdf).split() == ["Plain", "Too"]
    assert [max(each.size) < 160 for each in plates.pictures_in(pdf)] == [True]


def test_an_eraser_beside_such_an_element_still_erases_the_pages_fill(tmp_path):
    eraser = {"tag": "Rect", "x": 100, "width": 200, "height": 200, "fill": "#000", "eraser": True}
    scene = card(TEXT | {"text": "Boxed", "boxStyle": {"fill": "#fc0"}}, eraser) | {"fill": "#08f"}
    assert worst_tile(scene, tmp_path, "chromium", print=CARD) < 18


def test_a_page_that_the_native_painter_gives_up_on_is_one_picture(tmp_path):
    dashed = {"tag": "Rect", "x": 50, "y": 50, "width": 400, "height": 400, "stroke": "#000", "dashPattern": [0.05]}
    assert worst_tile(card(dashed), tmp_path, "chromium", print=CARD) < 3


@pytest.fixture
def secret(tmp_path):
    """A noisy blue photo of 2400 × 1200 pixels with EXIF. What a square crop keeps of it is red at its top left."""
    pixels = np.random.default_rng(1).integers(0, 60, (1200, 2400, 3), np.uint8)
    pixels[:, :, 2] += 190
    pixels[:, :500] = pixels[:120, 600:720] = (255, 0, 0)
    exif = Image.Exif()
    exif[0x010F] = "The customer's camera"
    Image.fromarray(pixels).save(path := tmp_path / "secret.jpg", exif=exif, comment="The customer's comment")
    return {"files": {"file_secret": path}, "instance": Instance(uploads={"photo": "file_secret"}), "print": CARD}


def has_red(image):
    return bool((np.asarray(image.convert("RGB"))[..., 0] > 200).any())


def test_a_photo_is_cropped_scaled_and_stripped(tmp_path, secret):
    pdf, _ = plates.pdf_of(card(PHOTO), tmp_path, **secret)
    (photo,) = plates.pictures_in(pdf)
    assert (photo.size, has_red(photo), has_red(photo.crop((70, 0, 600, 600)))) == ((600, 600), True, False)
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        assert [each.Filter for each in opened.pages[0].Resources.XObject.values()] == ["/DCTDecode"]
    assert b"Exif" not in pdf
    assert b"customer" not in pdf


STAR = {"tag": "Star", "width": 600, "height": 600, "innerRadius": 0.6}


@pytest.mark.parametrize(
    "children",
    [
        [PHOTO | {"tag": "Ellipse"}],
        [PHOTO | {"x": -100}],
        [PHOTO, {"tag": "Rect", "width": 100, "height": 100, "fill": "#0f0"}],
        [STAR | {"fill": {"type": "linear", "stops": ["#000", "#0008"]}, "mask": True}, PHOTO],
        [PHOTO, {"tag": "Rect", "width": 100, "height": 100, "fill": "#000", "eraser": True}],
    ],
    ids=["its shape", "the page", "a cover", "a mask", "an eraser"],
)
def test_what_hides_a_part_of_a_photo_also_removes_it_from_the_file(tmp_path, secret, children):
    pdf, _ = plates.pdf_of(card(*children), tmp_path, **secret)
    assert not has_red(plates.pictures_in(pdf)[0])
    assert worst_tile(card(*children), tmp_path, **secret) < 18


def test_a_photo_under_a_panel_is_cropped_so_that_no_edge_of_it_shows_beside_the_panel(tmp_path, secret):
    panel = {"tag": "Rect", "x": 300, "width": 300, "height": 600, "fill": "#fff"}
    pdf, _ = plates.pdf_of(card(PHOTO, panel), tmp_path, **secret | {"print": CARD | {"dpi": 300}})
    assert [each.size for each in plates.pictures_in(pdf)] == [(pytest.approx(362, abs=6), 709)]


@pytest.mark.parametrize("more", [{}, {"strokeWidth": [1, 2]}], ids=["native", "flattened"])
def test_a_repeated_photo_loses_its_hidden_parts(tmp_path, secret, more):
    fill = {"type": "image", "url": "secret", "mode": "repeat", "size": {"width": 600, "height": 300}, "opacity": 0.8}
    cover = {"tag": "Rect", "width": 200, "height": 600, "fill": "#0f0"}
    scene, engine = card(PHOTO | {"fill": fill} | more, cover), "chromium" if more else "native"
    assert worst_tile(scene, tmp_path, engine, **secret) < 18
    (photo,) = plates.pictures_in((tmp_path / "print").read_bytes())
    assert (photo.size, has_red(photo)) == ((pytest.approx(406, abs=6), 600), False)


@plates.needs_ghostscript
def test_a_photo_in_a_customers_svg_loses_its_hidden_parts_and_the_rest_keeps_its_inks(tmp_path, secret):
    photo = base64.b64encode(secret["files"]["file_secret"].read_bytes()).decode()
    (logo := tmp_path / "logo.svg").write_text(
        f"""<svg viewBox="0 0 60 30"><clipPath id="c"><rect x="30" width="30" height="30"/></clipPath>
        <image width="60" height="30" clip-path="url(#c)" href="data:image/jpeg;base64,{photo}"/>
        <rect width="10" height="10"/><rect x="40" width="10" height="10" fill="#0f0"/></svg>"""
    )
    setup = CARD | {"icc_profile": "file_press", "inks": {"#0f0": {"spot": "Lime"}}}
    scene = card(PHOTO | {"fill": {"type": "image", "url": "secret", "mode": "fit"}})
    pdf, _ = plates.pdf_of(scene, tmp_path, **secret | {"files": {"file_secret": logo}, "print": setup})
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        assert {each.Width for each in opened.objects if isinstance(each, pikepdf.Stream) and "/Width" in each} == {600}
    made = plates.separated(pdf, tmp_path)
    assert [plates.inks_at(made, x, 200) for x in (50, 200, 450)] == [{"Black": 100}, {}, {"Lime": 100}]
    assert plates.inks_at(made, 350, 300)["Cyan"] > 50


def test_a_photo_that_an_editor_cropped_loses_its_hidden_part_too(tmp_path, secret):
    fill = {"type": "image", "url": "secret", "mode": "clip", "scale": 0.5, "offset": {"x": -300, "y": 0}}
    pdf, _ = plates.pdf_of(card(PHOTO | {"tag": "Ellipse", "fill": fill}), tmp_path, **secret)
    (photo,) = plates.pictures_in(pdf)
    assert (photo.width, has_red(photo)) == (pytest.approx(600, abs=4), False)
