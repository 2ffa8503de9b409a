"""Photos in other colour spaces and whole designs, on fixtures that are made here."""

import base64
import io

import pytest
from PIL import Image, ImageCms

from backroom.composition.rendering import installation
from support import scenes
from support.artwork import FRAME, drawn, submit, template

# 64 × 64 pixels of (246, 201, 160), saved by pillow-heif. Our own dependencies can only read HEIC.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAVZtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAACJpbG9jAA"
    "AAAERAAAEAAQAAAAABegABAAAAAAAAAB4AAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABodmMxAAAAAA5waXRtAAAAAAABAAAA1mlwcnAA"
    "AAC3aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkA"
    "AAAwAAAwAeoCCBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABAAAAA"
    "QAAAABBwaXhpAAAAAAMICAgAAAAXaXBtYQAAAAAAAAABAAEEgQIDBAAAACZtZGF0AAAAGigBrwY4Wvz7V/xLe///6eXeh+vwqq8QmP1+"
)
EXPORT = """async (scene) => {
  const leafer = new LeaferUI.Leafer({view: document.createElement("canvas"), width: 400, height: 300});
  const page = LeaferUI.UI.one(scene);
  leafer.add(page);
  return (await page.export("png", {pixelRatio: 1})).data;
}"""


def jpeg(mode, colour, **options):
    Image.new(mode, (200, 200), colour).save(file := io.BytesIO(), "JPEG", quality=95, **options)
    return file.getvalue()


def profile_with_red_and_blue_swapped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    return profile.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))


@pytest.mark.parametrize(
    ("photo", "colour"),
    [
        (jpeg("CMYK", (255, 0, 0, 0)), (0, 160, 227)),
        (jpeg("RGB", (40, 60, 200), icc_profile=profile_with_red_and_blue_swapped()), (200, 60, 40)),
        (HEIC, (246, 201, 160)),
    ],
    ids=["cmyk", "profile", "heic"],
)
def test_a_photo_is_converted_to_srgb(api, photo, colour):
    (image,) = drawn(api, submit(api, template(api, FRAME), {"uploads": {"photo": api.send(photo)}}))
    assert image.getpixel((50, 50)) == pytest.approx(colour, abs=6)


def collage():
    gradient = Image.merge("RGB", [Image.linear_gradient("L").rotate(angle) for angle in (0, 90, 180)])
    gradient.save(file := io.BytesIO(), "PNG")
    photo = {
        "type": "image",
        "mode": "cover",
        "url": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
    }
    shadow = {"x": 4, "y": 6, "blur": 10, "color": "#0008"}
    masked = [
        {"tag": "Star", "width": 160, "height": 160, "fill": "#000", "mask": True},
        {"tag": "Rect", "width": 160, "height": 160, "fill": photo},
    ]
    children = [
        {"tag": "Rect", "x": 30, "y": 20, "width": 170, "height": 150, "rotation": 6, "cornerRadius": 16}
        | {"fill": photo, "stroke": "#fff", "strokeWidth": 6, "shadow": shadow},
        {"tag": "Group", "x": 220, "y": 20, "children": masked},
        {"tag": "Ellipse", "x": 140, "y": 90, "width": 130, "height": 110, "fill": "#fc0", "blendMode": "multiply"},
        {"tag": "Text", "x": 20, "y": 215, "width": 360, "text": "Our summer", "textAlign": "center"}
        | {"fontFamily": "Noto Serif", "fontSize": 44, "fill": "#234"},
    ]
    background = {"type": "linear", "stops": ["#fbf8f1", "#cde"]}
    return {"tag": "Frame", "width": 400, "height": 300, "fill": background, "children": children}


def test_a_whole_design_matches_what_plain_leafer_draws_with_either_engine(api, browser):
    """The reference has had none of our text layout or photo scaling."""
    tab = browser.new_page()
    for bundle in installation.BUNDLES:
        tab.add_script_tag(path=bundle)
    reference = Image.open(io.BytesIO(base64.b64decode(tab.evaluate(EXPORT, collage()).partition(",")[2])))
    card = template(api, scene=collage())
    for engine in ("native", "chromium"):
        (image,) = drawn(api, submit(api, card, output={"engine": engine}))
        assert scenes.worst_tile(image, reference) < 12, engine
