"""Pricing at its limits: a SKU with 50 coupons, a shop with years of them, and a large feed.

`FEED_ROWS=1000000` makes it a long run.
"""

import csv
import gzip
import os
import statistics
import time
from functools import partial
from pathlib import Path

import workloads
from backroom.local.commands.prices.api import apply, intervals
from backroom.pricing.rules import timeline
from backroom.pricing.rules.inputs.marketplaces import built_in
from backroom.pricing.rules.inputs.offers import Offers
from measuring import Row, figure, fresh_stack, peak_megabytes, seconds

CHANGES = "/v1/pricing/changes"
FEED_ROWS = int(os.environ.get("FEED_ROWS", "200000"))


def fifty_coupons() -> None:
    for market, policy in built_in().items():
        times = []
        for seed in range(100):
            offers = Offers(workloads.crowded(market, [layer.name for layer in policy.layers], seed), built_in())
            times.append(1000 * seconds(lambda offers=offers: timeline.build(*offers.terms("sku"))))
        figure(
            f"one interval with 50 coupons on {market}",
            f"{statistics.median(times):.1f} ms median, {max(times):.0f} ms at worst",
        )


def years_of_coupons(count: int, first_day: int) -> None:
    with fresh_stack("pricing") as stack:
        client, names = stack.client, [f"sku{number}" for number in range(500)]

        def send(price: int) -> None:
            skus = [{"id": name, "price": price + n, "currency": "CNY", "shop": "one"} for n, name in enumerate(names)]
            apply(client, {"skus": skus})

        apply(client, workloads.daily_coupons(count, first_day))
        loading, repricing = (seconds(partial(send, price)) for price in (100, 90))
        reading = statistics.median(seconds(partial(client.get, "/v1/prices", sku=names[:100])) for _ in range(9))
        timeline_read = seconds(partial(intervals, client, names[0]))
        figure(
            f"500 SKUs with {count:,} {'ended' if first_day < 0 else 'coming'} coupons",
            f"sent in {loading:.2f} s, repriced in {repricing:.2f} s; reading 100 takes {1000 * reading:.0f} ms, "
            f"and one whole timeline {1000 * timeline_read:.0f} ms",
        )


def feed(rows: int) -> None:
    with fresh_stack("pricing") as stack:
        client, path = stack.client, stack.folder.path / "feed.csv.gz"
        client.call("PATCH", "/v1/settings", {"pricing": {"currency": "CNY"}})
        with gzip.open(path, "wt", encoding="gbk", newline="") as file:
            lines = ([f"{n:07}", f"{n % 900 + 10},{n % 100:02}", "one", f"杯子 {n}", "ignored"] for n in range(rows))
            csv.writer(file, delimiter=";").writerows([["Art.-Nr.", "Preis", "Shop", "Title", "Lager"], *lines])
        options = {"columns": {"Art.-Nr.": "id", "Preis": "price"}, "encoding": "gbk", "replace": True}
        request = {"source": client.upload(path), **options}
        everywhere = {
            "coupons": [{"id": "all", "layer": "shop_coupon", "percent": "10"}],
            "relations": [{"coupon": "all", "scope": "shop", "target": "one"}],
        }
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
            figure(
                f"a gzipped feed of {rows:,} SKUs, {name}",
                f"{time.perf_counter() - started:.1f} s; a one-SKU change meanwhile took at most {max(delays):.1f} s",
            )
        export = seconds(lambda: client.finish("/v1/jobs", client.post("/v1/pricing/exports", {})))
        figure("exporting them", f"{export:.1f} s")
        figure("the largest function's peak memory", f"{peak_megabytes(stack):.0f} MB")


def rows(_: Path) -> list[Row]:
    fifty_coupons()
    for count, first_day in ((10, -400), (1200, -1600), (1200, 0)):
        years_of_coupons(count, first_day)
    feed(FEED_ROWS)
    return []
