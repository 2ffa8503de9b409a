"""Captcha: generating a challenge beside PyPI's `captcha`, filling the stock, and serving from it."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from random import Random

import cv2
from captcha.image import ImageCaptcha

from backroom.captcha.generators.generator import Generator
from backroom.captcha.rules import media
from backroom.local.client import Client
from captcha_solvers import SOLVERS
from measuring import Row, Work, cpu_milliseconds, fresh_stack, import_seconds, note, peak_megabytes, seconds

STOCK = 160
SITE = {"name": "a", "hostnames": ["a.example"], "challenges_per_minute": 100_000}


def generating(type: str) -> Work:
    generator, random, groups = Generator(), Random(), cycle(range(media.GROUPS))
    return lambda: generator.generate(type, "en", next(groups), random)


def fill(client: Client, stock: int) -> None:
    client.call("PATCH", "/v1/settings", {"captcha": {"stock": stock, "low_water_percent": 0}})
    while any(level["ready"] < level["target"] for level in client.get("/v1/captcha/stock")["items"]):
        time.sleep(0.1)


def rows(_: Path) -> list[Row]:
    cv2.setNumThreads(0)
    peer = ImageCaptcha(media.WIDTH, media.HEIGHT)
    theirs, *ours = cpu_milliseconds(lambda: peer.generate("AC3K"), *map(generating, SOLVERS), rounds=5, times=STOCK)
    costs = dict(zip(SOLVERS, ours, strict=True))
    note("CPU ms of a challenge: " + ", ".join(f"{type} {cost:.1f}" for type, cost in costs.items()))

    with fresh_stack("captcha") as stack:
        client = stack.client
        fill(client, 0)
        asked = {"sitekey": client.post("/v1/captcha/sites", SITE | {"types": ["click_text"]})["sitekey"]}

        def visit(_: object = None) -> None:
            client.post("/captcha/challenges", asked, headers={"Origin": "https://a.example"})

        cold = import_seconds("backroom.captcha.handlers.captcha_producer") + seconds(visit)
        fill(client, STOCK)
        small, large = (seconds(lambda times=times: fill(client, times * STOCK)) for times in (2, 12))
        with ThreadPoolExecutor(4) as pool:
            _, serving = (seconds(lambda count=count: list(pool.map(visit, range(count)))) for count in (100, 500))
        note(f"captchas stocked: {10 * STOCK / large:.0f} a second; served to four visitors: {500 / serving:.0f}")
        fill(client, 32)
        client.post("/v1/captcha/sites", SITE | {"types": list(SOLVERS), "languages": ["en", "zh", "ja", "ko", "ar"]})
        fill(client, 32)
        held = peak_megabytes(stack)
    return [
        Row(
            "a `click_text` challenge in three sizes",
            "PyPI's captcha, in one",
            costs["click_text"],
            theirs,
            held,
            cold,
            large / small,
        )
    ]
