import base64
import io
import json
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from backroom.local.client import Refused
from support import documents
from support.api import SAMPLES, eventually, needs_samples, unique
from support.artwork import BLUE, FRAME, GREEN, NAME, RED, WHITE, drawn, flag, ink, submit, template


def test_each_instance_gets_its_own_photo_covering_its_frame_or_cropped(api):
    source = api.send(documents.picture(flag()))
    cropped = {"source": source, "crop": {"x": 2 / 3, "y": 0, "width": 1 / 3, "height": 1}}
    done = submit(api, template(api, FRAME), {"uploads": {"photo": source}}, {"uploads": {"photo": cropped}})
    assert [{image.getpixel((x, 50)) for x in (5, 50, 95)} for image in drawn(api, done)] == [{GREEN}, {BLUE}]


@pytest.mark.parametrize("form", ["PNG", "JPEG"])
def test_a_photo_is_turned_upright_before_it_is_cropped_however_the_camera_was_held(api, form):
    photo, corner = flag(), {"x": 0, "y": 0, "width": 1 / 6, "height": 1 / 6}
    photo.paste(WHITE, (0, 150, 300, 300))
    photo.paste((0, 0, 0), (600, 150, 900, 300))
    files = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        files.append(documents.picture(photo, form, exif=exif))
    instances = ({"uploads": {"photo": {"source": api.send(file), "crop": corner}}} for file in files)
    seen = [image.getpixel((50, 50)) for image in drawn(api, submit(api, template(api, FRAME), *instances))]
    upright = (ImageOps.exif_transpose(Image.open(io.BytesIO(file))) for file in files)
    assert seen == [pytest.approx(image.getpixel((9, 9)), abs=9) for image in upright]


def test_the_size_is_the_pages_times_the_pixel_ratio_and_a_small_photo_is_reported(api):
    instance = {"uploads": {"photo": api.send(documents.plain(RED))}}
    done = submit(api, template(api, FRAME), instance, output={"pixel_ratio": 3.333, "format": "jpeg"})
    (image,) = done["items"][0]["images"]
    assert drawn(api, done)[0].size == (image["width"], image["height"]) == (333, 333)
    assert [(finding["element"], finding["code"]) for finding in image["findings"]] == [("photo", "low_resolution")]


@pytest.mark.parametrize(("fill", "colour"), [("#0000ff", BLUE), ("", WHITE)])
def test_a_jpeg_keeps_the_pages_fill_and_is_white_where_there_is_none(api, fill, colour):
    page = {"tag": "Frame", "x": 30, "y": -8, "width": 50.5, "height": 20.25, "fill": fill}
    template_id = template(api, scene={"tag": "Leafer", "children": [page]})
    (image,) = drawn(api, submit(api, template_id, output={"format": "jpeg", "pixel_ratio": 4}))
    assert image.size == (202, 81)
    assert [image.getpixel(at) for at in ((0, 0), (201, 80))] == [pytest.approx(colour, abs=4)] * 2


def test_a_templates_own_pictures_come_from_assets_or_data_urls(api):
    inline = "data:image/png;base64," + base64.b64encode(documents.plain(BLUE)).decode()
    halves = [
        {"tag": "Image", "url": url, "x": x, "width": 50, "height": 100} for x, url in ((0, "a.png"), (50, inline))
    ]
    (image,) = drawn(api, submit(api, template(api, *halves, assets={"a.png": api.send(documents.plain(RED))})))
    assert [image.getpixel((x, 50)) for x in (25, 75)] == [RED, BLUE]


def test_a_long_text_shrinks_into_its_box_and_one_that_cannot_fails(api):
    template_id = template(api, NAME)
    (image,) = drawn(api, submit(api, template_id, {"texts": {"name": "Wish you were here"}}))
    assert ink(image)[3] <= 40
    error = submit(api, template_id, {"texts": {"name": "Wish you were here. " * 20}})["error"]
    assert (error["code"], '"name"' in error["detail"]) == ("text_too_long", True)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"font_size": 9}, "write `fontSize`"),
        ({"data": {"Optional": True}}, "write `optional`"),
        ({"verticalAlign": "center"}, "there are top, middle, bottom"),
        ({"padding": "9"}, "must be a number"),
    ],
)
def test_a_style_that_would_be_skipped_is_refused_on_saving(api, more, said):
    with pytest.raises(Refused, match=f"{said}.*invalid_scene"):
        template(api, NAME | more)


def test_a_template_may_bring_its_font_and_a_font_that_is_nowhere_fails(api):
    words = {"texts": {"name": "Mei"}}
    with pytest.raises(Refused, match=r'"name".*"Zeppelin 9".*missing_font'):
        template(api, NAME | {"fontFamily": "Zeppelin 9, sans-serif"})
    installed = subprocess.run(["fc-match", "-f", "%{file}", "Caladea"], capture_output=True, text=True).stdout
    font = Path(installed).read_bytes()
    for encoding in ("ascii", "utf-16-be"):
        font = font.replace("Caladea".encode(encoding), "Zeppe 9".encode(encoding))
    own = template(api, NAME | {"fontFamily": "Zeppe 9"}, fonts=[api.send(font)])
    same, other = (template(api, NAME | {"fontFamily": family}) for family in ("Caladea", "Noto Sans"))
    own, same, other = (drawn(api, submit(api, each, words))[0] for each in (own, same, other))
    assert own == same != other


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"<html>Not found</html>", "unsupported_type"),
        (documents.picture(flag(), "JPEG")[:2500], "unreadable"),
        (documents.picture(flag(), "JPEG")[:2500] + b"\xff\xd9", "unreadable"),
    ],
    ids=["html", "cut off", "cut off and closed"],
)
def test_a_bad_photo_fails_its_item_alone_and_names_the_element(api, data, code):
    template_id = template(api, FRAME)
    items = [
        {"template": template_id, "instances": [{"uploads": {"photo": api.send(photo)}}]}
        for photo in (data, documents.plain(RED))
    ]
    done = api.wait(f"/v1/submissions/{api.post('/v1/submissions', {'items': items})['id']}")
    assert [done["status"], *(item["status"] for item in done["items"])] == ["failed", "failed", "completed"]
    assert (done["error"]["code"], 'photo "photo"' in done["error"]["detail"]) == (code, True)


def test_a_retry_draws_only_what_is_missing_and_the_submission_is_announced_again(api, mock):
    api.set(outbound={"allow": [mock.address]})
    webhook = api.post(
        "/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["submission.completed", "submission.failed"]}
    )
    mock.replies |= {"/a": [(200, {}, documents.plain(RED))], "/b": [(404, {}, b""), (200, {}, documents.plain(BLUE))]}
    failed = submit(api, template(api, FRAME), *({"uploads": {"photo": mock.url + path}} for path in ("/a", "/b")))
    api.post(f"/v1/jobs/{failed['items'][0]['id']}/retry")
    done = api.wait(f"/v1/submissions/{failed['id']}")
    assert [image.getpixel((5, 5)) for image in drawn(api, done)] == [RED, BLUE]
    assert [request.path for request in mock.received].count("/a") == 1

    def told():
        return sorted(json.loads(each.body)["type"] for each in mock.received if failed["id"].encode() in each.body)

    eventually(lambda: told() == ["submission.completed", "submission.failed"])
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")


def test_an_accepted_item_keeps_the_template_it_was_given(api):
    api.set(composition={"paused": True})
    template_id = template(api, {"tag": "Image", "url": "a"}, assets={"a": api.send(documents.plain(RED))})
    order = {"order_no": unique(), "items": [{"template": template_id, "instances": [{}]}]}
    path = f"/v1/submissions/{api.post('/v1/submissions', order)['id']}"
    api.call("DELETE", f"/v1/templates/{template_id}")
    assert [each["status"] for each in api.items("/v1/submissions", order_no=order["order_no"])] == ["pending"]
    api.set(composition={"paused": False})
    assert drawn(api, api.wait(path))[0].getpixel((5, 5)) == RED


@pytest.mark.parametrize(
    ("instances", "output", "said"),
    [
        ([{"texts": {"name": "a"}}, {}], {}, 'items[0].instances[1]: the text "name" has no value'),
        ([{"texts": {"name": "a", "title": "b"}}], {}, 'no text "title"'),
        ([{"texts": {"name": "a"}}] * 501, {}, "at most 500 pictures"),
        ([{"texts": {"name": "a"}}], {"engine": "paint"}, "output.engine"),
    ],
)
def test_an_order_that_would_misprint_is_refused_at_once(api, instances, output, said):
    order = {"items": [{"template": template(api, NAME), "instances": instances}], "output": output}
    refusal = api.refusal("POST", "/v1/submissions", order)
    assert (refusal.status, said in refusal.detail) == (422, True)


def test_fine_stripes_shrink_to_flat_grey_as_a_photo_and_as_the_templates_own(api):
    stripes = Image.frombytes("L", (530, 530), bytes([0, 255] * 265 * 530))
    source = api.send(documents.picture(stripes))
    own = template(api, {"tag": "Image", "url": "a", "width": 100, "height": 100}, assets={"a": source})
    for done in (submit(api, own), submit(api, template(api, FRAME), {"uploads": {"photo": source}})):
        darkest, lightest = drawn(api, done)[0].crop((5, 5, 95, 95)).convert("L").getextrema()
        assert 120 < darkest <= lightest < 135


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "AVIF", "TIFF", "PNG"])
def test_a_turned_photo_of_any_format_is_upright_and_not_stretched(api, form):
    exif = Image.Exif()
    exif[0x0112] = 6
    source = api.send(documents.picture(flag(), form, exif=exif))
    tall = template(api, FRAME | {"width": 50})
    (image,) = drawn(api, submit(api, tall, {"uploads": {"photo": source}}))
    seen = [image.getpixel((25, y)) for y in (20, 30, 70, 80)]
    assert seen == [pytest.approx(colour, abs=30) for colour in (RED, GREEN, GREEN, BLUE)]


def test_a_sixteen_bit_grey_photo_stays_grey(api):
    source = api.send(documents.picture(Image.new("I;16", (100, 100), 0x8080)))
    assert (
        drawn(api, submit(api, template(api, FRAME), {"uploads": {"photo": source}}))[0].getpixel((9, 9)) == (128,) * 3
    )


@needs_samples
@pytest.mark.parametrize(
    ("name", "colour"), [("cmyk.jpg", (0, 160, 230)), ("p3.jpg", (200, 60, 40)), ("a.heic", (246, 201, 160))]
)
def test_a_photos_colours_come_out_as_its_owner_saw_them(api, name, colour):
    (image,) = drawn(
        api, submit(api, template(api, FRAME), {"uploads": {"photo": api.upload(SAMPLES / "photos" / name)}})
    )
    assert image.getpixel((50, 50)) == pytest.approx(colour, abs=6)


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ({"x": 5}, "Happy birthday"),
        ({"x": 50, "textAlign": "center"}, "Happy birthday"),
        ({"width": 100, "height": 100}, "Wolfeschlegel"),
    ],
)
def test_a_text_shrinks_rather_than_leave_the_page_or_break_a_word(api, box, words):
    text = {"tag": "Text", "elementKey": "name", "text": "Mei", "fontSize": 22, "fontFamily": "Noto Sans"} | box
    (image,) = drawn(api, submit(api, template(api, text), {"texts": {"name": words}}))
    left, _, right, bottom = ink(image)
    assert 0 <= left < 80 < right <= 100
    assert bottom < 30
    assert ink(image.crop((99, 0, 100, 100)).point(lambda level: 255 * (level > 128))) is None


def test_a_template_takes_its_earlier_pictures_with_it_but_not_one_that_has_a_link(api):
    first, linked = (api.send(documents.plain(RED)) for _ in range(2))
    api.post(f"/v1/files/{linked}/links", headers={"Idempotency-Key": unique()})
    path, scene = f"/v1/templates/{unique()}", {"tag": "Image", "url": "a", "width": 9, "height": 9}
    for asset in (first, linked):
        api.call("PUT", path, {"scene": scene, "assets": {"a": asset}})
    api.call("DELETE", path)
    assert [api.raw("GET", f"/v1/files/{each}").status_code for each in (first, linked)] == [404, 200]
