"""Runs a released commit from git history, and fills its stack with every kind of data that it can store.

The requests are written against that release, so they must not follow later changes of the API.
"""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PIL import Image

from backroom.local import project
from support import artwork, captcha, documents
from support.api import eventually
from support.pricing import days_from_now

COMMITS = {1: "dbc5284"}  # by format version
CHANGES = "/v1/pricing/changes"
SALE_DAY, ORDINARY_DAY = "2100-11-11T12:00:00Z", "2100-12-11T12:00:00Z"


def check_out(commit, folder):
    """Returns the environment in which `backroom` is that commit."""
    archive = subprocess.run(["git", "-C", project.ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the source has no git history with the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return {"PYTHONPATH": os.pathsep.join(str(folder / root) for root in ("functions", "layers/backbone", "local"))}


def fill(stack, environment, mock):
    """Returns the ids and secrets that the release handed out."""
    api, kept = stack.api, SimpleNamespace()
    api.set(
        outbound={"allow": [mock.address]},
        clients={"trusted_proxies": ["10.0.0.0/8"]},
        composition={"concurrency": 2, "retention_days": 400},
        conversion={"cache_days": 7, "sheet": {"fallback": False}, "engines": {"oxide": False}},
        captcha={"stock": 16, "periods": {"retention": 90}},
        pricing={"time_zone": "Asia/Shanghai", "batch_size": 300},
    )
    _keys_and_files(api, kept)
    _conversions(api, kept)
    _orders(api, kept)
    _captchas(stack, kept)
    _prices(api, kept)
    _undelivered_event(stack, kept, mock)
    _waiting_work(stack, kept, environment)
    return kept


def _keys_and_files(api, kept):
    kept.reader = api.post("/v1/keys", {"name": "storefront", "scopes": ["pricing:read"]})
    kept.revoked = api.post("/v1/keys", {"name": "leaked", "scopes": ["admin"]})
    api.call("DELETE", f"/v1/keys/{kept.revoked['id']}")
    kept.publishable = api.post(
        "/v1/keys", {"name": "page", "scopes": ["composition:preview"], "origins": [captcha.ORIGIN["Origin"]]}
    )
    kept.visitor = captcha.ORIGIN | {"Authorization": f"Bearer {kept.publishable['key']}"}
    kept.visitors_photo = api.post("/v1/files", data=documents.plain("blue", (400, 400)), headers=kept.visitor)["id"]
    kept.photo = api.send(documents.plain("red", (400, 400)), "red.png")
    upload = api.post("/v1/uploads", {"name": "late.docx", "size": len(content := documents.word("never confirmed"))})
    api.raw("PUT", upload["url"], keyed=False, data=content).raise_for_status()
    kept.unconfirmed_upload = upload["id"]
    api.post("/v1/uploads", {"name": "abandoned.docx", "size": 10})
    kept.link = api.post(f"/v1/files/{kept.photo}/links", {})["url"].removeprefix(api.url)


def _conversions(api, kept):
    kept.conversion_request = {"source": api.send(documents.word("signed offer"), "offer.docx"), "metadata": {"n": 1}}
    kept.conversion = api.post("/v1/conversions", kept.conversion_request, headers={"Idempotency-Key": "offer"})["id"]
    assert api.wait(f"/v1/jobs/{kept.conversion}")["status"] == "completed"
    assert api.convert(api.send(documents.slides("one", "two"), "deck.pptx"), to="webp", width=200)["error"] is None
    kept.failed_conversion = api.convert(api.send(b"", "empty.docx"))["id"]


def _orders(api, kept):
    font = Path(subprocess.run(["fc-match", "-f", "%{file}", "Caladea"], capture_output=True, text=True).stdout)
    children = [
        {"tag": "Image", "url": "logo.png", "x": 80, "y": 80, "width": 10, "height": 10},
        {"tag": "Rect", "elementKey": "photo", "width": 50, "height": 50},
        # The release ignored a property that it did not know.
        artwork.NAME | {"y": 55, "x": 15, "width": 60, "height": 25, "fontFamily": "Caladea", "curve": 200},
    ]
    design = {
        "scene": {"tag": "Frame", "width": 100, "height": 100, "fill": "#fff", "children": children},
        "assets": {"logo.png": api.send(documents.plain("green"), "logo.png")},
        "fonts": [api.send(font.read_bytes(), font.name)],
        "print": {"width_mm": 25.4, "height_mm": 25.4, "dpi": 200},
    }
    api.call("PUT", "/v1/templates/badge", design)

    poster = {"tag": "Frame", "width": 100, "height": 100, "fill": {"type": "image", "url": "huge.webp"}}
    huge = api.send(documents.picture(Image.new("RGB", (5200, 5200), "blue"), "WEBP", lossless=True, method=0))
    api.call("PUT", "/v1/templates/poster", {"scene": poster, "assets": {"huge.webp": huge}})

    def order(number, photo, **options):
        return artwork.submit(api, "badge", instance(photo), order_no=number, **options)

    kept.approved = order("A1", kept.photo, output={"format": "pdf"})["id"]
    kept.rejected = order("A2", kept.photo)["id"]
    api.post(f"/v1/submissions/{kept.rejected}/reject", {"reason": "the name is misspelt"})
    kept.held = order("A3", api.send(documents.plain("red", (8, 8))))["id"]
    order("A4", api.send(b"no picture"))
    api.raw("GET", f"/v1/submissions/{kept.rejected}/zip").raise_for_status()


def instance(photo):
    return {"uploads": {"photo": photo}, "texts": {"name": "Mei"}}


def _captchas(stack, kept):
    api = stack.api
    pattern = Image.fromarray(np.random.default_rng(1).integers(0, 256, (10, 20, 3), np.uint8)).resize((800, 400))
    api.call("PUT", "/v1/captcha/backgrounds", {"pictures": [api.send(documents.picture(pattern))]})
    soundfile.write(beep := io.BytesIO(), np.sin(np.arange(8000) / 4) / 2, 44_100, format="WAV")
    api.call("PUT", "/v1/captcha/voices/de", {"clips": {digit: api.send(beep.getvalue()) for digit in "0123456789"}})
    site = api.post("/v1/captcha/sites", {"name": "shop", "hostnames": ["shop.example"], "types": ["click_text"]})
    kept.site, kept.old_secret = api.post(f"/v1/captcha/sites/{site['sitekey']}/secret", {}), site["secret"]
    *passed, kept.challenge = (captcha.challenge(api, site) for _ in range(3))
    kept.tokens = [captcha.answer(api, each, right_answer(stack, each))["token"] for each in passed]
    with stack.database() as database:
        # They last for minutes, which a slow test run could outlive.
        database.run(
            """UPDATE captcha_challenges
               SET expires_at = expires_at + interval '1 hour', answered_at = answered_at + interval '1 hour'"""
        )
        database.run("UPDATE captcha_chores SET ran_at = 'epoch' WHERE name = 'statistics'")
    stack.cloud.invoke("CaptchaTick", {"time": "statistics"})


def right_answer(stack, challenge):
    with stack.database() as database:
        ((solution,),) = database.run("SELECT solution FROM captcha_challenges WHERE id = :id", id=challenge["id"])
    return [{"x": spot["x"], "y": spot["y"]} for spot in solution["spots"]]


def _prices(api, kept):
    def change(method, path, body):
        assert api.wait(f"{CHANGES}/{api.call(method, path, body)['id']}")["error"] is None

    sale = {"starts_at": "2100-11-11", "ends_at": "2100-11-11", "preheat_at": "2020-01-01"}
    change("PUT", "/v1/pricing/marketplaces/outlet", {"thresholds": "parallel", "layers": [{"name": "voucher"}]})
    records = {
        "skus": [
            {"id": "MUG", "price": "100", "shop": "gifts", "title": "马克杯", "purchase_limit": 4},
            {"id": "LAMP", "price": "200", "marketplace": "tmall", "listing": "lamps"},
            {"id": "PEN", "price": "20", "currency": "EUR", "marketplace": "outlet", "url": PEN_URL},
            {"id": "TEA", "price": "30"},
            {"id": "GONE", "price": "1", "deleted": True},
        ],
        "coupons": [
            {"id": "TEN", "layer": "shop_coupon", "amount": "10", "min_spend": "50", "title": "Ten off"},
            {"id": "CLUB", "layer": "member", "percent": "10", "cap": "5", "track": "member"},
            {"id": "PAIR", "layer": "platform_coupon", "amount": "20", "min_quantity": 2},
            {"id": "EVERY300", "layer": "cross_shop", "amount": "30", "min_spend": "300", "repeat": True},
            {"id": "OVER", "layer": "gift", "amount": "3", "starts_at": "2020-01-01", "ends_at": "2020-01-31"},
            {"id": "BARRED", "layer": "gift", "amount": "50"},
            {"id": "VOUCHER", "layer": "voucher", "amount": "2", "currency": "EUR"},
        ],
        "relations": [
            *({"coupon": each, "scope": "shop", "target": "gifts"} for each in ("TEN", "CLUB", "OVER", "BARRED")),
            {"coupon": "PAIR", "scope": "sku", "target": "MUG"},
            {"coupon": "EVERY300", "scope": "listing", "target": "lamps"},
            {"coupon": "VOUCHER", "scope": "url", "target": PEN_URL},
        ],
        "blocks": [{"coupon": "BARRED", "scope": "sku", "target": "MUG"}],
        "activities": [
            {"id": "DOUBLE11", "sku": "MUG", "price": "70"} | sale,
            {"id": "PRESALE", "sku": "LAMP", "price": "180", "deposit": "10", "deposit_worth": "30"} | sale,
        ],
        "taxes": [{"sku": "PEN", "percent": "19"}],
        "freights": [
            {"shop": "gifts", "amount": "6", "free_from": "150"},
            {"shop": "gifts", "region": "Tibet", "amount": "15"},
        ],
    }
    change("POST", CHANGES, records)
    change("POST", CHANGES, {"skus": [{"id": "TEA", "price": "24"}]})  # which gives it a price history
    change("POST", CHANGES, _read_otherwise_today())
    change("POST", CHANGES, {"skus": [{"id": "VASE", "price": "38"}, {"id": "BAG", "price": "80"}]})
    feed = api.send(b"id,price\nCUP,12.50\nBOWL,cheap\n", "feed.csv")
    change("POST", CHANGES, {"source": feed, "list": "skus", "skip_bad_rows": True})
    change("POST", "/v1/pricing/recalibrations", {})
    assert api.wait(f"/v1/jobs/{api.post('/v1/pricing/exports', {})['id']}")["error"] is None


def _read_otherwise_today():
    """Freight in a history, a sale from before its SKU was sent, and a URL that differs only by tracking."""
    over = {"starts_at": days_from_now(-20), "ends_at": days_from_now(-10)}
    return {
        "skus": [
            {"id": "VASE", "price": "42", "shop": "vases"},
            {"id": "BAG", "price": "100"},
            {"id": "HAT", "price": "50", "url": "https://shop.example/p?utm_source=a&id=2&GCLID=b#top"},
        ],
        "freights": [{"shop": "vases", "amount": "4.95", "free_from": "40"}],
        "activities": [{"id": "SUMMER", "sku": "BAG", "price": "90"} | over],
        "relations": [{"coupon": "TEN", "scope": "url", "target": "https://shop.example/p?id=2&spm=c#top"}],
    }


PEN_URL = "https://shop.example/pen?utm_source=mail"


def _undelivered_event(stack, kept, mock):
    api = stack.api
    mock.replies["/hook"] = [(503, {}, b"")]
    kept.webhook = api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["conversion.*"]})
    kept.announced = api.convert(api.send(documents.word("announced"), "note.docx"))["id"]
    eventually(lambda: mock.received)


def _waiting_work(stack, kept, environment):
    api = stack.api
    api.set(composition={"paused": True}, conversion={"paused": True}, pricing={"paused": True})
    locked = api.send(documents.locked(documents.word("for your eyes"), "sesame"), "locked.docx")
    kept.waiting_conversion = api.post("/v1/conversions", {"source": locked, "password": "sesame"})["id"]
    order = {"order_no": "A5", "items": [{"template": "badge", "instances": [instance(kept.visitors_photo)]}]}
    kept.waiting_order = api.post("/v1/submissions", order)["id"]
    kept.waiting_export = api.post("/v1/pricing/exports", {})["id"]
    large = {"skus": [{"id": f"BULK{number}", "price": "5"} for number in range(1001)]}
    small = {"skus": [{"id": "BULK7", "price": "4"}]}
    feed = {"source": api.send(b"id,price\nJUG,33\n", "later.csv"), "list": "skus"}
    kept.waiting_changes = [api.post(CHANGES, each)["id"] for each in (large, small, feed)]
    # One step of the calculator: the small change is applied ahead of the large one, and its SKU is still to be priced.
    step = "from backroom.pricing import intake, settings; assert intake.apply_next(settings.PricingSettings.current())"
    function = stack.cloud.client("lambda").get_function_configuration(FunctionName=stack.cloud.resources["Api"])
    variables = os.environ | function["Environment"]["Variables"] | stack.cloud.environment() | environment
    subprocess.run([sys.executable, "-c", step], env=variables, check=True)
