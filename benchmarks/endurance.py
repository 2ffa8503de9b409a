"""One server over time: the API beside a backlog, the rate at which that drains, and the memory meanwhile.

`ENDURANCE_JOBS=10000` makes it a long run.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from backroom.backbone import limits
from backroom.local import project
from backroom.local.client import Client
from backroom.local.stack.data.folder import read_json
from measuring import Row, Work, figure, seconds

JOBS = int(os.environ.get("ENDURANCE_JOBS", "800"))
SAMPLES = 40
ORDER = {"items": [{"template": "badge", "instances": [{"texts": {"name": "Mei", "role": "Printer"}}]}]}


@contextmanager
def backroom_up(data: Path) -> Iterator[Client]:
    """In a process of its own, so that the launcher's memory can be counted too."""
    command = [Path(sys.executable).with_name("backroom"), "up", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launcher:
        try:
            launcher.stdout.readline()
            with closing(Client(**read_json(data / "client.json"))) as client:
                yield client
        finally:
            launcher.terminate()


def megabytes_by_part(data: Path) -> Counter[str]:
    """The proportional set size, in which pages that processes share are counted once."""
    running = read_json(data / "running.json")
    launcher = psutil.Process(running["owner"][0])
    parts = {launcher: "the launcher"}
    for name, (pid, _) in running["children"].items():
        child = psutil.Process(pid)
        parts |= dict.fromkeys([child, *child.children(recursive=True)], name)
        if name == "the fork server":
            parts |= dict.fromkeys(child.children(recursive=True), "engines")
            parts |= dict.fromkeys([child, *child.children()], "functions")
    held: Counter[str] = Counter()
    for process, part in parts.items():
        with suppress(psutil.Error):
            held[part] += process.memory_full_info().pss / limits.MB
    return held


def backlog(client: Client) -> int:
    return sum(each["backlog"] + each["workers"] for each in client.get("/v1/status").values())


def pause(client: Client, paused: bool) -> None:
    client.call("PATCH", "/v1/settings", {name: {"paused": paused} for name in ("composition", "conversion")})


def queue(submit: Callable[[int], object], count: int) -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(submit, range(count)))


def drain(client: Client, meanwhile: Work = lambda: None) -> float:
    """Run the waiting jobs. Returns the jobs finished in a second."""
    waiting, started = backlog(client), time.monotonic()
    pause(client, False)
    while left := backlog(client):
        meanwhile()
        time.sleep(min(1, left / 200))  # seldom, since reading the status takes CPU from the jobs
    rate = waiting / (time.monotonic() - started)
    pause(client, True)
    if client.get("/v1/jobs", status="failed")["items"]:
        raise RuntimeError("a job has failed")
    return rate


def median_milliseconds(call: Work) -> float:
    return 1000 * statistics.median(seconds(call) for _ in range(SAMPLES))


def measure(client: Client, data: Path) -> None:
    scene = json.loads((project.ROOT / "examples/badge/template.json").read_bytes())["scene"]
    client.call("PUT", "/v1/templates/badge", {"scene": scene})
    conversion = {"source": client.upload(project.ROOT / "examples/quotation.docx"), "cache": False}

    def submit_small(_: int) -> object:
        return client.post("/v1/submissions", ORDER)

    def submit_mixed(number: int) -> object:
        return submit_small(number) if number % 4 else client.post("/v1/conversions", conversion)

    pause(client, True)
    queue(submit_mixed, 24)
    drain(client)  # starts the instances and their engines

    job = client.post("/v1/conversions", conversion)["id"]
    numbers = itertools.count()
    calls = {
        "submitting a job": lambda: submit_mixed(next(numbers)),
        "reading a job": lambda: client.get(f"/v1/jobs/{job}"),
        "listing jobs": lambda: client.get("/v1/jobs"),
        "reading the status": lambda: backlog(client),
    }
    few = [median_milliseconds(call) for call in calls.values()]
    queue(submit_mixed, JOBS - 2 * SAMPLES)
    for (name, call), before in zip(calls.items(), few, strict=True):
        figure(f"{name}, with {SAMPLES} and {JOBS:,} waiting", f"{before:.1f} and {median_milliseconds(call):.1f} ms")

    samples, next_sample = [], 0.0

    def sample_memory() -> None:
        nonlocal next_sample
        if time.monotonic() > next_sample:
            samples.append(megabytes_by_part(data))
            next_sample = time.monotonic() + 2

    figure("jobs a second, a quarter documents and the rest badges", f"{drain(client, sample_memory):.0f}")
    samples.sort(key=Counter.total)
    for when, sample in (("at the median", samples[len(samples) // 2]), ("at its peak", samples[-1])):
        parts = ", ".join(f"{part} {held:.0f}" for part, held in sample.most_common())
        figure(f"the whole stack's memory meanwhile, {when}", f"{sample.total():,.0f} MB: {parts}")

    queue(submit_small, JOBS)
    figure("small jobs a second, from a backlog of badges", f"{drain(client):.0f}")


def rows(folder: Path) -> list[Row]:
    with backroom_up(folder / "data") as client:
        measure(client, folder / "data")
    return []
