import io
import itertools

import pytest
from PIL import Image

from backroom.backbone import cache, objects
from backroom.backbone import database as db
from backroom.captcha import solutions, stock
from support.api import at_once, eventually, tick

ORIGIN = {"Origin": "https://www.shop.example"}
(SHELF,) = stock.SHELVES


@pytest.fixture
def site(api, inside):
    return api.post("/v1/captcha/sites", {"name": "shop", "hostnames": ["https://Shop.example:8443/"]})


def challenge(api, site, **asked):
    reply = api.raw(
        "POST", "/captcha/challenges", keyed=False, headers=ORIGIN, json={"sitekey": site["sitekey"]} | asked
    )
    assert reply.status_code == 201, reply.text
    return reply.json()


def clicks(served):
    return db.value("SELECT solution->'clicks' FROM captcha_challenges WHERE id = :id", id=served["id"])


def answer(api, served, given):
    return api.raw("POST", f"/captcha/challenges/{served['id']}/answer", keyed=False, json={"answer": given}).json()


def token(api, site):
    served = challenge(api, site)
    return answer(api, served, clicks(served))["token"]


def verify(api, path="/captcha/siteverify", **options):
    reply = api.raw("POST", path, keyed=False, **options)
    assert reply.status_code == 200
    return reply.json()


def ready(api):
    return sum(level["ready"] for level in api.get("/v1/captcha/stock")["items"])


def test_ticks_fill_the_stock_into_s3_postgres_and_redis_and_never_pass_the_target(api, stack, inside):
    api.set(captcha={"stock": 200})
    at_once(3, lambda: tick(stack, "CaptchaTick"))
    eventually(lambda: ready(api) >= 200 and not db.value("SELECT true FROM captcha_stock WHERE status = 'making'"))
    assert all(level["ready"] == level["target"] for level in api.get("/v1/captcha/stock")["items"])
    items = set(db.column("SELECT id FROM captcha_stock WHERE status = 'ready'"))
    assert {stock.picture_key(item, width) for item in items for width in solutions.WIDTHS} <= set(
        objects.keys("captcha/")
    )
    eventually(lambda: items <= set(cache.run([("SMEMBERS", SHELF.cache_key)])[0]))


@pytest.mark.parametrize("path", ["/captcha/siteverify", "/recaptcha/api/siteverify", "/turnstile/v0/siteverify"])
@pytest.mark.parametrize("encoding", ["data", "json", "files"])
def test_a_challenge_is_served_answered_and_verified_once(api, site, path, encoding):
    fields = {"secret": site["secret"], "response": token(api, site), "remoteip": "None"}
    body = {encoding: {name: (None, value) for name, value in fields.items()} if encoding == "files" else fields}
    first, again = verify(api, path, **body), verify(api, path, **body)
    assert (first["success"], first["hostname"], first["error-codes"]) == (True, "www.shop.example", [])
    assert (again["success"], again["error-codes"]) == (False, ["timeout-or-duplicate"])


def test_the_picture_fits_the_width_and_the_reply_gives_nothing_away(api, site):
    served = challenge(api, site, width=300, lang="de")
    assert Image.open(io.BytesIO(api.fetch({"url": served["media"][0]}))).size == (320, 160)
    assert not any(str(click["x"]) in str(served) and str(click["y"]) in str(served) for click in clicks(served))


def test_a_challenge_has_one_try_and_two_minutes(api, site):
    missed, late = challenge(api, site), challenge(api, site)
    db.run("UPDATE captcha_challenges SET expires_at = now() WHERE id = :id", id=late["id"])
    tries = [(missed, clicks(missed)[::-1]), (missed, clicks(missed)), (late, clicks(late))]
    assert [answer(api, *each) for each in tries] == [{"success": False, "token": None}] * 3


def test_work_is_an_alternative_where_the_site_allows_it(api, site):
    served = challenge(api, site, alternative="work")
    proof = next(n for n in itertools.count() if solutions.is_proof(served["salt"], served["bits"], str(n)))
    assert answer(api, served, str(proof))["success"]
    pictures_only = api.post("/v1/captcha/sites", {"name": "a", "hostnames": ["shop.example"], "types": ["click_text"]})
    asked = {"sitekey": pictures_only["sitekey"], "alternative": "work"}
    assert api.refusal("POST", "/captcha/challenges", asked, headers=ORIGIN).code == "type_not_allowed"


def test_answers_and_verifications_that_race_succeed_once(api, site):
    served = challenge(api, site)
    right = clicks(served)
    (won,) = [verdict["token"] for verdict in at_once(12, lambda: answer(api, served, right)) if verdict["success"]]
    verdicts = at_once(12, lambda: verify(api, data={"secret": site["secret"], "response": won})["success"])
    assert verdicts.count(True) == 1


def test_siteverify_answers_200_with_the_vendors_codes(api, site):
    other, won = api.post("/v1/captcha/sites", {"name": "b", "hostnames": ["b.example"]}), token(api, site)
    for data, codes in [
        ({}, ["missing-input-secret", "missing-input-response"]),
        ({"secret": "wrong", "response": won}, ["invalid-input-secret"]),
        ({"secret": other["secret"], "response": won}, ["invalid-input-response"]),
        (b"{\xff", ["bad-request"]),
    ]:
        assert verify(api, data=data)["error-codes"] == codes
    repeatable = {"secret": site["secret"], "response": won, "idempotency_key": "1"}
    assert [verify(api, data=repeatable | change)["success"] for change in ({}, {}, {"idempotency_key": "2"})] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("origin", ["https://notshop.example", "https://shop.example.other.example", "null", ""])
def test_a_page_on_another_host_gets_no_challenge(api, site, origin):
    assert (
        api.refusal("POST", "/captcha/challenges", {"sitekey": site["sitekey"]}, headers={"Origin": origin}).status
        == 403
    )


def test_a_browser_may_call_from_another_origin(api):
    reply = api.raw("OPTIONS", "/captcha/challenges/chl_1/answer", keyed=False, headers=ORIGIN)
    assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (204, "*")


def test_a_client_past_the_sites_rate_is_told_when_to_come_back(api):
    site = api.post("/v1/captcha/sites", {"name": "a", "hostnames": ["shop.example"], "challenges_per_minute": 1})
    replies = [
        api.raw("POST", "/captcha/challenges", headers=ORIGIN, json={"sitekey": site["sitekey"]}) for _ in range(3)
    ]
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert (replies[0].status_code, int(refused.headers["Retry-After"]) <= 60) == (201, True)


def test_each_item_is_served_once_whatever_redis_suggests(api, site):
    first = challenge(api, site)["media"][0].partition("?")[0]
    cache.run([("UNLINK", SHELF.cache_key), ("SADD", SHELF.cache_key, first.rpartition("/")[2].partition("-")[0])])
    others = {served["media"][0].partition("?")[0] for served in at_once(10, lambda: challenge(api, site))}
    assert len(others - {first}) == 10


def test_a_visitor_is_served_from_an_empty_stock_and_used_pictures_are_cleaned(api, stack, site):
    api.set(captcha={"stock": 0})
    eventually(lambda: not db.value("SELECT true FROM captcha_stock WHERE status = 'making'"))
    db.run("UPDATE captcha_stock SET status = 'used', changed_at = now() - interval '1 hour'")
    served = challenge(api, site)
    tick(stack, "CaptchaTick")
    assert len(list(objects.keys("captcha/"))) == len(solutions.WIDTHS)
    assert api.fetch({"url": served["media"][0]})
    assert answer(api, served, clicks(served))["success"]
