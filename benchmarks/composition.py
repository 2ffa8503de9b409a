"""An A4 page at 300 dpi with two 12 MP photos, beside plain Playwright with Leafer; previews; and memory."""

import base64
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from backroom.backbone import limits
from backroom.backbone.logs import logger
from backroom.composition import installation, studio
from backroom.composition.engines import chromium
from backroom.composition.models import Design, Instance
from backroom.composition.output import encoding, margins, thumbnails
from backroom.composition.supplies import Memory, Supplies
from backroom.local import project
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table
from processor import cpu_seconds

ROUNDS, SOAK = 5, 200
PHOTOS = {"top": "lake.jpg", "bottom": "forest.jpg"}
PRINT = {"width_mm": 210, "height_mm": 297}


def scene() -> dict:
    def frame(key: str, **box: float) -> dict:
        return {
            "tag": "Rect",
            "elementKey": key,
            "cornerRadius": 30,
            "fill": {"type": "image", "url": PHOTOS[key]},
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
    Image.open(folder / PHOTOS["top"]).resize((1200, 900)).save(folder / "small.jpg", quality=90)


def card() -> dict:
    """A greeting card of 1050 × 600 pixels, with one photo as a browser sends it."""
    photo = {"tag": "Ellipse", "elementKey": "top", "x": 70, "y": 90, "width": 420, "height": 420}
    words = {"tag": "Text", "x": 540, "width": 450, "fontFamily": "Noto Serif", "fill": "#fff"}
    children = [
        photo | {"fill": {"type": "image", "url": "small.jpg"}, "stroke": "#fff", "strokeWidth": 10},
        words | {"elementKey": "title", "text": "A summer by the lake", "y": 150, "fontSize": 64},
        words | {"text": "With love from all of us", "y": 400, "fontSize": 30},
    ]
    return {"tag": "Frame", "width": 1050, "height": 600, "fill": "#1f7a8c", "children": children}


def ours(folder: Path, design: Design, engine: str) -> None:
    """All that a worker does between fetching and storing."""

    class Fetched(Supplies):
        def fetch(self, source: str, label: str) -> Path:
            return folder / source.removeprefix("file_")

    frames = (each for each in design.scene["children"] if each["tag"] != "Text")
    uploads = {each["elementKey"]: f"file_{each['fill']['url']}" for each in frames}
    commission = studio.Commission(design, Instance(uploads=uploads, texts={"title": "Our summer"}), {}, 1, engine, 60)
    work = studio.for_print(commission, Fetched(folder, Memory()), folder, cmyk=False)
    encoding.write(margins.add(work.image, work.paper), "png", work.paper, None, folder / "ours.png")
    if max(work.image.size) > thumbnails.LONGEST:
        thumbnails.write(work.image, None, folder / "thumbnail")


class Files(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # each order has photos of its own
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def plain(folder: Path) -> Iterator[Callable[[dict], None]]:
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
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = driver.chromium.launch(executable_path=installation.chromium(), args=flags).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        for bundle in installation.BUNDLES:
            page.add_script_tag(path=bundle)
        yield lambda drawn: (folder / "plain.png").write_bytes(
            base64.b64decode(page.evaluate(export, drawn).partition(",")[2])
        )
        server.shutdown()


def cpu_milliseconds(work: Callable[[], object], times: int) -> float:
    before = cpu_seconds()
    for _ in range(times):
        work()
    time.sleep(0.2)  # for what the browser does afterwards
    return (cpu_seconds() - before) * 1000 / times


def through_the_stack(folder: Path) -> None:
    with Stack(folder / "data", pipelines=["composition"]) as stack:
        client = stack.client
        client.call("PUT", "/v1/templates/a4", {"scene": scene(), "print": PRINT})
        uploads = {key: client.upload(folder / name) for key, name in PHOTOS.items()}
        times = []
        for number in range(21):
            started = time.perf_counter()
            order = {"template": "a4", "uploads": uploads, "texts": {"title": f"Summer {number}"}}
            client.post("/v1/previews", order, headers={"Accept": "application/json"})
            times.append((time.perf_counter() - started) * 1000)
        print(f"a preview of new text: median {statistics.median(times[1:]):.0f} ms, at most {max(times[1:]):.0f}")
        held = []
        for _ in range(SOAK // 10):
            uploads = {
                key: client.upload(folder / name) for key, name in PHOTOS.items()
            }  # the last went with its order
            instances = [{"uploads": uploads, "texts": {"title": str(number)}} for number in range(10)]
            path = (
                "/v1/submissions/"
                + client.post("/v1/submissions", {"items": [{"template": "a4", "instances": instances}]})["id"]
            )
            while (status := client.get(path, wait=0.3)["status"]) != "completed":
                assert status != "failed"
                with suppress(psutil.NoSuchProcess):
                    instances = psutil.Process(stack.forks.process.pid).children()
                    families = ([each, *each.children(recursive=True)] for each in instances)
                    held.append(max(sum(each.memory_info().rss for each in family) for family in families) / limits.MB)
            client.call("DELETE", path)
        quarters = (f"{max(part):.0f}" for part in np.array_split(held, 4))
        print(f"a worker, the peak of each quarter of {SOAK} pages: {', '.join(quarters)} MB")


def main(folder: Path) -> None:
    make_photos(folder)
    pages = {"an A4 page": (Design(scene=scene(), print=PRINT), 2), "a small card": (Design(scene=card()), 10)}
    rows = []
    with plain(folder) as peer:
        for name, (design, times) in pages.items():
            ways = [*(partial(ours, folder, design, engine) for engine in studio.ENGINES), partial(peer, design.scene)]
            rounds = [[cpu_milliseconds(way, times) for way in ways] for _ in range(ROUNDS + 1)]
            medians = [statistics.median(each) for each in zip(*rounds[1:], strict=True)]
            rows.append((name, *(f"{each:.0f}" for each in medians), f"{medians[-1] / medians[0]:.2f}"))
    chromium.BROWSER.stop()
    print_table(("CPU ms", *studio.ENGINES, "plain Playwright with Leafer", "plain ÷ native"), rows)
    through_the_stack(folder)


if __name__ == "__main__":
    logger.setLevel("WARNING")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
