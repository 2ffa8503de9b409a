"""The template editor in a real browser, by mouse and by touch, through to the printed file."""

import io
import json
import re
import subprocess
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from support import artwork
from support.api import SAMPLES, unique
from support.console import EXAMPLES, GERMAN, MARKUP, upload
from support.customizer import Shopper
from support.editor import Editor

DESK = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
SQUARE = {"tag": "Rect", "x": 100, "y": 100, "width": 300, "height": 300, "fill": "#ff0000"}
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><path d="M0 0h2v1H0z" fill="#00f"/></svg>'


@pytest.fixture
def editor(console, api):
    return Editor(console, api)


def png(colour, size=(1200, 800)):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "png")
    return file.getvalue()


def page_of_100_mm(api, *children):
    scene = {"tag": "Frame", "width": 1000, "height": 1000, "fill": "#fff", "children": children}
    return artwork.template(api, scene=scene, print={"width_mm": 100, "height_mm": 100, "bleed_mm": 3, "dpi": 127})


def colour_at(image, x, y, width_mm=100):
    """The colour of a print with 3 mm of bleed, at a point of the trimmed page."""
    scale = image.width / (width_mm + 6)
    return image.getpixel(((x + 3) * scale, (y + 3) * scale))


def timeless(template):
    return template | {"updated_at": None}


@pytest.mark.parametrize("console", [DESK | GERMAN], indirect=True)
def test_a_background_picture_becomes_a_personalised_print_by_mouse(console, editor, api):
    page, name = console.open("templates"), unique()
    assert not page.evaluate("performance.getEntriesByType('resource').some((each) => each.decodedBodySize > 3e5)")
    console.press("New template")
    console.enter(Background_picture=upload("meadow.png", png(artwork.GREEN)))
    editor.type({"Printed width (mm)": "150"})
    console.press("Start with this picture")

    def at(x, y):
        return editor.point(x, y, (150, 100))

    editor.add("Photo")  # 50 mm square, in the middle
    editor.drag(at(75, 50), at(28.6, 28.6))  # snaps to the safe area
    editor.drag(at(53, 53), at(63, 96.3))
    editor.expect_fields({"Left (mm)": "3", "Top (mm)": "3", "Height (mm)": "94"})
    editor.type({"Width (mm)": "60,5"})

    editor.add("Their text")
    console.press("Align right")
    editor.type({"Width (mm)": "70", "Left (mm)": "70", "Size (pt)": "24"})
    page.mouse.dblclick(*at(105, 50))
    page.keyboard.type("Dear\nyou")
    page.keyboard.press("Escape")
    font = subprocess.check_output(["fc-match", "--format=%{file}", "Caladea"], text=True)
    editor.choose_files("Upload a font…", font)
    editor.expect_fields({"Font": "Caladea", "Sample words": "Dear\nyou"})
    console.press("Customer")
    editor.type({"Label": "First name"})
    console.press("Offer another colour")
    editor.field("Offered colour 2").fill("#0000ff")

    page.reload()
    editor.layer("First name").click()
    console.press("Sample values")
    editor.type({"First name": "Geneviève Alexandra " * 3})
    console.shows("Text shrunk")
    console.look("editor")
    saved = editor.save(name)
    assert [(slot["key"], slot["required"], slot["choices"]) for slot in saved["slots"]] == [
        ("photo", True, {}),
        ("first_name", True, {"fill": ["#000000", "#0000ff"]}),
    ]
    assert (len(saved["fonts"]), saved["scene"]["children"][0]["faceSafe"]) == (1, True)

    values = {"texts": {"first_name": "Mei"}, "choices": {"first_name": {"fill": "#0000ff"}}}
    order = artwork.submit(api, name, values | {"uploads": {"photo": api.send(png(artwork.RED))}})
    [printed] = artwork.drawn(api, order)
    points = [(3.5, 3.5), (63, 96.5), (2.5, 50), (64, 50)]
    assert [colour_at(printed, x, y, 150) for x, y in points] == [artwork.RED] * 2 + [artwork.GREEN] * 2
    assert artwork.BLUE in {colour for _, colour in printed.getcolors(10**6)}

    editor.field("Leave the editor").click()
    editor.type({"Your shop's address": "shop.example/products/mug"})
    console.press("Make a key")
    console.shows("the key is not shown again")
    key = re.search(f'template="{name}" key="(.+?)"', page.locator(".copyable pre").inner_text())[1]
    with closing(Shopper(api.url, key, "https://shop.example")) as shopper:
        assert len(shopper.form(template=name)["slots"]) == 2


@pytest.mark.thorough
@pytest.mark.parametrize("console", [PHONE], indirect=True)
def test_a_finger_moves_resizes_and_turns_an_element_and_two_zoom(console, editor, api):
    page = editor.open(page_of_100_mm(api, SQUARE)).page

    def at(x, y):
        return editor.point(x, y, (100, 100))

    editor.swipe((at(25, 25), at(50.5, 49.5)))  # snaps to the middle
    editor.expect_fields({"Left (mm)": "35", "Top (mm)": "35"})
    editor.swipe((at(65, 50), at(96.5, 50)))
    editor.expect_fields({"Width (mm)": "62", "Height (mm)": "30"})
    x, top = at(66, 35)
    editor.swipe(((x, top - 31), at(99, 50)))  # the handle above it
    editor.expect_fields({"Turn (degrees)": "90"})
    zoom = page.get_by_title("Zoom to fit")
    before = zoom.inner_text()
    editor.swipe((at(20, 80), at(10, 90)), (at(30, 70), at(40, 60)))
    expect(zoom).not_to_have_text(before, use_inner_text=True)

    [printed] = artwork.drawn(api, artwork.submit(api, editor.save()["id"]))
    points = [(52, 20), (80, 80), (40, 50), (90, 50)]
    assert [colour_at(printed, x, y) for x, y in points] == [artwork.RED] * 2 + [artwork.WHITE] * 2


@pytest.mark.parametrize("console", [DESK], indirect=True)
def test_an_edit_changes_only_its_own_properties_and_never_overwrites_a_newer_save(console, editor, api):
    unusual = {"scale": 0.5, "zIndex": 2, "blendMode": "multiply", "editable": False, "name": MARKUP}
    shape = {"tag": "Path", "path": "M0 0h400v400Z", "fill": "red", "data": {"shop": [1, {"a": None}]}, **unusual}
    scene = {
        "tag": "Leafer",
        "x": 7,
        "children": [{"tag": "Frame", "width": 1000, "height": 1000, "children": [shape]}],
    }
    print_settings = {"width_mm": 100, "height_mm": 100, "inks": {"#f00": {"spot": "Gold"}}}
    name = artwork.template(api, scene=scene, print=print_settings, assets={"spare": api.send(png("red", (9, 9)))})
    expected = api.get(f"/v1/templates/{name}")
    page = editor.open(name).page
    editor.layer(MARKUP).click()
    for key in ("Shift+ArrowRight", "Control+d", "Delete", "Control+z", "Control+z", "Control+z", "Control+Shift+z"):
        page.keyboard.press(key)
    expected["scene"]["children"][0]["children"][0]["x"] = 50
    assert timeless(editor.save()) == timeless(expected)

    theirs = api.call("PUT", f"/v1/templates/{name}", {"scene": scene})
    editor.add("Star")
    page.reload()
    console.shows("Changed by someone else")
    console.press("Save")
    console.press("Save mine under another name")
    console.enter(Name=name)
    console.press("Save")
    console.shows("There is already a template")
    console.enter(Name=f"{name} mine")
    console.press("Save")
    console.shows(f"Saved {name}-mine")
    assert api.get(f"/v1/templates/{name}") == theirs
    assert api.get(f"/v1/templates/{name}-mine")["scene"]["children"][0]["children"][1]["tag"] == "Star"


def stored_designs(api):
    """Each example, and each sample scene if they are there, with its pictures uploaded."""
    for file in [*sorted(EXAMPLES.glob("*/template.json")), *sorted(SAMPLES.glob("scenes/*.json"))]:
        written = json.loads(file.read_text())
        design = written if "tag" not in written else {"scene": written}
        urls = {url for url in re.findall(r'"url": "(.+?)"', json.dumps(design)) if (file.parent / url).is_file()}
        if photo := design.get("product_photo"):
            photo["source"] = api.send((file.parent / photo["source"]).read_bytes())
        yield design | {"assets": {url: api.send((file.parent / url).read_bytes()) for url in urls}}


@pytest.mark.thorough
@pytest.mark.parametrize("console", [DESK], indirect=True)
def test_opening_every_panel_of_every_example_and_saving_loses_nothing(console, editor, api):
    for design in stored_designs(api):
        before = api.call("PUT", f"/v1/templates/{unique()}", design)
        page = editor.open(before["id"]).page
        for number in range(len(before.get("pages", [None]))):
            console.press(f"Page {number + 1}")
            for tab in ("Design", "Customer"):
                console.press(tab)
                for layer in page.locator(".editor-layer > :first-child").all():
                    layer.click()
        page.keyboard.press("Control+a")
        page.keyboard.press("ArrowDown")
        console.shows("Unsaved")
        page.keyboard.press("Control+z")
        assert timeless(editor.save()) == timeless(before)


@pytest.mark.thorough
@pytest.mark.parametrize("console", [DESK], indirect=True)
def test_each_start_gives_a_template_without_findings(console, editor):
    page = console.open("editor")
    console.look("editor-start")
    for index in range(page.locator(".editor-examples > button").count()):
        page.locator(".editor-examples > button").nth(index).click()
        console.shows("No problems found")
        assert editor.save(unique())["slots"]
        console.open("editor")
    editor.field("Size").select_option("A5")
    editor.field("Printer").select_option("lulu")
    console.press("Start with a blank page")
    editor.settle()
    settings = editor.save(unique())["print"]
    assert [settings[name] for name in ("preset", "width_mm", "bleed_mm")] == ["lulu", 148, 3.175]


@pytest.mark.thorough
@pytest.mark.parametrize("console", [DESK], indirect=True)
def test_the_tools_and_panels_make_every_kind_of_element_on_several_pages(console, editor, api):
    page = editor.open(page_of_100_mm(api, SQUARE)).page
    editor.field("I draw the bleed myself").check()
    editor.layer("Rectangle").click()
    editor.expect_fields({"Left (mm)": "10"})
    console.press("Lock Rectangle")
    editor.drag(editor.point(20, 20, (100, 100)), editor.point(30, 30, (100, 100)))
    editor.choose_files("Add: Picture, SVG", upload("logo.svg", LOGO))
    editor.layer("logo.svg").wait_for()
    editor.type({"Width (mm)": "40", "Left (mm)": "20", "Top (mm)": "30"})
    console.press("Send to the back")
    console.press("Customer")
    editor.field("The customer may").select_option("url")
    held = []
    page.route("**/v1/uploads", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/uploads"):
        editor.choose_files("Add pictures…", upload("logo.svg", LOGO.replace(b"#00f", b"#0f0")))
    console.press("Bring forward")  # the upload must still find its element
    held[0].continue_()
    console.page.get_by_alt_text("2-logo.svg").wait_for()
    console.press("Send to the back")
    editor.add("Round photo")
    editor.field("Their photo").select_option("fit")
    editor.field("Required").uncheck()
    editor.add("Cut line")

    console.press("Add a page")
    console.press("Design")
    editor.add("QR code")
    editor.type({"Link or text": "https://shop.example/{{orderNo}}", "Width (mm)": "4"})
    editor.add("Text")
    editor.type({"Words": "A ring of words that is too long", "Curve radius (mm)": "8"})
    console.press("Page 1")
    console.press("Save")
    console.shows("curve it less")
    console.press("Show")  # the error leads to its element, on another page
    editor.type({"Words": "Thanks", "Curve radius (mm)": "30", "Top (mm)": "8"})
    console.shows("QR code too small")
    console.press("Show")
    editor.type({"Width (mm)": "25"})
    console.shows("No problems found on this page")
    console.press("Move this page earlier")

    editor.layer("Page and background").click()
    editor.settle()
    editor.choose_files("Add a product photo…", upload("mug.png", png("white")))
    editor.field("It wraps round a mug").check()
    editor.field("Top left corner").press("ArrowLeft")
    console.look("editor-product-photo")
    console.press("Done")

    saved = editor.save()
    assert saved["product_photo"] | {"source": ""} == {
        "corners": [[0.295, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]],
        **{"source": "", "mug": {"sag": 0.05}, "page": 1, "shaded": True},
    }
    assert [(slot["key"], slot["takes"], slot["hide_if_empty"]) for slot in saved["slots"]] == [
        ("picture", "choice", False),
        ("photo", "photo", True),
    ]
    picks = {"choices": {"picture": {"url": "2-logo.svg"}}}
    _, front = artwork.drawn(api, artwork.submit(api, saved["id"], picks, variables={"orderNo": "A1"}))
    points = [(11, 11), (30, 35), (55, 45), (55, 55)]
    assert [colour_at(front, x, y) for x, y in points] == [artwork.RED, artwork.RED, artwork.GREEN, artwork.WHITE]
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes('draft'))") == []
