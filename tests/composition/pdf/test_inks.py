"""The plates that Ghostscript makes of a PDF, and the keys that PDF/X-4 requires."""

import io

import pikepdf
import pytest
from pydantic import ValidationError

from backroom.composition.models.design import Print
from backroom.composition.models.order import Instance
from backroom.composition.rendering.engines import chromium
from support import plates
from support.artwork import submit, template
from support.plates import PRESS, inks_at, needs_ghostscript

pytestmark = needs_ghostscript
SIZE = {"width_mm": 60, "height_mm": 60}
FOR_PRESS = SIZE | {"icc_profile": "file_press"}
BLOCK = {"tag": "Text", "text": "█", "fontFamily": "Liberation Sans", "lineHeight": {"type": "percent", "value": 1}}
GOLD = {"spot": "Pantone 871 C", "cmyk": [0, 20, 80, 10]}


def square(x, y, fill, **more):
    return {"tag": "Rect", "x": x, "y": y, "width": 80, "height": 80, "fill": fill, **more}


def on_yellow(*children):
    return {"tag": "Frame", "width": 600, "height": 600, "fill": "#ffd200", "children": list(children)}


def plates_of(folder, *children, engine="native", **setup):
    return plates.separated(plates.pdf_of(on_yellow(*children), folder, engine, print=setup)[0], folder)


def test_black_and_greys_are_black_ink_alone_and_small_black_text_overprints(tmp_path):
    greys = ["#000", "#333", "#444", "gray", "#ddd"]
    made = plates_of(
        tmp_path,
        *(square(100 * at, 0, grey) for at, grey in enumerate(greys)),
        BLOCK | {"y": 100, "fontSize": 40},  # 11 pt
        square(100, 100, "#000"),
        BLOCK | {"x": 200, "y": 100, "fontSize": 40, "fill": "#888"},
        BLOCK | {"x": 300, "y": 100, "fontSize": 120},
        {"tag": "Line", "y": 300, "width": 600, "stroke": "#000", "strokeWidth": 6},
        square(0, 400, {"type": "linear", "stops": ["#000", "#fff"]}),
        **FOR_PRESS,
    )
    yellow, shades = inks_at(made, 590, 590), [inks_at(made, 100 * at + 40, 40) for at in range(5)]
    assert [list(each) for each in shades] == [["Black"]] * 5
    assert [each["Black"] for each in shades] == pytest.approx([100, 94, 87, 61, 14], abs=3)
    assert inks_at(made, 14, 120) == yellow | {"Black": 100}
    assert inks_at(made, 140, 140) == inks_at(made, 340, 160) == inks_at(made, 300, 300) == {"Black": 100}
    assert list(inks_at(made, 214, 120)) == list(inks_at(made, 40, 440)) == ["Black"]


@pytest.mark.parametrize("setup", [FOR_PRESS, SIZE], ids=["with a profile", "without"])
def test_declared_inks_print_exactly(tmp_path, setup):
    inks = {
        "#FF00FF": GOLD,
        "#0ff": {"spot": "Varnish", "overprint": True},
        "#000000": {"cmyk": [60, 40, 40, 100]},
        "#ffd200": {"cmyk": [0, 0, 100, 0]},
    }
    shapes = [square(0, 0, "magenta"), square(100, 0, "rgb(0,255,255)"), square(200, 0, {"r": 0, "g": 0, "b": 0})]
    shapes.append(square(300, 0, {"type": "linear", "stops": ["#f0f", "#fff"]}))
    made = plates_of(tmp_path, *shapes, BLOCK | {"y": 100, "fontSize": 40, "fill": "#f0f"}, **setup, inks=inks)
    assert inks_at(made, 40, 40) == inks_at(made, 14, 120) == {"Pantone 871 C": 100}
    assert inks_at(made, 340, 40) == {"Pantone 871 C": pytest.approx(50, abs=2)}
    assert inks_at(made, 140, 40) == {"Varnish": 100, "Yellow": 100}
    assert inks_at(made, 240, 40) == {"Cyan": 60, "Magenta": 40, "Yellow": 40, "Black": 100}


def test_what_chromium_draws_gets_the_same_inks(tmp_path):
    boxed = BLOCK | {"text": "█  ", "fontSize": 100, "width": 300, "boxStyle": {"fill": "#f0f"}}
    try:
        made = plates_of(tmp_path, boxed, engine="chromium", **FOR_PRESS, inks={"#f0f": GOLD})
    finally:
        chromium.BROWSER.stop()
    assert (inks_at(made, 35, 50), inks_at(made, 200, 50)) == ({"Black": 100}, {"Pantone 871 C": 100})


def test_a_blend_has_the_colour_that_it_has_on_screen(tmp_path):
    made = plates_of(tmp_path, square(0, 0, "#fff", blendMode="difference"), square(100, 0, "#002dff"), **FOR_PRESS)
    assert inks_at(made, 40, 40) == pytest.approx(inks_at(made, 140, 40), abs=1)


def test_an_all_cmyk_file_has_no_rgb_and_the_same_plates(tmp_path):
    scene = on_yellow(
        square(
            0, 0, None, elementKey="photo", width=300, height=300, shadow={"x": 9, "y": 9, "blur": 9, "color": "red"}
        ),
        square(400, 0, {"type": "angular", "stops": ["#f00", "#00f8"]}),
        square(400, 100, {"type": "radial", "stops": ["#f00", "#00f8"]}),
        square(400, 200, {"type": "image", "url": "cutout", "mode": "repeat"}),
        {"tag": "Text", "text": "🎉", "y": 400, "fontSize": 30},
    )
    made, instance = {}, Instance(uploads={"photo": "file_photo"})
    for all_cmyk in (False, True):
        pdf, _ = plates.pdf_of(scene, tmp_path, instance=instance, print=FOR_PRESS | {"all_cmyk": all_cmyk})
        with pikepdf.open(io.BytesIO(pdf)) as opened:
            opened.save(plain := io.BytesIO(), qdf=True)
        assert [word in plain.getvalue() for word in (b"/ICCBased", b"/DeviceRGB", b" rg\n")] == [not all_cmyk, 0, 0]
        made[all_cmyk] = plates.separated(pdf, tmp_path)
    assert max(abs(made[True][name] - made[False][name])[:300, :300].mean() for name in made[True]) < 6


def test_with_a_profile_a_pdf_has_the_keys_of_pdf_x_4(api):
    setup = SIZE | {"bleed_mm": 3, "crop_marks": True, "icc_profile": api.upload(PRESS)}
    card = template(api, scene=on_yellow(BLOCK | {"opacity": 0.5}), print=setup)
    file = api.fetch(submit(api, card)["items"][0]["images"][0]["file"])
    with pikepdf.open(io.BytesIO(file)) as pdf:
        xmp, (intent,), page = pdf.open_metadata(), pdf.Root.OutputIntents, pdf.pages[0]
        assert (pdf.pdf_version, pdf.is_encrypted, len(pdf.trailer.ID), pdf.check_pdf_syntax()) == ("1.6", False, 2, [])
        assert xmp["{http://www.npes.org/pdfx/ns/id/}GTS_PDFXVersion"] == "PDF/X-4"
        assert all(xmp[f"xmp:{name}Date"] for name in ("Create", "Modify", "Metadata"))
        assert all(xmp[f"xmpMM:{name}"] for name in ("DocumentID", "VersionID", "RenditionClass"))
        assert (xmp["dc:title"], xmp["pdf:Trapped"], pdf.docinfo.Trapped) == (pdf.docinfo.Title, "False", "/False")
        assert (intent.S, intent.OutputConditionIdentifier, intent.DestOutputProfile.N) == ("/GTS_PDFX", "Custom", 4)
        assert intent.DestOutputProfile.read_bytes() == PRESS.read_bytes()
        assert page.obj.MediaBox[0] < page.obj.BleedBox[0] < page.obj.TrimBox[0]
        assert (page.obj.Group.CS, "/ArtBox" in page.obj, "/Annots" in page.obj) == ("/DeviceCMYK", False, False)
        descriptors = [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary) and "/FontName" in each]
        assert ["/FontFile2" in each for each in descriptors] == [True]


def test_without_a_profile_a_pdf_claims_no_standard(tmp_path):
    assert b"PDF/X" not in plates.pdf_of(on_yellow(), tmp_path, print=SIZE)[0]


def test_a_preset_fills_in_what_the_template_leaves_out():
    setup = Print.model_validate(FOR_PRESS | {"preset": "gelato", "safe_mm": 12})
    assert (setup.bleed_mm, setup.safe_mm, setup.all_cmyk, setup.usual_format) == (4, 12, True, "pdf")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"preset": "gelato"}, "needs the printer's `icc_profile`"),
        ({"inks": {"gold": GOLD}}, "should match pattern"),
        ({"inks": {"#f0f": {"cmyk": [0, 0, 0, 255]}}}, "less than or equal to 100"),
        ({"inks": {"#f0f": {"cmyk": [0, 0, 0, 0], "overprint": True}}}, "would print nothing"),
        ({"inks": {"#f0f": GOLD, "#0ff": GOLD | {"cmyk": [1, 2, 3, 4]}}}, "two different"),
    ],
)
def test_a_setup_that_would_print_wrongly_is_refused(more, said):
    with pytest.raises(ValidationError, match=said):
        Print.model_validate(SIZE | more)
