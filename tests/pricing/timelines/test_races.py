"""The stages are stepped by hand here, with the stack's own calculators paused, to put each race in its bad order."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from backroom.backbone.events import outbox
from backroom.backbone.stores import cache
from backroom.backbone.stores import database as db
from backroom.local.commands.prices.api import apply
from backroom.pricing.changes import applying, lifecycle
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.prices import timeline_cache, timelines
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.timelines import calculation
from backroom.pricing.timelines.calculation import Trigger
from support.api import at_once, eventually, tick, unique
from support.pricing import CHANGES, coupon_for, ended, total

SETTINGS = PricingSettings(currency="CNY")


@pytest.fixture
def paused(api, inside, sku):
    api.set(pricing={"paused": True})
    eventually(lambda: not batches.workers())


@pytest.fixture
def events(api, mock):
    """The entries that `price.changed` has had for a SKU since it was made, oldest first."""
    api.set(outbound={"allow": [mock.address]})
    webhook = api.post("/v1/webhooks", {"url": mock.url, "events": ["price.changed"]})

    def of(sku, at_least):
        def entries():
            told = [json.loads(request.body)["data"] for request in mock.received]
            found = [each | data["metadata"] for data in told for each in data["prices"] if each["sku"] == sku["id"]]
            found = [entry for entry in found if entry["version"] > 1]
            return len(found) >= at_least and sorted(found, key=lambda entry: entry["version"])

        return eventually(entries)

    yield of
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")


def applied(api, change):
    accepted = api.post(CHANGES, change)
    eventually(lambda: applying.apply_next(SETTINGS))
    return accepted


def reprice(api, sku, price):
    return applied(api, {"skus": [{"id": sku["id"], "price": price}]})


def finish():
    while applying.apply_next(SETTINGS) or calculation.calculate_next(SETTINGS):
        pass
    lifecycle.complete_calculated()
    outbox.relay()


@contextmanager
def dying_at(module, name):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(module, name, lambda *_, **__: 1 / 0)
        yield


@pytest.mark.parametrize("newer", ["5", "100"], ids=["another price", "the stored price again"])
def test_an_older_result_cannot_land_last_even_when_the_newer_changed_nothing(api, sku, paused, newer):
    triggers = {sku["id"]: Trigger(changes.get(reprice(api, sku, "77")["id"]), 2**60)}
    late = calculation.calculate(triggers)
    reprice(api, sku, newer)
    finish()
    assert calculation.store_results(late, triggers) == [sku["id"]]
    assert total(api, sku) == f"{newer}.00"


def test_a_change_that_commits_during_a_calculation_is_not_settled_by_it(api, sku, paused, monkeypatch):
    reprice(api, sku, "1")
    second = []

    def overtaken(triggers, calculate=calculation.calculate):
        results = calculate(triggers)
        second.append(second or reprice(api, sku, "2"))
        return results

    monkeypatch.setattr(calculation, "calculate", overtaken)
    calculation.calculate_next(SETTINGS)
    lifecycle.complete_calculated()
    assert (total(api, sku), changes.get(second[0]["id"]).status) == ("1.00", "processing")
    finish()
    assert (total(api, sku), changes.get(second[0]["id"]).status) == ("2.00", "completed")


@pytest.mark.parametrize("flushed", [False, True])
def test_a_slow_reader_cannot_put_an_old_price_back_in_the_cache(api, inside, sku, monkeypatch, flushed):
    def overtaken(skus, read=timelines.stored):
        old = read(skus)
        apply(api, {"skus": [{"id": sku["id"], "price": "5"}]})
        if flushed:
            total(api, sku)
            cache.run([("UNLINK", timeline_cache.cache_key(sku["id"]))])
        return old

    monkeypatch.setattr(timelines, "stored", overtaken)
    timeline_cache.read([sku["id"]])
    assert total(api, sku) == "5.00"


def test_a_stop_after_the_commit_loses_neither_the_event_nor_the_eviction(api, sku, paused, events):
    assert total(api, sku) == "100.00"
    reprice(api, sku, "5")
    with dying_at(timeline_cache, "evict"):
        calculation.calculate_next(SETTINGS)
    finish()
    assert total(api, sku) == "5.00"
    assert [entry["tracks"]["normal"]["current"] for entry in events(sku, 1)] == ["5.00"]


def test_an_event_that_commits_late_is_still_relayed(inside, events):
    early, late = {"id": unique()}, {"id": unique()}
    with db.transaction():
        outbox.add("price.changed", "late", {"prices": [{"sku": late["id"], "version": 2}], "metadata": {}})
        with db.separate_connection():
            outbox.add("price.changed", "early", {"prices": [{"sku": early["id"], "version": 2}], "metadata": {}})
            outbox.relay()
    outbox.relay()
    assert (len(events(early, 1)), len(events(late, 1))) == (1, 1)


def test_a_discount_stays_readable_while_its_sku_is_calculated_again(api, inside, sku):
    apply(api, coupon_for(sku, "shop"))
    crowd = [{"id": f"{sku['id']}-{n}", "price": "1", "shop": sku["shop"]} for n in range(1500)]
    with ThreadPoolExecutor() as pool:
        running, seen = pool.submit(apply, api, {"skus": [*crowd, sku], "force": True}), set()
        while not running.done():
            seen.add(total(api, sku))
    assert (seen, running.result()["skus"]) == ({"90.00"}, 1501)


def test_changes_that_race_end_with_the_last_accepted_price(api, inside, sku):
    api.set(pricing={"batch_size": 3})
    others, prices = [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(10)], iter(range(1, 13))

    def change():
        return apply(api, {"skus": [*others, {"id": sku["id"], "price": next(prices)}], "force": True})

    at_once(12, change)
    assert total(api, sku) == api.get(f"/v1/pricing/skus/{sku['id']}")["price"]
    assert api.post("/v1/pricing/verify", {"skus": [sku["id"]]}) == {"checked": 1, "drifted": [], "pending": []}


def test_a_small_change_goes_before_a_large_one_and_still_has_the_last_word(api, sku, paused):
    crowd = [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(batches.SMALL)]
    large = api.post(CHANGES, {"skus": [*crowd, {"id": sku["id"], "price": "50", "title": "large"}]})
    small = reprice(api, sku, "7")
    calculation.calculate_next(SETTINGS)
    lifecycle.complete_calculated()
    assert ([changes.get(each["id"]).status for each in (large, small)], total(api, sku)) == (
        ["pending", "completed"],
        "7.00",
    )

    dependent = api.post(CHANGES, {"skus": [{"id": crowd[0]["id"], "title": "needs the large one's price"}]})
    finish()
    assert (total(api, sku), api.get(f"/v1/pricing/skus/{sku['id']}")["title"]) == ("7.00", "large")
    assert changes.get(dependent["id"]).status == "completed"
    assert db.value("SELECT count(*) FROM pricing_overtakers") == 0


def test_a_small_changes_batch_goes_first_and_large_ones_keep_to_the_concurrency(api, sku, paused):
    applied(api, {"skus": [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(2000)]})
    one = PricingSettings(concurrency=1)
    with batches.leased(one, small_only=False) as first:
        small = [reprice(api, sku, price)["id"] for price in ("7", "8")]
        with batches.leased(one, small_only=False) as merged, batches.leased(one, small_only=False) as third:
            assert ([len(batch.skus) for batch in first], {batch.change_id for batch in merged}, third) == (
                [500, 500],
                set(small),
                [],
            )
    finish()


def test_batches_that_crashed_a_worker_together_are_tried_again_one_at_a_time(api, sku, paused):
    change = applied(api, {"skus": [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(batches.SMALL + 1)]})
    with dying_at(calculation, "calculate"):
        calculation.calculate_next(SETTINGS)
    with batches.leased(SETTINGS, small_only=False) as again:
        assert [(len(batch.skus), batch.tries) for batch in again] == [(500, 2)]
    finish()
    assert changes.get(change["id"]).status == "completed"


@pytest.mark.parametrize(
    ("stage", "dies_at"),
    [(applying.apply_next, (batches, "enqueue")), (calculation.calculate_next, (timelines, "write"))],
)
def test_a_change_that_crashes_its_worker_three_times_fails_alone(api, sku, paused, stage, dies_at):
    poison = api.post(CHANGES, {"skus": [{"id": (name := unique()), "price": "1"}]})
    if stage is calculation.calculate_next:
        applying.apply_next(SETTINGS)
    for _ in range(lifecycle.MAX_TRIES):
        with dying_at(*dies_at):
            stage(SETTINGS)
    innocent = api.post(CHANGES, {"skus": [{"id": sku["id"], "price": "2"}]})
    finish()
    assert (ended(api, poison)["error"]["code"], ended(api, innocent)["status"]) == ("worker_crashed", "completed")
    api.post(CHANGES, {"skus": [{"id": name, "deleted": True}]})
    finish()


def test_the_tick_picks_up_a_change_whose_message_was_lost(api, stack, inside, sku):
    with db.transaction():
        changes.add(change_id := unique("chg_"), "records", "applying")
        changes.add_part(change_id, {"skus": [{"id": sku["id"], "price": "3"}]})
    tick(stack, "PricingTick")
    assert (ended(api, {"id": change_id})["status"], total(api, sku)) == ("completed", "3.00")


def test_while_redis_hangs_prices_are_read_and_a_change_waits_to_evict(api, stack, inside, sku):
    assert total(api, sku) == "100.00"
    stack.redis.process.send_signal(signal.SIGSTOP)
    try:
        accepted = api.post(CHANGES, {"skus": [{"id": sku["id"], "price": "4"}]})
        eventually(lambda: batches.any_awaits_eviction())
        assert (total(api, sku), changes.get(accepted["id"]).status) == ("4.00", "processing")
    finally:
        stack.redis.process.send_signal(signal.SIGCONT)
    assert ended(api, accepted)["status"] == "completed"
    assert timeline_cache.read([sku["id"]])[sku["id"]][0].sku.price == 400


def test_a_price_is_announced_only_when_it_changed_or_is_forced(api, sku, events):
    steps = {
        "the same": {"skus": [sku]},
        "a title": {"skus": [sku | {"title": "new"}]},
        "forced": {"skus": [sku], "force": True},
        "cheaper": coupon_for(sku, track="member"),
        "a coupon that loses": coupon_for(sku, track="member", amount="1"),
        "a coupon that is over": coupon_for(sku, ends_at="2020-01-01"),
        "deleted": {"skus": [sku | {"deleted": True}]},
    }
    for name, change in steps.items():
        apply(api, change | {"metadata": {"name": name}})
    forced, cheaper, deleted = events(sku, 3)
    assert [forced["name"], cheaper["name"], deleted["deleted"]] == ["forced", "cheaper", True]
    assert {track: each["current"] for track, each in cheaper["tracks"].items()} == {
        "normal": "100.00",
        "member": "90.00",
        "first_order": "100.00",
        "new_user": "100.00",
    }


def test_a_boundary_is_announced_though_nothing_was_written(api, sku, events):
    soon = (datetime.now(UTC) + timedelta(seconds=4)).isoformat().replace("+00:00", "Z")
    apply(api, coupon_for(sku, starts_at=soon))
    before, after = (entry["tracks"]["normal"] for entry in events(sku, 2))
    assert before == {"current": "100.00", "next": "90.00", "next_at": soon}
    assert after == {"current": "90.00", "next": None, "next_at": None}


def test_a_large_change_is_judged_by_the_records_at_its_own_turn(api, sku, paused):
    change = coupon_for(sku, amount="5")
    coupon = {"id": change["coupons"][0]["id"]}
    applied(api, change)
    crowd = [{"id": f"{sku['id']}-{n}", "price": "1"} for n in range(batches.SMALL)]
    large = api.post(CHANGES, {"skus": crowd, "coupons": [coupon | {"amount": "7", "min_spend": "1"}]})
    applied(api, {"coupons": [coupon | {"amount": None, "percent": "10"}]})
    finish()
    assert (changes.get(large["id"]).status, total(api, sku)) == ("completed", "90.00")
    assert api.get(f"/v1/pricing/coupons/{coupon['id']}")["min_spend"] == "1.00"


def test_a_regions_freight_is_announced(api, sku, events):
    apply(api, {"freights": [{"shop": sku["shop"], "region": "west", "amount": "20"}]})
    assert len(events(sku, 1)) == 1
