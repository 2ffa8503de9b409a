"""How often simple solvers pass, what a challenge costs beside PyPI's `captcha`, and how many are served."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import cv2
import psutil
from captcha.image import ImageCaptcha

from backroom.backbone import limits
from backroom.captcha import solutions
from backroom.captcha.making.workshop import Workshop
from backroom.local.stack.stack import Stack
from backroom.local.terminal import print_table
from captcha_solvers import SOLVERS

COUNT, STOCK = 100, 600


def gauge(types: list[str], count: int) -> None:
    workshop, random, rows = Workshop(), Random(), []
    for type in types:
        made = [workshop.make(type, "en", number % solutions.GROUPS, random) for number in range(count)]
        for name, solve in SOLVERS[type].items():
            rows.append(
                (type, name, f"{sum(solutions.is_right(each.solution, solve(each)) for each in made) / count:.0%}")
            )
    print_table(("type", "solver", f"solved of {count}"), rows)


def cost() -> None:
    workshop, random, peer = Workshop(), Random(), ImageCaptcha(solutions.WIDTH, solutions.HEIGHT)

    def milliseconds(work: object, count: int = 100 * solutions.GROUPS) -> float:
        """So many that each background is drawn as often as it is in use."""
        work(0)
        started = time.process_time()
        for number in range(count):
            work(number % solutions.GROUPS)
        return (time.process_time() - started) / count * 1000

    theirs = milliseconds(lambda _: peer.generate("AC3K"), 100)
    own = {
        type: milliseconds(lambda group, type=type: workshop.make(type, "en", group, random), *[60] * (type == "voice"))
        for type in SOLVERS
    }
    rows = [
        (name, f"{ms:.1f}", f"{ms / theirs:.2f}") for name, ms in (own | {"PyPI's captcha, one size": theirs}).items()
    ]
    print_table(("a challenge", "CPU ms", "÷ captcha"), rows)


def serving(folder: Path) -> None:
    with Stack(folder, pipelines=["captcha"]) as stack:
        client = stack.client

        def await_stock() -> None:
            while any(level["ready"] < level["target"] for level in client.get("/v1/captcha/stock")["items"]):
                time.sleep(0.5)

        site = {"name": "a", "hostnames": ["a.example"], "challenges_per_minute": 100_000}
        client.call("PATCH", "/v1/settings", {"captcha": {"stock": 32}})
        every = client.post(
            "/v1/captcha/sites", site | {"types": list(SOLVERS), "languages": ["en", "zh", "ja", "ko", "ar"]}
        )
        await_stock()
        held = max(each.memory_info().rss for each in psutil.Process(stack.forks.process.pid).children())
        print(f"the largest producer, after every type in five scripts: {held / limits.MB:.0f} MB")
        client.call("DELETE", f"/v1/captcha/sites/{every['sitekey']}")
        client.call("PATCH", "/v1/settings", {"captcha": {"stock": STOCK, "low_water_percent": 0}})
        asked = {"sitekey": client.post("/v1/captcha/sites", site | {"types": ["click_text"]})["sitekey"]}
        await_stock()
        with ThreadPoolExecutor(4) as pool:
            for count in (100, STOCK - 100):  # the first are for warming up
                started = time.perf_counter()
                list(
                    pool.map(
                        lambda _: client.post("/captcha/challenges", asked, headers={"Origin": "https://a.example"}),
                        range(count),
                    )
                )
        print(f"served from stock to four visitors at once: {count / (time.perf_counter() - started):.0f} a second")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    gauge(sys.argv[2:] or list(SOLVERS), int(sys.argv[1]) if sys.argv[1:] else COUNT)
    if not sys.argv[1:]:
        cost()
        with tempfile.TemporaryDirectory() as scratch:
            serving(Path(scratch) / "data")
