"""One server over time: the API beside a long backlog, the rate at which that drains, and the memory meanwhile."""

import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from backroom.backbone import limits
from backroom.local import project
from backroom.local.client import Client
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table
from measuring import Work, seconds

WAITING, JOBS, STEP = 5_000, 10_000, 2_000


def median_milliseconds(call: Work) -> float:
    return 1000 * statistics.median(seconds(call) for _ in range(60))


def megabytes(*roots: psutil.Process) -> str:
    """Pages that processes share are counted once."""
    held = 0
    for process in (each for root in roots for each in (root, *root.children(recursive=True))):
        try:
            held += process.memory_full_info().pss
        except psutil.Error:
            continue
    return f"{held / limits.MB:.0f}"


def measure(stack: Stack, client: Client) -> None:
    scene = json.loads((project.ROOT / "examples/badge/template.json").read_bytes())["scene"]
    client.call("PUT", "/v1/templates/badge", {"scene": scene})
    order = {"items": [{"template": "badge", "instances": [{"texts": {"name": "Mei", "role": "Printer"}}]}]}
    conversion = {"source": client.upload(project.ROOT / "examples/quotation.docx"), "cache": False}

    def submit(number: int) -> object:
        return client.post("/v1/conversions", conversion) if number % 4 == 0 else client.post("/v1/submissions", order)

    def backlog() -> int:
        return sum(each["backlog"] + each["workers"] for each in client.get("/v1/status").values())

    def pause(paused: bool) -> None:
        client.call("PATCH", "/v1/settings", {name: {"paused": paused} for name in ("composition", "conversion")})

    pause(True)
    job = client.post("/v1/conversions", conversion)["id"]
    calls = {
        "submit a job": lambda: submit(0),
        "read a job": lambda: client.get(f"/v1/jobs/{job}"),
        "list jobs": lambda: client.get("/v1/jobs"),
        "status": backlog,
    }
    few = [median_milliseconds(call) for call in calls.values()]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(submit, range(WAITING)))
        many = [median_milliseconds(call) for call in calls.values()]
        list(pool.map(submit, range(JOBS - backlog())))
    rows = [(name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}") for name, a, b in zip(calls, few, many, strict=True)]
    print_table(("median ms", "60 waiting", f"{WAITING:,} waiting", "ratio"), rows)

    pause(False)
    parts = [
        psutil.Process(each.process.pid)
        for each in (stack.ministack, stack.fork_server, stack.postgres)
        if each.process
    ]
    started, marks = time.monotonic(), []
    for done in range(STEP, JOBS + 1, STEP):
        while backlog() > JOBS - done:
            time.sleep(1)
        marks.append((done, f"{STEP / (time.monotonic() - started):.0f}", *map(megabytes, parts), megabytes(*parts)))
        started = time.monotonic()
    print_table(("jobs done", "a second", "MB: ministack", "functions and engines", "PostgreSQL", "all"), marks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as running:
        measure(running, running.client)
