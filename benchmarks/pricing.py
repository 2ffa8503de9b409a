"""Pricing through the real stack: from the first change sent to the last price readable, with its events relayed."""

import csv
import gzip
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random

import psutil

import workloads
from backroom.backbone import limits, processes
from backroom.local.client import Client
from backroom.local.commands.prices import apply
from backroom.local.stack.stack import Stack
from backroom.pricing.rules import timeline
from backroom.pricing.rules.marketplaces import built_in
from backroom.pricing.rules.offers import Offers
from workloads import Lists

CHANGES = "/v1/pricing/changes"


@contextmanager
def fresh_stack() -> Iterator[Stack]:
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), pipelines=["pricing"]) as stack:
        apply(stack.client, {"skus": [{"id": "warm-up", "price": "1"}]})
        yield stack
        # Linux keeps each process's peak.
        status = [
            Path(f"/proc/{each.pid}/status").read_text()
            for each in processes.descendants(stack.forks.process.pid)
            if each.status() != psutil.STATUS_ZOMBIE
        ]
        report(
            "the largest function's peak memory",
            f"{max(int(s.split('VmHWM:')[1].split()[0]) for s in status) / 1024:.0f} MB",
        )


def report(what: str, figure: str) -> None:
    print(f"  {what:<52}{figure}", flush=True)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def send(client: Client, lists: Lists) -> None:
    size = limits.CHANGE_RECORDS
    parts = [
        {name: records[start : start + size]}
        for name, records in lists.items()
        for start in range(0, len(records), size)
    ]
    for accepted in [client.post(CHANGES, part) for part in parts]:
        client.finish(CHANGES, accepted)


def load_and_reprice(client: Client, lists: Lists, repricing: Lists) -> float:
    skus, records = len(lists["skus"]), sum(map(len, lists.values()))
    loading = seconds(lambda: send(client, lists))
    report(f"first load of {records:,} records", f"{skus / loading:,.0f} SKU/s ({loading:.1f} s)")
    started = time.perf_counter()
    repriced = apply(client, repricing)["skus"]
    took = time.perf_counter() - started
    report(f"one change that reprices {repriced:,} SKUs", f"{repriced / took:,.0f} SKU/s ({took:.1f} s)")
    return skus / loading


def reads(client: Client, skus: list[str]) -> None:
    for count in (1, 100):
        random = Random(count)
        asked = [random.sample(skus, count) for _ in range(50)]
        missed, hit = (
            [seconds(lambda each=each: client.get("/v1/prices", sku=each)) for each in asked] for _ in range(2)
        )
        report(
            f"reading {count} over HTTP, median",
            f"{statistics.median(hit) * 1000:.1f} ms cached, {statistics.median(missed) * 1000:.1f} ms not",
        )


def peer(lists: Lists, sample: int, ours: float) -> None:
    import oscar_peer

    theirs = oscar_peer.skus_a_cpu_second(lists, sample)
    # The stack has two cores, so the peer is credited with two.
    report(
        "django-oscar on the same baskets",
        f"{theirs:.1f} SKU a CPU second; our first load is {ours / (2 * theirs):,.0f} times that on two cores",
    )


def shops(skus: int = 60_000) -> None:
    for size in (skus // 10, skus):
        print(f"{size:,} SKUs in shops of 30")
        lists = workloads.shops(size)
        cheaper = [{"id": coupon["id"], "amount": "2"} for coupon in lists["coupons"] if coupon["id"].endswith("-c1")]
        with fresh_stack() as stack:
            rate = load_and_reprice(stack.client, lists, {"coupons": cheaper})
            if size == skus:
                reads(stack.client, [sku["id"] for sku in lists["skus"]])
    peer(lists, 10, rate)


def complete_journey() -> None:
    print("Complete Journey, with made-up coupon values")
    lists = workloads.complete_journey()
    with fresh_stack() as stack:
        rate = load_and_reprice(
            stack.client, lists, {"coupons": [{"id": each["id"], "amount": "0.35"} for each in lists["coupons"]]}
        )
    peer(lists, 300, rate)


def fifty_coupons() -> None:
    print("One interval with 50 candidate coupons, in this process")
    for market, policy in built_in().items():
        times = []
        for seed in range(100):
            offers = Offers(workloads.crowded(market, [layer.name for layer in policy.layers], seed), built_in())
            times.append(1000 * seconds(lambda offers=offers: timeline.build(*offers.terms("sku"))))
        report(market, f"{statistics.median(times):.1f} ms median, {max(times):.0f} ms at worst")


def feed(rows: int = 1_000_000) -> None:
    print(f"A gzipped feed of {rows:,} SKUs")
    with fresh_stack() as stack:
        client, path = stack.client, stack.folder.path / "feed.csv.gz"
        with gzip.open(path, "wt", encoding="gbk", newline="") as file:
            lines = ([f"{n:07}", f"{n % 900 + 10},{n % 100:02}", "one", f"杯子 {n}", "ignored"] for n in range(rows))
            csv.writer(file, delimiter=";").writerows([["Art.-Nr.", "Preis", "Shop", "Title", "Lager"], *lines])
        request = {"source": client.upload(path), "columns": {"Art.-Nr.": "id", "Preis": "price"}, "replace": True}
        everywhere = {
            "coupons": [{"id": "all", "layer": "shop_coupon", "percent": "10"}],
            "relations": [{"coupon": "all", "scope": "shop", "target": "one"}],
        }
        apply(client, {"skus": [{"id": "warm-up", "deleted": True}]})
        for name, change in {
            "the first night": request,
            "the next, unchanged": request,
            "a coupon on all of them": everywhere,
        }.items():
            started, path_of_change, delays = time.perf_counter(), f"{CHANGES}/{client.post(CHANGES, change)['id']}", []
            state = {"ended_at": None}
            while state["ended_at"] is None:
                time.sleep(0.1)  # so that the first comes while the scopes are being expanded
                delays.append(seconds(partial(apply, client, {"skus": [{"id": "other", "price": len(delays)}]})))
                state = client.get(path_of_change, wait=1)
            assert state["status"] == "completed", state
            report(
                name,
                f"{time.perf_counter() - started:.1f} s; a one-SKU change meanwhile took at most {max(delays):.1f} s",
            )
        export = seconds(lambda: client.finish("/v1/jobs", client.post("/v1/pricing/exports", {})))
        report("exporting them", f"{export:.1f} s")


if __name__ == "__main__":
    for benchmark in (shops, complete_journey, fifty_coupons, feed):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            benchmark()
