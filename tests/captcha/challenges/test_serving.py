import gzip
import http.client
import io
import itertools
import json

import pytest
from PIL import Image

from backroom.backbone import migrations
from backroom.backbone.stores import database as db
from backroom.captcha.rules import solutions
from backroom.captcha.store import sites
from support.api import at_once, tick
from support.captcha import ORIGIN, answer, challenge, right_answer, token, verify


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
    assert not any(str(click["x"]) in str(served) and str(click["y"]) in str(served) for click in right_answer(served))


def test_a_challenge_has_one_try_and_two_minutes(api, site):
    missed, late = challenge(api, site), challenge(api, site)
    db.run("UPDATE captcha_challenges SET expires_at = now() WHERE id = :id", id=late["id"])
    tries = [(missed, right_answer(missed)[::-1]), (missed, right_answer(missed)), (late, right_answer(late))]
    assert [answer(api, *each) for each in tries] == [{"success": False, "token": None}] * 3


def test_work_is_an_alternative_where_the_site_allows_it(api, site, new_site):
    served = challenge(api, site, alternative="work")
    proof = next(n for n in itertools.count() if solutions.is_proof(served["salt"], served["bits"], str(n)))
    assert answer(api, served, str(proof))["success"]
    pictures_only = new_site(types=["click_text"])
    asked = {"sitekey": pictures_only["sitekey"], "alternative": "work"}
    assert api.refusal("POST", "/captcha/challenges", asked, headers=ORIGIN).code == "type_not_allowed"


def test_answers_and_verifications_that_race_succeed_once(api, site):
    served = challenge(api, site)
    right = right_answer(served)
    (won,) = [verdict["token"] for verdict in at_once(12, lambda: answer(api, served, right)) if verdict["success"]]
    verdicts = at_once(32, lambda: verify(api, data={"secret": site["secret"], "response": won})["success"])
    assert verdicts.count(True) == 1


def test_siteverify_answers_200_with_the_vendors_codes(api, site, new_site):
    other, won = new_site(), token(api, site)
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


def test_a_client_past_the_sites_rate_is_told_when_to_come_back(api, new_site):
    site = new_site(challenges_per_minute=1)
    replies = [
        api.raw("POST", "/captcha/challenges", headers=ORIGIN, json={"sitekey": site["sitekey"]}) for _ in range(3)
    ]
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert (replies[0].status_code, int(refused.headers["Retry-After"]) <= 60) == (201, True)


def test_a_client_is_the_peer_or_whom_a_trusted_proxy_forwards_for(api, new_site):
    site = new_site(challenges_per_minute=1)

    def limited(peer, *forwarded):
        """Whether one of these requests is refused. There are three, in case a minute ends between two."""
        statuses = []
        for each in forwarded:
            line = http.client.HTTPConnection(api.url.removeprefix("http://"), source_address=(peer, 0))
            line.request(
                "POST",
                "/captcha/challenges",
                json.dumps({"sitekey": site["sitekey"]}),
                ORIGIN | {"X-Forwarded-For": each},
            )
            statuses.append(line.getresponse().status)
            line.close()
        return 429 in statuses

    assert limited("127.0.0.1", "192.0.2.1", "192.0.2.2", "192.0.2.3")
    api.set(clients={"trusted_proxies": ["127.0.0.1"]})
    assert not limited("127.0.0.1", "192.0.2.1", "192.0.2.2", "192.0.2.3")
    assert limited("127.0.0.1", "192.0.2.4, 2001:db8::1", "192.0.2.5, 2001:db8::2", "2001:db8::3")


def test_an_old_secret_works_only_through_its_grace(api, site):
    def works(secret):
        return verify(api, data={"secret": secret, "response": token(api, site)})["success"]

    path = f"/v1/captcha/sites/{site['sitekey']}/secret"
    second = api.post(path)["secret"]
    assert (works(site["secret"]), works(second)) == (True, True)
    third = api.post(path, {"grace_seconds": 0})["secret"]
    assert (works(site["secret"]), works(second), works(third)) == (False, False, True)


def test_each_old_secret_keeps_its_own_grace_through_later_rotations_until_it_is_ended(api, site, new_site):
    def known(secret):
        return verify(api, data={"secret": secret, "response": "a"})["error-codes"] != ["invalid-input-secret"]

    path, other = f"/v1/captcha/sites/{site['sitekey']}", new_site()
    api.post(f"/v1/captcha/sites/{other['sitekey']}/secret")
    racing = at_once(4, lambda: api.post(f"{path}/secret")["secret"])
    brief = api.post(f"{path}/secret")["secret"]
    newest = api.post(f"{path}/secret", {"grace_seconds": 60})["secret"]
    assert all(map(known, [site["secret"], *racing, brief, newest]))
    db.run("UPDATE captcha_old_secrets SET expires_at = expires_at - interval '2 minutes'")
    assert [known(each) for each in (site["secret"], *racing, brief)] == [True] * 5 + [False]
    assert len(api.get(f"{path}/old-secrets")["items"]) == 5
    api.call("DELETE", f"{path}/old-secrets")
    assert [known(each) for each in (site["secret"], *racing, newest, other["secret"])] == [False] * 5 + [True] * 2


def test_a_test_mode_needs_no_puzzle_and_its_tokens_die_when_the_site_goes_live(api, new_site):
    site = new_site(mode="always_pass")
    fields = {"secret": site["secret"], "response": answer(api, challenge(api, site), "0")["token"]}
    anything = verify(api, data=fields | {"response": "anything"})
    assert (anything["success"], anything["test"]) == (True, True)
    for mode in ("live", "always_fail"):
        api.call("PATCH", f"/v1/captcha/sites/{site['sitekey']}", {"mode": mode})
        assert not verify(api, data=fields)["success"]


def test_a_token_carries_its_action_and_is_counted_once_however_often_the_statistics_run(api, stack, site):
    served = challenge(api, site, action="login", cdata="c")
    verdict = verify(
        api, data={"secret": site["secret"], "response": answer(api, served, right_answer(served))["token"]}
    )
    assert (verdict["action"], verdict["cdata"]) == ("login", "c")
    answer(api, challenge(api, site), "wrong")
    for _ in range(2):
        db.run("UPDATE captcha_chores SET ran_at = now() - interval '1 hour' WHERE name = 'statistics'")
        tick(stack, "CaptchaTick")
    rows = api.get("/v1/captcha/statistics", sitekey=site["sitekey"])["items"]
    assert [sum(row[name] for row in rows) for name in ("served", "passed", "failed", "verified")] == [2, 1, 1, 1]


def test_the_widget_is_small_and_sets_no_cookie(api):
    reply = api.raw("GET", "/captcha/api.js", keyed=False)
    assert len(gzip.compress(reply.content)) < 20_000
    assert ("Set-Cookie" in reply.headers, reply.headers["Content-Encoding"]) == (False, "gzip")


def test_an_old_secret_from_before_the_table_of_old_secrets_keeps_its_grace(inside):
    with db.transaction() as connection:
        db.run("CREATE SCHEMA released")
        db.run("SET LOCAL search_path = released")
        migrations.upgrade("0004")
        db.run(
            """INSERT INTO captcha_sites (sitekey, secret_hash, old_secret_hash, old_secret_until, name, hostnames,
                                          types, languages, challenges_per_minute, mode)
               SELECT name, 'new ' || name, 'old ' || name, now() + hours * interval '1 hour', name, '{}', '{}', '{}',
                      1, 'live' FROM (VALUES ('in grace', 1), ('expired', -1), ('unrotated', NULL)) s(name, hours)"""
        )
        db.run("SET LOCAL search_path = released, public")  # later migrations use the extensions there
        migrations.upgrade()
        sites.rotate_secret("in grace", "newest", 3600)
        hashes = ("old in grace", "new in grace", "old expired", "new expired", "new unrotated")
        assert [bool(sites.find_by_secret(each)) for each in hashes] == [True, True, False, True, True]
        connection.end("ROLLBACK")
