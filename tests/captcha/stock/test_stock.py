import io

import numpy as np
import pytest
import soundfile
from PIL import Image

from backroom.backbone.stores import cache, objects
from backroom.backbone.stores import database as db
from backroom.captcha.rules import media
from backroom.captcha.stock import inventory
from backroom.captcha.store import media_sets, stock_items
from backroom.captcha.store.stock_items import Pool
from support import documents
from support.api import at_once, eventually, tick
from support.captcha import ORIGIN, answer, challenge, right_answer

POOL = Pool("click_text", "en")


def settled(count):
    eventually(
        lambda: (
            len(stock_items.ready_ids(POOL)) == sum(stock_items.fresh_by_group(POOL).values()) == count
            and not stock_items.busy_producers()
        )
    )
    return set(stock_items.ready_ids(POOL))


def faults(problem):
    return [(each["path"], each["code"]) for each in problem["errors"]]


def due(*tasks):
    db.run("UPDATE captcha_chores SET ran_at = now() - interval '40 days' WHERE name = ANY(:names)", names=list(tasks))


def test_many_ticks_fill_s3_postgres_and_redis_to_the_target_and_no_further(api, stack, site):
    before = db.value("SELECT now()")
    api.set(captcha={"stock": 100})
    at_once(4, lambda: tick(stack, "CaptchaTick"))
    items = settled(100)
    assert (
        db.value(
            "SELECT count(*) FROM captcha_stock WHERE made_at > :t AND type = 'click_text' AND lang = 'en'", t=before
        )
        <= 100
    )
    own = [
        level
        for level in api.get("/v1/captcha/stock")["items"]
        if (level["type"], level["lang"]) == ("click_text", "en")
    ]
    assert [level["ready"] for level in own] == [level["target"] for level in own] == inventory.targets(100)
    assert {media.object_key(item, f"{width}.jpg") for item in items for width in media.WIDTHS} <= set(
        objects.keys("captcha/")
    )
    eventually(lambda: items <= set(cache.run([("SMEMBERS", POOL.cache_key)])[0]))
    api.set(captcha={"stock": 20})
    assert settled(20) < items


def test_low_water_brings_a_refill_without_a_tick(api, site):
    before = settled(16)
    for _ in range(9):
        challenge(api, site)
    eventually(lambda: set(stock_items.ready_ids(POOL)) - before, 15)


def test_a_language_that_the_site_does_not_list_is_served_but_stocked_only_once_visitors_solve_it(api, stack, site):
    def stocked():
        tick(stack, "CaptchaTick")
        return {level["lang"] for level in api.get("/v1/captcha/stock")["items"] if level["type"] == "click_text"}

    served = [challenge(api, site, lang="zh-CN") for _ in range(22)]
    assert "请" in served[0]["prompt"]
    answer(api, served.pop(), "wrong")
    for each in served[:19]:
        assert answer(api, each, right_answer(each))["success"]
    assert "zh" not in stocked()
    assert stock_items.fresh_by_group(Pool("click_text", "zh")) == {}
    answer(api, served[19], right_answer(served[19]))
    assert "zh" in stocked()
    eventually(lambda: len(stock_items.ready_ids(Pool("click_text", "zh"))) == 16, 15)
    db.run("DELETE FROM captcha_challenges WHERE sitekey = :sitekey", sitekey=site["sitekey"])
    db.run("UPDATE captcha_demand SET asked_at = now() - interval '8 days'")
    due("expiry")
    eventually(lambda: "zh" not in stocked())


def test_each_item_is_served_once_whatever_redis_suggests_and_a_lost_queue_is_rebuilt(api, stack, site):
    first = challenge(api, site)["media"][0].partition("?")[0]
    cache.run([("UNLINK", POOL.cache_key), ("SADD", POOL.cache_key, first.rpartition("/")[2].partition("-")[0])])
    others = {served["media"][0].partition("?")[0] for served in at_once(24, lambda: challenge(api, site))}
    assert len(others - {first}) == 24
    tick(stack, "CaptchaTick")
    items = settled(16)
    cache.run([("UNLINK", POOL.cache_key)])
    due("reconciliation")
    tick(stack, "CaptchaTick")
    assert set(cache.run([("SMEMBERS", POOL.cache_key)])[0]) == items


def test_a_renewal_replaces_the_stock_once_with_no_empty_moment_and_spares_a_challenge_in_hand(api, stack, site):
    held = challenge(api, site)
    tick(stack, "CaptchaTick")
    old = settled(16)
    due("renewal")
    assert ["renewal" in tick(stack, "CaptchaTick")["done"] for _ in range(2)].count(True) <= 1
    counts = set()
    eventually(lambda: counts.add(len(now := stock_items.ready_ids(POOL))) or old.isdisjoint(now))
    assert counts == {16}
    new = settled(16)
    due("deletion")
    tick(stack, "CaptchaTick")
    assert settled(16) == new
    assert api.fetch({"url": held["media"][0]})
    assert answer(api, held, right_answer(held))["success"]


def test_a_visitor_is_served_from_an_empty_stock_and_used_pictures_are_cleaned(api, stack, site):
    api.set(captcha={"stock": 0})
    settled(0)
    db.run("UPDATE captcha_stock SET changed_at = now() - interval '1 hour'")
    served = challenge(api, site)
    due("deletion")
    tick(stack, "CaptchaTick")
    assert len(list(objects.keys("captcha/"))) == len(media.WIDTHS)
    assert answer(api, served, right_answer(served))["success"]


def test_an_owners_background_replaces_the_scenes_unless_it_is_plain(api, site):
    def put(*pictures):
        return api.raw(
            "PUT", "/v1/captcha/backgrounds", json={"pictures": [api.send(each) for each in pictures]}
        ).json()

    assert put(documents.plain("red", (800, 400)))["code"] == "invalid_background"
    reds = np.zeros((10, 20, 3), np.uint8)
    reds[..., 0] = np.random.default_rng(1).integers(60, 256, (10, 20))
    settled(16)
    put(documents.picture(Image.fromarray(reds).resize((800, 400), Image.Resampling.NEAREST)))
    settled(16)
    red, green, _ = (
        Image.open(io.BytesIO(api.fetch({"url": challenge(api, site)["media"][0]}))).resize((1, 1)).getpixel((0, 0))
    )
    put()
    assert red > 3 * green


def test_a_refused_background_is_named_by_its_place_in_the_request(api):
    def put(*pictures):
        return api.raw("PUT", "/v1/captcha/backgrounds", json={"pictures": pictures}).json()

    good = api.send(documents.picture(Image.effect_noise((40, 20), 90).resize((800, 400))))
    assert faults(put(good, "https://shop.example/a.png")) == [("pictures[1]", "invalid_value")]
    assert faults(put(good, "file_0")) == [("pictures[1]", "unknown_source")]
    unreadable = put(good, api.send(b"text"))
    assert faults(unreadable) == [("pictures[1]", "unreadable")]
    assert unreadable["detail"].endswith(f'": {unreadable["errors"][0]["detail"]}')


def test_a_challenge_that_cannot_be_generated_for_a_visitor_is_a_503(api, new_site):
    site = new_site(types=["voice"])
    media_sets.save("ko", {"0": "file_gone"})
    refusal = api.raw("POST", "/captcha/challenges", headers=ORIGIN, json={"sitekey": site["sitekey"], "lang": "ko"})
    media_sets.save("ko", {})
    assert (refusal.status_code, refusal.json()["code"]) == (503, "source_unavailable")
    assert "errors" not in refusal.json()


def test_a_recorded_pack_is_used_only_if_every_clip_is_there_and_has_sound(api, new_site):
    def clip(loudness):
        soundfile.write(
            file := io.BytesIO(), loudness * np.sin(np.arange(8000) / 44_100 * 2 * np.pi * 3000), 44_100, format="WAV"
        )
        return api.send(file.getvalue())

    def put(clips):
        return api.raw("PUT", "/v1/captcha/voices/de", json={"clips": clips}).json()

    beeps = {digit: clip(0.5) for digit in "0123456789"}
    incomplete, silent = put({digit: beeps[digit] for digit in "012345678"}), put(beeps | {"4": clip(0)})
    assert "de-9" in incomplete["detail"]
    assert silent["code"] == "silent_clip"
    assert (faults(incomplete), faults(silent)) == ([("clips.9", "missing_clip")], [("clips.4", "silent_clip")])
    put(beeps)
    served = challenge(api, new_site(types=["voice"], languages=["de"]))
    put({})
    sound, rate = soundfile.read(io.BytesIO(api.fetch({"url": served["media"][0]})))
    assert np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound) == pytest.approx(
        3000, rel=0.35
    )  # each digit is bent
    assert api.raw("GET", served["media"][0], keyed=False, headers={"Range": "bytes=0-1"}).status_code == 206
