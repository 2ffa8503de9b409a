"""Joined and imposed documents, as pdfium draws them."""

from pathlib import Path
from random import Random

import numpy as np
import pikepdf
import pypdfium2
import pytest

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design
from backroom.composition.models.order import Imposition, Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.documents import joining
from backroom.composition.scene import imposition
from support import scenes

PRESS = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")
MM = 72 / 25.4
SCALE = 4  # pixels for each millimetre


def card(folder, name, *children, size=(85, 55), fill="#fff", **setup):
    scene = {"tag": "Frame", "width": size[0], "height": size[1], "fill": fill, "children": list(children)}
    setup = {"width_mm": size[0], "height_mm": size[1], "bleed_mm": 3, "min_dpi": 0} | setup
    design = Design(scene=scene, assets={"photo": "file_photo"}, print=setup)
    request = render.RenderRequest(design, Instance(), {}, 1, "native", 30)
    render.to_file(
        request,
        scenes.Local(folder, {"file_press": PRESS, "file_other": folder / "other.icc"}),
        folder,
        "pdf",
        path := folder / f"{name}.pdf",
    )
    return path


def joined(folder, pages, **impose):
    files = [joining.PageFile(path, number) for path, number in pages]
    joining.join(files, "A1", Imposition(**impose) if impose else None, target := folder / "joined.pdf")
    with pikepdf.open(target, attempt_recovery=False) as pdf:
        assert pdf.check_pdf_syntax() == []
    return target


def drawn(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [np.asarray(page.render(SCALE / MM).to_pil().convert("RGB"), np.int16) for page in pdf]


def where(sheet, colour):
    """The left, top, right and bottom of a colour, in millimetres."""
    ys, xs = np.nonzero(np.abs(sheet - colour).max(axis=2) < 12)
    return [edge / SCALE for edge in (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)]


@pytest.mark.parametrize(("size", "gap", "per_sheet"), [((85, 55), 0, 10), ((55, 85), 0, 10), ((85, 55), None, 9)])
def test_a_back_lies_behind_its_front_with_its_top_at_the_same_edge(tmp_path, size, gap, per_sheet):
    def side(name, colour, x):
        corner = {"tag": "Rect", "x": x, "y": 5, "width": 20, "height": 10, "fill": "rgb({},{},{})".format(*colour)}
        return card(tmp_path, name, corner, size=size, crop_marks=True)

    # When a card is turned over, its top left corner becomes its top right.
    colours = [(255, 25 * index, 0) for index in range(per_sheet + 1)]
    pages = [
        (side(f"{index}-{number}", colour, x), number)
        for index, colour in enumerate(colours)
        for number, x in ((1, 5), (2, size[0] - 25))
    ]
    sheets = drawn(joined(tmp_path, pages, sheet="A4", gap_mm=gap))
    assert len(sheets) == 4
    for index, colour in enumerate(colours):
        front, back = sheets[index // per_sheet * 2 :][:2]
        left, top, right, bottom = where(front, colour)
        assert sorted((right - left, bottom - top)) == pytest.approx([10, 20], abs=0.6)
        assert where(back[:, ::-1], colour) == pytest.approx([left, top, right, bottom], abs=0.6)


def test_bleed_ends_where_a_neighbour_begins_and_marks_point_at_the_cuts(tmp_path):
    pages = [(card(tmp_path, name, fill=name), 1) for name in ("red", "blue")]
    (sheet,) = drawn(joined(tmp_path, pages, sheet="A4", gap_mm=0))
    assert where(sheet, (255, 0, 0)) == pytest.approx([17, 8, 105, 69], abs=0.5)
    assert where(sheet, (0, 0, 255)) == pytest.approx([105, 8, 193, 69], abs=0.5)
    for line, cuts in ((sheet[5 * SCALE], {20, 105, 190}), (sheet[:, 14 * SCALE], {11, 66, 121, 176, 231, 286})):
        assert {round((at + 0.5) / SCALE) for at in np.nonzero(line.max(axis=1) < 200)[0]} == cuts


def test_one_sided_pages_get_a_blank_back_in_an_order_that_has_backs(tmp_path):
    small, large = card(tmp_path, "small", fill="red"), card(tmp_path, "large", size=(100, 100), fill="blue")
    pages = [(large, 1), (small, 1), (small, 2)]
    inked = [(np.ptp(sheet, axis=2) > 200).any() for sheet in drawn(joined(tmp_path, pages, sheet="A4"))]
    assert inked == [True, False, True, True]
    assert len(drawn(joined(tmp_path, pages, sheet="A4", two_sided=False))) == 2


@pytest.mark.parametrize("impose", [{}, {"sheet": "SRA3"}])
def test_a_document_has_one_copy_of_what_its_pages_share_and_stays_pdf_x(tmp_path, impose):
    picture = {"tag": "Image", "url": "photo", "width": 30, "height": 20}
    setup = {"icc_profile": "file_press", "inks": {"#ff00ff": {"spot": "Gold", "cmyk": [0, 20, 80, 10]}}}
    name = {"tag": "Text", "x": 5, "y": 30, "fontFamily": "Noto Sans", "fill": "#ff00ff"}
    pages = [(card(tmp_path, text, picture, name | {"text": text}, **setup), 1) for text in ("Ann", "Bo", "Zoe")]
    with pikepdf.open(target := joined(tmp_path, pages, **impose)) as pdf:
        objects = [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary | pikepdf.Stream)]
        assert sum(each.get("/Subtype") == "/Image" for each in objects) == 1
        assert sum(each.get("/N") == 4 for each in objects) == 1
        assert len({each.FontFile2.objgen for each in objects if "/FontFile2" in each}) == 1
        metadata = pdf.open_metadata()
        assert (metadata["pdfxid:GTS_PDFXVersion"], metadata["dc:title"]) == ("PDF/X-4", "A1")
    with pypdfium2.PdfDocument(target) as pdf:
        assert " ".join(page.get_textpage().get_text_range() for page in pdf).split() == ["Ann", "Bo", "Zoe"]


def test_a_page_for_another_press_keeps_its_own_profile(tmp_path):
    (tmp_path / "other.icc").write_bytes(PRESS.read_bytes().replace(b"Artifex", b"Another"))
    pages = [
        (card(tmp_path, str(each), fill="red", icc_profile=each), 1) for each in (None, "file_press", "file_other")
    ]
    with pikepdf.open(joined(tmp_path, pages)) as pdf:
        assert pdf.Root.OutputIntents[0].DestOutputProfile.N == 4
        assert ["/DefaultCMYK" in page.Resources.get("/ColorSpace", {}) for page in pdf.pages] == [False, False, True]


def test_no_page_on_any_sheet_overlaps_another_or_a_cut_mark():
    random, checked = Random(1), 0
    for _ in range(150):
        setup = Imposition(sheet=random.choice(["A4", "Letter", "SRA3"]), gap_mm=random.choice([None, 0, 1, 9]))
        try:
            grid = imposition.grid_for(setup, (random.uniform(50, 320), random.uniform(50, 220)), random.randint(0, 5))
        except Permanent:
            continue
        places = [grid.place(index, grid.capacity, is_back=False).visible for index in range(grid.capacity)]
        boxes = np.array(places + grid.cut_marks())
        assert (boxes >= -0.01).all()
        assert (boxes[:, 2:] <= np.add(grid.sheet, 0.01)).all()
        for index, place in enumerate(places):
            others = np.delete(boxes, index, axis=0)
            assert (
                not ((others[:, :2] < np.add(place[2:], -0.01)) & (others[:, 2:] > np.add(place[:2], 0.01)))
                .all(1)
                .any()
            )
        checked += 1
    assert checked > 50
