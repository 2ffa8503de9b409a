"""Composition beside plain Playwright with Leafer: an A4 page at 300 dpi with two 12 MP photos, and a small card."""

import base64
import itertools
import json
import statistics
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from backroom.backbone.engines.chromium import LOOPBACK_ONLY
from backroom.backbone.engines.chromium import find as find_chromium
from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import installation, render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.rendering.engines import chromium
from backroom.composition.rendering.output import thumbnails
from backroom.local import project
from measuring import Row, Work, cpu_milliseconds, figure, fresh_stack, import_seconds, peak_megabytes, seconds

SOAK = 60
PEER = "plain Playwright with Leafer"
PHOTOS = {"top": "lake.jpg", "bottom": "forest.jpg"}
PRINT = {"width_mm": 210, "height_mm": 297}


def a4(prefix: str = "") -> dict:
    def frame(key: str, **box: float) -> dict:
        return {
            "tag": "Rect",
            "elementKey": key,
            "cornerRadius": 30,
            "fill": {"type": "image", "url": prefix + PHOTOS[key]},
            **box,
        }

    words = {"tag": "Text", "x": 140, "width": 2200, "fontFamily": "Noto Serif", "fill": "#222"}
    children = [
        frame("top", x=140, y=140, width=2200, height=1500),
        frame("bottom", x=140, y=1720, width=1500, height=1100),
        words | {"elementKey": "title", "text": "A summer by the lake", "y": 2880, "fontSize": 130},
        words | {"text": "We drove south along the coast with no plan at all. " * 4, "y": 3100, "fontSize": 50},
    ]
    return {"tag": "Frame", "width": 2480, "height": 3508, "fill": "#fbf8f1", "children": children}


def make_photos(folder: Path) -> None:
    """The example pictures at a camera's size, with its noise."""
    for name in PHOTOS.values():
        smooth = np.asarray(Image.open(project.ROOT / "examples/card" / name).resize((4000, 3000)), np.int16)
        noise = np.random.default_rng(1).integers(-6, 7, (3000, 4000, 1), np.int16)
        Image.fromarray((smooth + noise).clip(0, 255).astype(np.uint8)).save(folder / name, quality=90)
        Image.open(folder / name).resize((1265, 949)).save(folder / f"small-{name}", quality=90)  # a tenth


def card(url: str) -> dict:
    """A greeting card of 1050 × 600 pixels, with one photo."""
    photo = {"tag": "Ellipse", "elementKey": "top", "x": 70, "y": 90, "width": 420, "height": 420}
    words = {"tag": "Text", "x": 540, "width": 450, "fontFamily": "Noto Serif", "fill": "#fff"}
    children = [
        photo | {"fill": {"type": "image", "url": url}, "stroke": "#fff", "strokeWidth": 10},
        words | {"elementKey": "title", "text": "A summer by the lake", "y": 150, "fontSize": 64},
        words | {"text": "With love from all of us", "y": 400, "fontSize": 30},
    ]
    return {"tag": "Frame", "width": 1050, "height": 600, "fill": "#1f7a8c", "children": children}


def ours(folder: Path, design: Design, engine: str, pixel_ratio: float = 1, form: str = "png") -> None:
    """All that a worker does between fetching and storing."""

    class Fetched(Assets):
        def fetch(self, source: str, label: str) -> Path:
            return folder / source.removeprefix("file_")

    frames = (each for each in design.scene["children"] if each["tag"] != "Text")
    uploads = {each["elementKey"]: f"file_{each['fill']['url']}" for each in frames}
    request = render.RenderRequest(
        design, Instance(uploads=uploads, texts={"title": "Our summer"}), {}, pixel_ratio, engine, 60
    )
    result = render.to_file(request, Fetched(folder, AssetCache()), folder, form, folder / f"ours.{form}")
    if form == "pdf" or max(result.image.size) > thumbnails.LONGEST:
        thumbnails.write(result.image, None, folder / "thumbnail")


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def plain(folder: Path) -> Iterator[Callable[..., None]]:
    export = """async (scene) => {
        const leafer = new LeaferUI.Leafer({width: 1, height: 1});
        leafer.add(scene);
        const {data} = await leafer.children[0].export("png");
        leafer.destroy(true);
        LeaferUI.Resource.destroy();
        return data;
    }"""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server,
        sync_playwright() as driver,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--disable-gpu", *LOOPBACK_ONLY]
        page = driver.chromium.launch(executable_path=find_chromium(), args=flags).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        for bundle in installation.BUNDLES:
            page.add_script_tag(path=bundle)
        orders = itertools.count()

        def draw(scene: dict, *, new_photos: bool = True) -> None:
            # Each order has photos of its own. A page keeps those of a URL decoded, whatever the cache's headers say.
            own = json.loads(json.dumps(scene).replace(".jpg", f".jpg?{next(orders)}")) if new_photos else scene
            (folder / "plain.png").write_bytes(base64.b64decode(page.evaluate(export, own).partition(",")[2]))

        yield draw
        server.shutdown()


def through_the_stack(folder: Path, design: Design, name: str) -> tuple[float, float]:
    """A worker's memory over many pages, and its cold start."""
    with fresh_stack("composition") as stack:
        client = stack.client
        frames = [each for each in design.scene["children"] if each["tag"] != "Text"]
        uploads = {each["elementKey"]: client.upload(folder / each["fill"]["url"]) for each in frames}
        instance = {"uploads": uploads, "texts": {"title": "Our summer"}}

        def order(count: int) -> None:
            items = [{"template": "a", "instances": [instance] * count}]
            client.finish("/v1/submissions", client.post("/v1/submissions", {"items": items}))

        def preview(number: int) -> None:
            asked = {"template": "a", "uploads": uploads, "texts": {"title": f"Summer {number}"}}
            client.post("/v1/previews", asked, headers={"Accept": "application/json"})

        cold = import_seconds("backroom.composition.handlers.renderer")
        cold += seconds(lambda: client.call("PUT", "/v1/templates/a", design.model_dump(exclude_unset=True)))
        cold += seconds(partial(order, 1))
        previews = [seconds(partial(preview, number)) for number in range(40)]
        held, took = [], 0
        for _ in range(4):
            took += seconds(partial(order, SOAK // 4))
            held.append(peak_megabytes(stack))
    figure(f"{name}: a preview after a keystroke, over HTTP", f"{statistics.median(previews) * 1000:.0f} ms")
    figure(f"{name}: a page of an order, through the stack", f"{took / SOAK * 1000:.0f} ms")
    peaks = ", ".join(f"{each:.0f}" for each in held)
    figure(f"{name}: the worker's peak memory after each quarter of {SOAK} pages", f"{peaks} MB")
    return held[-1], cold


def rows(folder: Path) -> list[Row]:
    make_photos(folder)

    def native(design: Design, pixel_ratio: float = 1, form: str = "png") -> Work:
        return partial(ours, folder, design, "native", pixel_ratio, form)

    page, tenth = (Design(scene=a4(prefix), print=PRINT) for prefix in ("", "small-"))
    card_12, card_1 = (Design(scene=card(prefix + PHOTOS["top"])) for prefix in ("", "small-"))
    with plain(folder) as peer:
        theirs, theirs_kept = partial(peer, page.scene), partial(peer, page.scene, new_photos=False)
        ways = native(page), native(page, 1, "pdf"), theirs, native(tenth, 10**-0.5), native(tenth, 10**-0.5, "pdf")
        png, pdf, peer_png, small_png, small_pdf = cpu_milliseconds(*ways, rounds=5, times=3)
        png_again, peer_kept = cpu_milliseconds(native(page), theirs_kept, rounds=3, times=3)
        cards = (way for each in (card_12, card_1) for way in (native(each), partial(peer, each.scene)))
        large, peer_large, small, peer_small, larger = cpu_milliseconds(
            *cards, native(card_12, 10**0.5), rounds=5, times=5
        )
        # Our own browser comes last, so that what it does while idle is not counted against the native engine.
        browser, peer_again = cpu_milliseconds(partial(ours, folder, page, "chromium"), theirs, rounds=3, times=2)
        chromium.BROWSER.stop()
    figure(
        "A4 as PNG, when the peer may keep its photos decoded",
        f"{png_again:.0f} against {peer_kept:.0f} ms of CPU, {peer_kept / png_again:.1f} times",
    )
    page_worker, card_worker = through_the_stack(folder, page, "A4"), through_the_stack(folder, card_12, "card")
    return [
        Row("an A4 page with two 12 MP photos", PEER, png, peer_png, *page_worker, png / small_png),
        Row("  the same as a PDF", PEER, pdf, peer_png, growth=pdf / small_pdf),
        Row("  the same with the engine `chromium`", PEER, browser, peer_again),
        Row("a small card with a 12 MP photo", PEER, large, peer_large, *card_worker, larger / large),
        Row("  the same with a 1 MP photo", PEER, small, peer_small),
    ]
