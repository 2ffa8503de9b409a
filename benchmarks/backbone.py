"""What the backbone adds to a job: the same work through an idle, warm stack and on the bare engine, in turns."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from backroom.backbone.logs import logger
from backroom.composition import chromium
from backroom.composition.chromium import Drawing
from backroom.conversion.engines import libreoffice
from backroom.conversion.engines.catalogue import Task
from backroom.local import project
from backroom.local.client import Client
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table

WARM_UP, ROUNDS = 5, 40
Work = Callable[[], object]


def conversion(client: Client, folder: Path) -> tuple[Work, Work]:
    source = project.ROOT / "examples/quotation.docx"
    task, request = Task(str(source), "docx", str(folder / "bare.pdf"), 10), {"source": client.upload(source)}

    def bare() -> None:
        libreoffice.convert(task, 60)

    return bare, lambda: client.finish("/v1/jobs", client.post("/v1/conversions", request | {"cache": False}))


def composition(client: Client, folder: Path) -> tuple[Work, Work]:
    scene = json.loads((project.ROOT / "examples/card/template.json").read_bytes().replace(b"elementKey", b"id"))
    client.call("PUT", "/v1/templates/card", {"scene": scene})
    order = {"variables": {"place": "here", "orderNo": "1"}, "items": [{"template": "card", "instances": [{}]}]}
    target = folder / "bare.png"

    def bare() -> None:
        target.unlink(missing_ok=True)
        chromium.draw(Drawing(scene, {}, [], scene["width"], scene["height"], 1, "png", str(target)), 60)

    return bare, lambda: client.finish("/v1/submissions", client.post("/v1/submissions", order))


def median_milliseconds(*works: Work) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    for _ in range(WARM_UP + ROUNDS):
        for work, taken in zip(works, times, strict=True):
            time.sleep(0.2)  # for the stack to fall idle
            started = time.perf_counter()
            work()
            taken.append((time.perf_counter() - started) * 1000)
    return [statistics.median(taken[WARM_UP:]) for taken in times]


def main() -> None:
    logger.setLevel("WARNING")
    started, rows = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        stack.catch_up()
        print(f"first start, to ready: {time.perf_counter() - started:.1f} s")
        for pipeline in (conversion, composition):
            bare, job = median_milliseconds(*pipeline(stack.client, Path(folder)))
            rows.append((pipeline.__name__, f"{bare:.0f}", f"{job:.0f}", f"{job - bare:.0f}", f"{job / bare:.2f}"))
    libreoffice.OFFICE.stop()
    chromium.BROWSER.stop()
    print_table(("median ms", "bare engine", "POST to result read", "added", "ratio"), rows)


if __name__ == "__main__":
    main()
