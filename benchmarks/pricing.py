"""Pricing through the real stack, from the first change sent to the last price readable, beside django-oscar."""

import os
import statistics
from functools import partial
from pathlib import Path
from random import Random

import oscar_peer
import workloads
from backroom.backbone import limits
from backroom.local.client import Client
from backroom.local.commands.prices.api import apply
from measuring import Row, cpu_milliseconds, figure, fresh_stack, import_seconds, peak_megabytes, seconds
from workloads import Lists

CHANGES = "/v1/pricing/changes"


def send(client: Client, lists: Lists) -> None:
    size = limits.CHANGE_RECORDS
    parts = [
        {name: records[start : start + size]}
        for name, records in lists.items()
        for start in range(0, len(records), size)
    ]
    for accepted in [client.post(CHANGES, part) for part in parts]:
        client.finish(CHANGES, accepted)


def reads(client: Client, skus: list[str]) -> None:
    for count in (1, 100):
        random = Random(count)
        asked = [partial(client.get, "/v1/prices", sku=random.sample(skus, count)) for _ in range(50)]
        missed, hit = (1000 * statistics.median(map(seconds, asked)) for _ in range(2))
        figure(
            f"reading {count} of {len(skus):,} SKUs over HTTP", f"{hit:.1f} ms from Redis, {missed:.1f} ms on a miss"
        )


def reprice(client: Client, coupons: list[str], catalogue: str) -> None:
    """Change the coupons' amounts twice. The rate is that of both changes, and the CPU time that of the second."""
    amounts, counts, durations = iter(["0.35", "0.45"]), [], []

    def change() -> None:
        amount = next(amounts)
        lists = {"coupons": [{"id": coupon, "amount": amount} for coupon in coupons]}
        durations.append(seconds(lambda: counts.append(apply(client, lists)["skus"])))

    (milliseconds,) = cpu_milliseconds(change, rounds=1)
    rate, microseconds = sum(counts) / sum(durations), 1000 * milliseconds / counts[-1]
    figure(f"repricing {counts[-1]:,} SKUs {catalogue}", f"{rate:,.0f} SKU/s, {microseconds:.0f} µs of CPU each")


def load(lists: Lists, catalogue: str | None = None, repriced: str = "") -> tuple[float, float, float]:
    """Seconds for the first load, a worker's memory, and its cold start.

    A named catalogue is also repriced and read. `repriced` is how the ids of the coupons to change end.
    """
    with fresh_stack("pricing") as stack:
        client, skus = stack.client, [sku["id"] for sku in lists["skus"]]
        cold = import_seconds("backroom.pricing.handlers.price_calculator")
        cold += seconds(partial(apply, client, {"skus": [{"id": "first", "price": "1", "currency": "CNY"}]}))
        loading = seconds(partial(send, client, lists))
        if catalogue:
            figure(f"the first load of {len(skus):,} SKUs {catalogue}", f"{len(skus) / loading:,.0f} SKU/s")
            reprice(client, [each["id"] for each in lists["coupons"] if each["id"].endswith(repriced)], catalogue)
            reads(client, skus)
        return loading, peak_megabytes(stack), cold


def row(name: str, lists: Lists, sample: int, loading: float, *more: float) -> Row:
    """The stack is charged with all the cores for all the time."""
    ours = loading * len(os.sched_getaffinity(0)) / len(lists["skus"])
    return Row(name, "django-oscar", 1000 * ours, 1000 / oscar_peer.skus_a_cpu_second(lists, sample), *more)


def rows(_: Path) -> list[Row]:
    shops, groceries = workloads.shops(60_000), workloads.complete_journey()
    few, many = load(workloads.shops(6_000)), load(shops, "in shops", "-c1")
    return [
        row("a SKU's timeline, of 60,000 in shops", shops, 10, *many, many[0] / few[0]),
        row("a SKU's timeline, of Complete Journey", groceries, 300, *load(groceries, "of Complete Journey")),
    ]
