"""What the backbone adds to a job: the same work through an idle, warm stack and on the bare engine, in turns."""

import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from backroom.backbone.monitoring.logs import logger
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
from backroom.local.terminal import print_table
from measuring import Work, seconds

WARM_UP, ROUNDS = 5, 40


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
    commission = render.RenderRequest(Design(**design), Instance(**instance), {}, 1, "native", 60)

    def bare() -> None:
        work = render.for_print(commission, Assets(folder, AssetCache()), folder, cmyk=False)
        encoding.write(work.image, "png", work.paper, None, folder / "bare.png")

    order = {"items": [{"template": "badge", "instances": [instance]}]}
    return bare, lambda: client.finish("/v1/submissions", client.post("/v1/submissions", order))


def median_milliseconds(*works: Work) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    for _ in range(WARM_UP + ROUNDS):
        for work, taken in zip(works, times, strict=True):
            time.sleep(0.2)  # for the stack to fall idle
            taken.append(1000 * seconds(work))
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
    print_table(("median ms", "bare engine", "POST to result read", "added", "ratio"), rows)


if __name__ == "__main__":
    main()
