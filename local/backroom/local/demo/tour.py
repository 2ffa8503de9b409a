"""The demo's steps: one piece of real work for each pipeline, from examples/."""

import itertools
import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pypdfium2

from backroom.backbone.models import JsonObject
from backroom.captcha.rules.solutions import is_proof
from backroom.local import project
from backroom.local.client import Client
from backroom.local.commands import convert
from backroom.local.commands.options import read_json
from backroom.local.commands.prices import api as prices
from backroom.local.commands.prices import carts
from backroom.local.composing import templates
from backroom.local.terminal import Failed

EXAMPLES = project.ROOT / "examples"


@dataclass(frozen=True)
class StepResult:
    summary: str
    lines: list[str]  # printed below the summary
    files: list[Path]
    page_values: Mapping[str, object]  # what report.html shows


def composition(client: Client, out: Path) -> StepResult:
    order, artwork = read_json(EXAMPLES / "card/order.json"), out / "artwork.png"
    photos = {key: str(EXAMPLES / "card" / file) for key, file in order["photos"].items()}
    with templates.saved(client, EXAMPLES / "card/template.json", {}) as template:
        (image,) = template.draw([templates.Values(order["texts"], photos)], artwork)
    summary = (
        f"a template, {len(photos)} photos and a customer's words became a {image['width']} × {image['height']} card"
    )
    return StepResult(summary, [], [artwork], {"image": image, "texts": order["texts"]})


def conversion(client: Client, out: Path) -> StepResult:
    source, pdf = EXAMPLES / "quotation.docx", out / "quotation.pdf"
    pages = convert.convert_one(client, source, pdf)["pages"]
    with pypdfium2.PdfDocument(pdf) as document:
        document[0].render(scale=1.5).to_pil().save(out / "quotation-page-1.png")
    return StepResult(f"a Word file became a PDF of {pages} page{'s' * (pages > 1)}", [], [pdf], {})


def captcha(client: Client, out: Path) -> StepResult:
    site = client.post(
        "/v1/captcha/sites", {"name": "demo", "hostnames": ["shop.example"], "types": ["click_text", "work"]}
    )

    def challenge(**options: str) -> Any:
        return client.post(
            "/captcha/challenges", {"sitekey": site["sitekey"], **options}, headers={"Origin": "https://shop.example"}
        )

    def answer(challenge_id: str, given: object) -> Any:
        return client.post(f"/captcha/challenges/{challenge_id}/answer", {"answer": given})

    ready = _wait_for_stock(client)
    picture, work = challenge(), challenge(alternative="work")
    client.download(picture["media"][0], out / "captcha.jpg")
    guess = answer(picture["id"], [{"x": 0.5, "y": 0.5}] * 3)
    proof = next(text for text in map(str, itertools.count()) if is_proof(work["salt"], work["bits"], text))
    form = {"secret": site["secret"], "response": answer(work["id"], proof)["token"]}
    first, again = (client.post("/captcha/siteverify", data=form) for _ in range(2))
    client.call("DELETE", f"/v1/captcha/sites/{site['sitekey']}")
    if guess["success"] or again["success"] or not first["success"]:
        raise Failed(f"the captcha misjudged: {guess}, {first}, {again}")
    lines = [
        "a blind guess at the picture: refused",
        f"a proof of work: accepted, and its token verified for {first['hostname']}",
        f"the same token again: {again['error-codes'][0]}",
    ]
    summary = f"a challenge was served from a stock of {ready}, drawn ahead of time"
    return StepResult(summary, lines, [out / "captcha.jpg"], {"prompt": picture["prompt"]})


def _wait_for_stock(client: Client) -> int:
    """Wait up to 20 s for a full stock. Returns how many challenges are ready."""
    deadline = time.monotonic() + 20
    while True:
        levels = client.get("/v1/captcha/stock")["items"]
        if all(level["ready"] >= level["target"] for level in levels) or time.monotonic() > deadline:
            return sum(level["ready"] for level in levels)
        time.sleep(0.3)


def pricing(client: Client, out: Path) -> StepResult:
    with temporary_records(client, "prices.json") as change:
        sku = change["skus"][0]
        intervals = prices.intervals(client, sku["id"])
    with temporary_records(client, "black-friday.json") as sale:
        basket = [{"sku": each["id"], "quantity": n} for each, n in zip(sale["skus"], (1, 2, 1, 1), strict=True)]
        codes = [each["code"] for each in sale["coupons"] if "code" in each]
        cart = client.post("/v1/pricing/carts", {"lines": basket, "codes": codes, "at": "2027-11-27T12:00:00Z"})
    lines = [
        f"{'from ' + each['starts_at'][:10] if each['starts_at'] else 'at first':<17}{each['formula']}"
        for each in intervals
    ]
    receipt = [f"{quantity:>1} {item:<15}{amount}  {why}" for item, quantity, amount, why in carts.rows(cart)]
    receipt = [f"a Black Friday cart with the code {codes[0]}, in {cart['currency']}:", *receipt, *carts.notes(cart)]
    heading = f"{sku['title']} ({sku['id']}), in {sku['currency']}"
    (out / "price.txt").write_text("\n".join([heading, *lines, "", *receipt, ""]), "utf-8")
    replies = {"intervals": intervals, "cart": cart}
    (out / "price.json").write_text(json.dumps(replies, indent=2, ensure_ascii=False), "utf-8")
    summary = (
        f"{len(change['coupons'])} coupons and a sale became a timeline of {len(intervals)} prices, each explained"
    )
    return StepResult(summary, [*lines, *receipt], [out / "price.txt", out / "price.json"], {"sku": sku, **replies})


@contextmanager
def temporary_records(client: Client, example: str) -> Iterator[JsonObject]:
    """Apply an example's records, and delete them afterwards."""
    change = read_json(EXAMPLES / example)
    lists = {name: records for name, records in change.items() if isinstance(records, list)}
    if any(client.get(f"/v1/pricing/{name}", limit=1)["items"] for name in lists):
        lists = _with_unique_ids(lists)
    prices.apply(client, change | lists)
    try:
        yield lists
    finally:
        prices.apply(client, {name: [each | {"deleted": True} for each in records] for name, records in lists.items()})


def _with_unique_ids(lists: JsonObject) -> JsonObject:
    """Prefix every id and name, so that the demo cannot change, reprice or delete a record of the user's."""
    prefix, names = f"demo{secrets.token_hex(3)}-", ("id", "sku", "coupon", "shop", "target", "category", "code")

    def renamed(record: JsonObject) -> JsonObject:
        record = record | {field: prefix + record[field] for field in names if field in record}
        return record | (
            {"categories": [prefix + name for name in record["categories"]]} if "categories" in record else {}
        )

    return {name: [*map(renamed, records)] for name, records in lists.items()}


STEPS: dict[str, Callable[[Client, Path], StepResult]] = {
    step.__name__: step for step in (composition, conversion, captcha, pricing)
}
PROGRESS_LABELS = {
    "composition": "drawing a card",
    "conversion": "starting LibreOffice and converting a quotation",
    "captcha": "filling the stock, and trying challenges",
    "pricing": "working out a timeline and a cart",
}
