"""An A4 page at 300 dpi with two 12 MP photos, beside plain Playwright with Leafer; previews; and memory."""

import base64
import functools
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
from backroom.composition.output import encoding
from backroom.composition.supplies import Memory, Supplies
from backroom.local import project
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table
from processor import cpu_seconds

ROUNDS, SOAK = 9, 200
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


def ours(folder: Path) -> None:
    """All that a worker does between fetching and storing."""

    class Fetched(Supplies):
        def fetch(self, source: str, label: str) -> Path:
            return folder / source.removeprefix("file_")

    instance = Instance(uploads={key: f"file_{name}" for key, name in PHOTOS.items()}, texts={"title": "Our summer"})
    commission = studio.Commission(Design(scene=scene(), print=PRINT), instance, {}, 1, "chromium", 60)
    with tempfile.TemporaryDirectory() as scratch:
        work = studio.for_print(commission, Fetched(folder, Memory()), Path(scratch), cmyk=False)
        encoding.write(work.image, "png", work.paper, None, folder / "ours.png")


class Files(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # each order has photos of its own
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def plain(folder: Path) -> Iterator[Callable[[], None]]:
    export = """async (scene) => {
        const leafer = new LeaferUI.Leafer({width: 1, height: 1});
        leafer.add(scene);
        const {data} = await leafer.children[0].export("png");
        leafer.destroy(true);
        LeaferUI.Resource.destroy();
        return data;
    }"""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=folder)) as server,
        sync_playwright() as driver,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = driver.chromium.launch(executable_path=installation.chromium(), args=flags).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        for bundle in installation.BUNDLES:
            page.add_script_tag(path=bundle)
        yield lambda: (folder / "plain.png").write_bytes(
            base64.b64decode(page.evaluate(export, scene()).partition(",")[2])
        )
        server.shutdown()


def cpu_milliseconds(work: Callable[[], object]) -> float:
    before = cpu_seconds()
    work()
    time.sleep(0.2)  # for what the browser does afterwards
    return (cpu_seconds() - before) * 1000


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
        print(f"a worker with its browser, the peak of each quarter of {SOAK} pages: {', '.join(quarters)} MB")


def main(folder: Path) -> None:
    make_photos(folder)
    with plain(folder) as peer:
        rounds = [(cpu_milliseconds(lambda: ours(folder)), cpu_milliseconds(peer)) for _ in range(ROUNDS + 2)]
    chromium.BROWSER.stop()
    own, theirs = map(statistics.median, zip(*rounds[2:], strict=True))
    rows = [("backroom", f"{own:.0f}", "1"), ("plain Playwright with Leafer", f"{theirs:.0f}", f"{theirs / own:.2f}")]
    print_table(("an A4 page", "CPU ms", "÷ backroom"), rows)
    through_the_stack(folder)


if __name__ == "__main__":
    logger.setLevel("WARNING")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
