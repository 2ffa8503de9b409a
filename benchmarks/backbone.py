"""What the backbone adds to a job: the same work through an idle, warm stack and on the bare engine, in turns."""

import json
import shutil
import statistics
import time
from pathlib import Path

from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.rendering.output import encoding
from backroom.conversion.engines.libreoffice import client as libreoffice
from backroom.conversion.rules.task import Task
from backroom.local import project
from backroom.local.client import Client
from backroom.local.stack.stack import Stack
from measuring import Row, Work, figure, seconds

WARM_UP, ROUNDS = 4, 21


def conversion(client: Client, folder: Path) -> tuple[Work, Work]:
    source = Path(shutil.copy(project.ROOT / "examples/quotation.docx", folder))
    task, request = Task(str(source), "docx", str(folder / "bare.pdf"), 10), {"source": client.upload(source)}

    def bare() -> None:
        libreoffice.convert(task, 60)

    return bare, lambda: client.finish("/v1/jobs", client.post("/v1/conversions", request | {"cache": False}))


def composition(client: Client, folder: Path) -> tuple[Work, Work]:
    design = {"scene": json.loads((project.ROOT / "examples/badge/template.json").read_bytes())["scene"]}
    instance = {"texts": {"name": "Mei", "role": "Printer"}}
    client.call("PUT", "/v1/templates/badge", design)
    request = render.RenderRequest(Design(**design), Instance(**instance), {}, 1, "native", 60)

    def bare() -> None:
        work = render.for_print(request, Assets(folder, AssetCache()), folder, cmyk=False)
        encoding.write(work.image, "png", work.paper, None, folder / "bare.png")

    order = {"items": [{"template": "badge", "instances": [instance]}]}
    return bare, lambda: client.finish("/v1/submissions", client.post("/v1/submissions", order))


def median_milliseconds(*works: Work) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    for _ in range(WARM_UP + ROUNDS):
        for work, taken in zip(works, times, strict=True):
            time.sleep(0.15)  # for the stack to fall idle
            taken.append(1000 * seconds(work))
    return [statistics.median(taken[WARM_UP:]) for taken in times]


def rows(folder: Path) -> list[Row]:
    started = time.perf_counter()
    with Stack(folder / "data") as stack:
        stack.catch_up()
        figure("the stack's first start", f"{time.perf_counter() - started:.1f} s")
        for name, pipeline in {"converting a quotation": conversion, "drawing a badge": composition}.items():
            bare, job = median_milliseconds(*pipeline(stack.client, folder))
            figure(f"what the stack adds to {name}", f"{job - bare:.0f} ms, to the engine's {bare:.0f} ms")
    libreoffice.OFFICE.stop()
    return []
