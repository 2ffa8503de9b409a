"""Carts of 20 lines under 30 offers: time over HTTP, exactness and savings, beside django-oscar."""

import statistics
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random

import oscar_peer
from backroom.local.commands.prices.api import apply
from backroom.local.stack.stack import Stack
from backroom.pricing.rules.carts import search, totals
from backroom.pricing.rules.carts.totals import Priced, Question
from backroom.pricing.rules.inputs.marketplaces import built_in
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.usage import Shopper
from measuring import Row, cpu_milliseconds, figure, fresh_stack, seconds
from workloads import Lists

CARTS, LINES, OFFERS, PEER_CARTS, LONG_SEARCH_CARTS = 60, 20, 30, 2, 20
# For each kind of shop, the layer and the scope of each offer. Every offer reaches at least one line of the cart.
SHOPS = {
    "offers on single SKUs": [("instant", "sku")] * 15 + [("shop_promotion", "sku")] * 14 + [("shop_coupon", "shop")],
    "few overlaps": [("instant", "sku")] * 14
    + [("shop_promotion", "sku")] * 8
    + [("shop_promotion", "category")] * 3
    + [("shop_coupon", "category")] * 3
    + [("platform_coupon", "shop"), ("member", "shop")],
    "many overlaps": [
        (layer, scope)
        for layer in ("shop_promotion", "shop_coupon", "platform_coupon", "member", "gift")
        for scope in ("sku", "category", "category", "category", "shop", "shop")
    ],
}


def workload(kind: str, seed: int) -> tuple[Lists, dict[str, int]]:
    """A shop's records, and a cart's quantities."""
    random, shop = Random(seed), f"{kind}-{seed}"
    skus = [
        {"id": f"{shop}-{n}", "price": f"{random.randint(3, 80)}.99", "currency": "EUR", "shop": shop}
        | {"categories": [f"{shop}-category{n % 6}"]}
        for n in range(LINES)
    ]
    quantities = {sku["id"]: random.choice([1, 1, 1, 2, 3]) for sku in skus}
    lists: Lists = {"skus": skus, "coupons": [], "relations": []}
    for n, (layer, scope) in enumerate(SHOPS[kind]):
        chosen = random.choice(skus)
        target = {"sku": chosen["id"], "category": chosen["categories"][0], "shop": shop}[scope]
        reached = [sku for sku in skus if target in (sku["id"], *sku["categories"], shop)]
        spend = sum(float(sku["price"]) * quantities[sku["id"]] for sku in reached)
        threshold = round(spend * random.uniform(0.3, 1))
        values = [
            {"percent": str(random.choice([5, 10, 15, 20]))},
            {"amount": str(max(1, threshold // 10)), "min_spend": str(threshold)},
            {"percent": str(random.choice([10, 20])), "min_spend": str(threshold)},
            {"percent": "100", "buy": 2, "get": 1},
        ]
        value = random.choice(values if (layer, scope) == ("shop_promotion", "category") else values[:3])
        lists["coupons"].append({"id": f"{shop}-c{n}", "layer": layer, "currency": "EUR", **value})
        lists["relations"].append({"coupon": f"{shop}-c{n}", "scope": scope, "target": target})
    return lists, quantities


def priced(lists: Lists, quantities: dict[str, int], steps: int = search.STEPS) -> Priced:
    return totals.price(Offers(defaultdict(list, lists), built_in()), Question(quantities, 1, Shopper()), steps)


def quality(kind: str) -> None:
    carts = [workload(kind, seed) for seed in range(CARTS)]
    started = time.process_time()
    found = [priced(*cart) for cart in carts]
    spent = (time.process_time() - started) / CARTS
    saved = [1 - ours.total / priced(*cart, 0).total for ours, cart in zip(found, carts, strict=True)]
    exact = sum(each.exact for each in found) / CARTS
    figure(f"a cart, {kind}: its search", f"{1000 * spent:.1f} ms of CPU; {exact:.0%} exact")
    figure(
        f"a cart, {kind}: cheaper than a greedy order",
        f"in {sum(map(bool, saved)) / CARTS:.0%} of carts; by {statistics.mean(saved):.2%} on average, "
        f"and {max(saved):.1%} at most",
    )
    if exact < 1:
        missed = [found[n].total / priced(*carts[n], 50 * search.STEPS).total - 1 for n in range(LONG_SEARCH_CARTS)]
        figure(
            f"a cart, {kind}: a search 50 times as long finds a lower price",
            f"in {sum(each > 0 for each in missed) / len(missed):.0%} of carts; "
            f"by {statistics.mean(missed):.2%} on average",
        )


def over_http(stack: Stack, kind: str) -> Row:
    carts = [workload(kind, seed) for seed in range(CARTS)]
    apply(stack.client, {name: [each for lists, _ in carts for each in lists[name]] for name in carts[0][0]})
    asks = [
        partial(stack.client.post, "/v1/pricing/carts", {"lines": [{"sku": s, "quantity": q} for s, q in cart.items()]})
        for _, cart in carts
    ]
    (ours,) = cpu_milliseconds(lambda: [ask() for ask in asks], rounds=1)
    waits = [1000 * seconds(ask) for ask in asks]
    figure(
        f"a cart, {kind}: over HTTP",
        f"{statistics.median(waits):.1f} ms at the median, and {max(waits):.0f} ms at worst",
    )
    theirs = 1000 * statistics.mean(oscar_peer.cart_cpu_seconds(*cart) for cart in carts[:PEER_CARTS])
    return Row(f"a cart of {LINES} lines under {OFFERS} offers, {kind}", "django-oscar", ours / CARTS, theirs)


def rows(_: Path) -> list[Row]:
    found = []
    with fresh_stack("pricing") as stack:
        for kind in SHOPS:
            quality(kind)
            found.append(over_http(stack, kind))
    return found
