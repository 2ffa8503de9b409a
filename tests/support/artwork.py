"""Small templates and orders."""

import io

from PIL import Image, ImageChops

from support.api import unique

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
FRAME = {"tag": "Image", "elementKey": "photo", "url": "sample.jpg", "width": 100, "height": 100}
NAME = {"tag": "Text", "elementKey": "name", "width": 100, "height": 40, "fontSize": 24, "fontFamily": "Noto Sans"}


def template(api, *children, **design):
    scene = {"tag": "Frame", "width": 100, "height": 100, "fill": "#fff", "children": list(children)}
    return api.call("PUT", f"/v1/templates/{unique()}", {"scene": scene} | design)["id"]


def submit(api, template_id, *instances, **options):
    order = {"items": [{"template": template_id, "instances": list(instances) or [{}]}], **options}
    return api.wait(f"/v1/submissions/{api.post('/v1/submissions', order)['id']}")


def drawn(api, submission):
    assert submission["error"] is None
    images = submission["items"][0]["images"]
    return [Image.open(io.BytesIO(api.fetch(image["file"]))).convert("RGB") for image in images]


def flag():
    """Three squares side by side."""
    image = Image.new("RGB", (900, 300), GREEN)
    image.paste(RED, (0, 0, 300, 300))
    image.paste(BLUE, (600, 0, 900, 300))
    return image


def ink(image):
    return ImageChops.invert(image).getbbox()


def serious(submission):
    """The codes that hold it for review."""
    codes = [each["code"] for each in submission["items"][0]["images"][0]["findings"] if each["serious"]]
    assert submission["review"] == ("waiting" if codes else "approved")
    return codes


def findings(submission):
    return [(each["element"], each["code"]) for each in submission["items"][0]["images"][0]["findings"]]
