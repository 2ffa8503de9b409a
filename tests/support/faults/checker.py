"""The promise, held against a run's history and the drained stack. A finding starts with its kind."""

import io
from collections import Counter

from PIL import Image

from support import documents
from support.faults.clients import files_of, money

# What a job may end with when the faults used up its tries. It has then still ended once.
_EXCUSES = {"worker_crashed", "engine_crashed", "engine_unavailable", "worker_unavailable", "timeout", "stalled"}


def check(history, shop, sql):
    announced = Counter((event["type"], event["data"].get("id")) for event in history.events.values())
    return [
        *(f"wrong reply: {reply}" for reply in history.wrong),
        *(finding for path in history.work for finding in _work(history, shop, announced, path)),
        *_counts(history, sql),
        *_changes(history, shop, announced),
        *_prices(history, shop),
        *_captchas(history),
    ]


def _work(history, shop, announced, path):
    work, expected = shop.read(path), history.work[path]
    if work["status"] not in ("completed", "failed"):
        yield f"stuck: {path} is {work['status']}"
        return
    if len(history.ends[path]) > 1:
        yield f"committed twice: {path} ended as {history.ends[path]}"
    job = work["items"][0] if "items" in work else work
    yield from _told_once(announced, "composition" if "items" in work else "conversion", job)
    if "items" in work:
        yield from _told_once(announced, "submission", work)
    if work["status"] == "failed":
        if expected is not None and job["error"]["code"] not in _EXCUSES:
            yield f"wrong result: {path} failed with {job['error']}"
        return
    contents = [shop.once("GET", file["url"], keyed=False).content for file in files_of(work)]
    try:
        if "items" in work:
            shown = [Image.open(io.BytesIO(each)).convert("RGB").getpixel((50, 50)) for each in contents]
        else:
            shown = " ".join(page for each in contents for page in documents.pages_of(each))
    except Exception as error:
        shown = error
    if shown != expected:
        yield f"wrong result: {path} shows {shown!r}, not {expected!r}"


def _told_once(announced, kind, work):
    if not announced[f"{kind}.{work['status']}", work["id"]]:
        yield f"event lost: {kind}.{work['status']} of {work['id']}"
    if announced[f"{kind}.completed", work["id"]] + announced[f"{kind}.failed", work["id"]] > 1:
        yield f"committed twice: the end of {work['id']} was announced more than once"


def _counts(history, sql):
    for table, accepted in [("jobs", history.work), ("pricing_changes", history.changes)]:
        ((stored,),) = sql(f"SELECT count(*) FROM {table}")
        if stored != len(accepted):
            yield f"lost or doubled: {len(accepted)} were accepted, and {table} has {stored}"


def _changes(history, shop, announced):
    for change in (shop.call("GET", f"/v1/pricing/changes/{each}") for each in history.changes):
        if change["status"] != "completed":
            yield f"stuck: {change['id']} is {change['status']} {change['error'] or ''}"
        else:
            yield from _told_once(announced, "pricing_change", change)


def _prices(history, shop):
    entries = [entry for event in history.events.values() for entry in event["data"].get("prices", [])]
    heard = {each["sku"]: each["tracks"]["normal"]["current"] for each in sorted(entries, key=lambda e: e["version"])}
    skus = list(history.totals)
    for some in (skus[start : start + 100] for start in range(0, len(skus), 100)):
        read = {each["sku"]: each["total"] for each in shop.call("GET", "/v1/prices", params={"sku": some})["prices"]}
        for sku in some:
            if read.get(sku) != (due := money(history.totals[sku])):
                yield f"wrong price: {sku} costs {read.get(sku)}, not {due}"
            elif heard.get(sku) != due:
                yield f"event lost: {sku} was last announced at {heard.get(sku)}, not {due}"
        for drift in shop.call("POST", "/v1/pricing/verify", json={"skus": some})["drifted"]:
            yield f"wrong price: {drift['sku']} differs from a fresh calculation"


def _captchas(history):
    for what in ("served", "passed", "redeemed"):
        counts = getattr(history, what)
        yield from (f"captcha {what} twice: {name}" for name, count in counts.items() if count > 1)
        if not counts.total():
            yield f"nothing to check: no captcha was {what}"
