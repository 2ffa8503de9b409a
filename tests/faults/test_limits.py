"""Each limit in docs/limits.md, passed by a little or a lot, on a stack whose functions cannot take much memory."""

import base64
import gzip
import io
import struct
import sys
import time
import zipfile
import zlib

import pikepdf
import psutil
import pytest
import pyvips
from PIL import Image

from backroom.backbone import limits
from backroom.local.client import Refused
from support import artwork, documents
from support.launcher import up

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit")]
MEMORY = 768 * limits.MB
FRAME = {"tag": "Frame", "width": 100, "height": 100}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with up(tmp_path_factory.mktemp("limits")) as stack:
        for process in (stack.child("the fork server"), *stack.child("the fork server").children()):
            process.rlimit(psutil.RLIMIT_DATA, (MEMORY, MEMORY))
        yield stack.api


def stored(api, content, name):
    upload = api.post("/v1/uploads", {"name": name, "size": len(content)})
    api.raw("PUT", upload["url"], keyed=False, data=content).raise_for_status()
    return upload["id"]


def convert(api, content, name="file", **options):
    api.finish("/v1/jobs", api.post("/v1/conversions", {"source": stored(api, content, name), **options}))


def feed(api, content):
    change = api.post("/v1/pricing/changes", {"source": stored(api, content, "skus.csv.gz")})
    api.finish("/v1/pricing/changes", change)


def fetch(api, mock, *replies):
    api.set(outbound={"allow": [mock.address]})
    mock.replies["/a"] = list(replies)
    api.finish("/v1/jobs", api.post("/v1/conversions", {"source": f"{mock.url}/a"}))


def design(api, scene):
    api.call("PUT", "/v1/templates/a", {"scene": FRAME | scene})


def order(api, *instances):
    design(api, {"children": [{"tag": "Rect", "id": "photo", "width": 9, "height": 9}]})
    api.finish("/v1/submissions", api.post("/v1/submissions", {"items": [{"template": "a", "instances": instances}]}))


def pdf(pages, size=(612, 792)):
    document = pikepdf.new()
    for _ in range(pages):
        document.add_blank_page(page_size=size)
    return documents.saved(document)


def swollen(office_file):
    file = io.BytesIO(office_file)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("a", "w") as part:
        for _ in range(limits.UNPACKED_BYTES // limits.MB + 1):
            part.write(bytes(limits.MB))
    return file.getvalue()


def png_that_claims(side):
    picture = bytearray(documents.plain("red"))
    picture[16:24] = struct.pack(">II", side, side)
    picture[29:33] = struct.pack(">I", zlib.crc32(picture[12:29]))
    return bytes(picture)


def plain(size, suffix, colour=(200, 60, 40), space="srgb"):
    image = pyvips.Image.black(*size).new_from_image(colour).copy(interpretation="srgb")
    return image.colourspace(space).write_to_buffer(suffix)


def nested(depth):
    return {"children": [{"tag": "Group"} | nested(depth - 1)]} if depth else {}


def as_visitor(api, size):
    key = api.post("/v1/keys", {"name": "a", "scopes": ["composition:preview"], "origins": ["https://a.example"]})
    headers = {"Authorization": f"Bearer {key['key']}", "Origin": "https://a.example"}
    api.post("/v1/uploads", {"name": "a", "size": size}, headers=headers)


TOO_LARGE = {
    "a body": lambda api, _: api.send(bytes(100 * limits.MB)),
    "an upload": lambda api, _: api.post("/v1/uploads", {"name": "a", "size": limits.FILE_BYTES + 1}),
    "a visitor's upload": lambda api, _: as_visitor(api, limits.VISITOR_FILE_BYTES + 1),
    "a URL that never ends": lambda api, mock: fetch(api, mock, (200, {}, iter(lambda: bytes(limits.MB), None))),
    "an unpacked document": lambda api, _: convert(api, swollen(documents.word("a"))),
    "an unpacked workbook": lambda api, _: feed(api, swollen(documents.sheet(["id", "price"], ["a", 1]))),
    "an unpacked feed": lambda api, _: feed(api, gzip.compress(b"a,1\n" * (limits.MB // 4)) * 1025),
    "a feed's rows": lambda api, _: feed(
        api, gzip.compress(b"id,price\n" + b"".join(b"%d,1\n" % n for n in range(limits.IMPORT_ROWS + 1)), 1)
    ),
    "a PDF's pages": lambda api, _: convert(api, pdf(limits.DOCUMENT_PAGES + 1), to="png"),
    "a text's pages": lambda api, _: convert(api, b"a line\n" * 5_000_000, "a.txt"),
    "a table's pages": lambda api, _: convert(api, b"a,b\n" * 5_000_000, "a.csv"),
    "a row's cells": lambda api, _: convert(api, (b"a," * 100_000 + b"a\n") * 3, "a.csv"),
    "a page's pixels": lambda api, _: convert(api, pdf(1, (100, 14_000)), to="png", width=10_000),
    "a photo": lambda api, _: order(api, {"uploads": {"photo": api.send(png_that_claims(15_000))}}),
    "a photo's side": lambda api, _: order(api, {"uploads": {"photo": api.send(plain((70_000, 1), ".png"))}}),
    "a very wide PNG": lambda api, _: order(api, {"uploads": {"photo": api.send(plain((40_000, 700), ".png"))}}),
    "an interlaced PNG": lambda api, _: order(
        api, {"uploads": {"photo": api.send(plain((8000, 7000), ".png[interlace]"))}}
    ),
    "a progressive JPEG": lambda api, _: order(
        api, {"uploads": {"photo": api.send(plain((9000, 8000), ".jpg[interlace,subsample_mode=off]"))}}
    ),
    "a submission": lambda api, _: order(api, *[{}] * 1_000_000),
    "a canvas": lambda api, _: design(api, {"width": 16_000, "height": 16_000}),
    "a canvas's side": lambda api, _: design(api, {"width": limits.CANVAS_SIDE + 1}),
    "a scene's elements": lambda api, _: design(api, {"children": [{"tag": "Rect"}] * 200_000}),
    "a scene's depth": lambda api, _: design(api, nested(limits.SCENE_DEPTH + 1)),
}
TOO_MANY = {
    "metadata": lambda api, _: api.post("/v1/pricing/changes", {"metadata": {"a": "a" * limits.METADATA_BYTES}}),
    "a list's page": lambda api, _: api.get("/v1/jobs", limit=limits.LIST_ITEMS + 1),
    "a link": lambda api, _: api.post(f"/v1/files/{api.send(b'a')}/links", {"expires_in": limits.LINK_SECONDS + 1}),
    "a deadline": lambda api, _: api.set(conversion={"deadline_seconds": limits.ENGINE_SECONDS + 1}),
    "a page's width": lambda api, _: convert(api, pdf(1), to="png", width=10_001),
    "a change": lambda api, _: api.post("/v1/pricing/changes", {"skus": [{"id": "a"}] * 250_000}),
    "a price read": lambda api, _: api.get("/v1/prices", sku=list(range(limits.SKUS_PER_READ + 1))),
    "a verification": lambda api, _: api.post("/v1/pricing/verify", {"skus": ["a"] * (limits.SKUS_PER_READ + 1)}),
}
CASES = {name: (act, "too_large") for name, act in TOO_LARGE.items()}
CASES |= {name: (act, "invalid_request") for name, act in TOO_MANY.items()}
CASES["redirects"] = (lambda api, mock: fetch(api, mock, (302, {"Location": "/a"}, b"")), "source_unavailable")


@pytest.mark.parametrize("limit", CASES)
def test_what_is_past_a_limit_is_refused_within_little_memory(api, mock, limit):
    act, code = CASES[limit]
    started = time.monotonic()
    with pytest.raises(Refused) as refused:
        act(api, mock)
    print(f"{time.monotonic() - started:.1f} s, with making the input", end=" ")
    assert refused.value.code == code, refused.value


def test_ordinary_work_fits_under_the_same_cap(api):
    assert api.printed(documents.word("fits")) == "fits"
    assert artwork.submit(api, artwork.template(api), {})["status"] == "completed"


OPAQUE = (200, 60, 40, 255)
HUGE = {
    "a PNG with alpha": lambda: plain((15_000, 10_000), ".png[compression=1]", OPAQUE),
    "a wide PNG of 16 bits": lambda: plain((32_767, 2000), ".png[compression=1]", OPAQUE, "rgb16"),
    "a tall PNG": lambda: plain((2000, 65_535), ".png[compression=1]"),
    "a phone's JPEG": lambda: plain((16_320, 12_240), ".jpg"),
    "a TIFF": lambda: plain((14_000, 14_000), ".tif[compression=deflate]"),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_photo_is_previewed_whole_and_tightly_cropped_under_the_same_cap(api, kind):
    source, frame = stored(api, HUGE[kind](), "photo"), {"tag": "Rect", "width": 900, "height": 1200}
    frames = [frame | {"id": "whole"}, frame | {"id": "cropped", "x": 900}]
    design(api, {"width": 1800, "height": 1200, "children": frames})
    crop = {"x": 0.8, "y": 0.85, "width": 0.1, "height": 0.1}
    request = {"template": "a", "uploads": {"whole": source, "cropped": {"source": source, "crop": crop}}}
    preview = api.post("/v1/previews", request, headers={"Accept": "application/json"})
    image = Image.open(io.BytesIO(base64.b64decode(preview["image"].partition(",")[2]))).convert("RGB")
    for x in (image.width // 4, image.width * 3 // 4):
        assert image.getpixel((x, image.height // 2)) == pytest.approx(OPAQUE[:3], abs=4)
