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
from measuring import (
    Row,
    Work,
    cpu_milliseconds,
    cpu_seconds,
    figure,
    fresh_stack,
    import_seconds,
    peak_megabytes,
    seconds,
)

STOCK, VISITORS = 128, 600
SITE = {"name": "a", "hostnames": ["a.example"], "surge_visitors": 100_000}


def generating(type: str) -> Work:
    generator, random, groups = Generator(), Random(), cycle(range(media.GROUPS))
    return lambda: generator.generate(type, "en", next(groups), random)


def fill(client: Client, stock: int) -> None:
    client.call("PATCH", "/v1/settings", {"captcha": {"stock": stock, "low_water_percent": 0}})
    while any(level["ready"] < level["target"] for level in client.get("/v1/captcha/stock")["items"]):
        time.sleep(0.1)


def visit(client: Client, sitekey: str, visitor: int) -> None:
    """Each visitor has an address of their own, which a trusted proxy forwards."""
    headers = {"Origin": "https://a.example", "X-Forwarded-For": f"2001:db8:{visitor:x}::"}
    client.post("/captcha/challenges", {"sitekey": sitekey}, headers=headers)


def serving(client: Client, sitekey: str, visitors: range) -> str:
    """How fast these visitors get a puzzle each, four at a time."""
    with ThreadPoolExecutor(4) as pool:
        cpu_before = cpu_seconds()
        took = seconds(lambda: list(pool.map(lambda visitor: visit(client, sitekey, visitor), visitors)))
    cpu_each = (cpu_seconds() - cpu_before) * 1000 / len(visitors)
    return f"{len(visitors) / took:.0f} a second, at {cpu_each:.1f} ms of CPU each"


def rows(_: Path) -> list[Row]:
    cv2.setNumThreads(0)
    peer = ImageCaptcha(media.WIDTH, media.HEIGHT)
    theirs, *ours = cpu_milliseconds(lambda: peer.generate("AC3K"), *map(generating, SOLVERS), rounds=3, times=64)
    costs = dict(zip(SOLVERS, ours, strict=True))
    figure("CPU ms to generate a captcha", ", ".join(f"{type} {cost:.1f}" for type, cost in costs.items()))

    with fresh_stack("captcha") as stack:
        client = stack.client
        client.call("PATCH", "/v1/settings", {"clients": {"trusted_proxies": ["127.0.0.1"]}})
        fill(client, 0)
        sitekey = client.post("/v1/captcha/sites", SITE | {"types": ["click_text"]})["sitekey"]
        cold = import_seconds("backroom.captcha.handlers.captcha_producer") + seconds(lambda: visit(client, sitekey, 0))

        fill(client, STOCK)
        small, large = (seconds(lambda times=times: fill(client, times * STOCK)) for times in (2, 12))
        figure("captchas added to the stock", f"{10 * STOCK / large:.0f} a second")

        serving(client, sitekey, range(VISITORS, VISITORS + 200))  # starts the function's instances
        figure("captchas served from stock to new visitors", serving(client, sitekey, range(VISITORS)))
        figure("captchas served from stock to returning visitors", serving(client, sitekey, range(VISITORS)))

        fill(client, media.GROUPS)
        client.post("/v1/captcha/sites", SITE | {"types": list(SOLVERS), "languages": ["en", "zh", "ja", "ko", "ar"]})
        fill(client, media.GROUPS)
        held = peak_megabytes(stack)
    work = "a `click_text` challenge in three sizes"
    return [Row(work, "PyPI's captcha, in one", costs["click_text"], theirs, held, cold, large / small)]
