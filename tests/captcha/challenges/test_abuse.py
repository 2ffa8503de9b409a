import itertools
import json

import pytest

from backroom.backbone.stores import cache
from backroom.backbone.stores import database as db
from backroom.captcha.rules import solutions
from backroom.captcha.store import surges, usage
from support.api import at_once, eventually, tick
from support.captcha import ORIGIN, answer, challenge, right_answer, verify


@pytest.fixture(autouse=True)
def cheap_work_behind_a_proxy(api, new_site):
    api.set(captcha={"work_bits": 1}, clients={"trusted_proxies": ["127.0.0.1"]})


def bits(api, site, address="192.0.2.1", **asked):
    """Of the `work` that is served when it is asked for. None if another type is served."""
    return challenge(api, site, {"X-Forwarded-For": address}, alternative="work", **asked)["bits"]


def win(api, served):
    proofs = (str(n) for n in itertools.count() if solutions.is_proof(served["salt"], served["bits"], str(n)))
    return answer(api, served, next(proofs) if served["type"] == "work" else right_answer(served))["token"]


def release(api, served):
    assert api.raw("POST", f"/captcha/challenges/{served['id']}/release", keyed=False).status_code == 204


def score(api, site, headers=None, **asked):
    won = win(api, challenge(api, site, headers, **asked))
    return verify(api, data={"secret": site["secret"], "response": won})["score"]


def pass_time(site, minutes):
    db.run(
        """UPDATE captcha_challenges SET created_at = created_at - make_interval(mins => :minutes),
           counts_until = counts_until - make_interval(mins => :minutes) WHERE sitekey = :sitekey""",
        sitekey=site["sitekey"],
        minutes=minutes,
    )


def test_work_doubles_as_it_is_served_even_at_once_for_one_client_on_one_site(api, site, new_site):
    racing = at_once(6, lambda: bits(api, site))
    cache.run([("FLUSHALL",)])
    assert sorted(racing) + [bits(api, site) for _ in range(5)] == [1, 1, 1, 2, 3, 4, 5, 6, 7, 8, None]
    assert (bits(api, site, "192.0.2.2"), bits(api, new_site())) == (1, 1)


def test_the_widget_gets_a_puzzle_before_a_token_would_score_low(api, site):
    assert [score(api, site, alternative="work", prefer_puzzle=True) for _ in range(6)] == [
        0.9,
        0.7,
        0.7,
        0.6,
        0.5,
        0.9,
    ]
    assert score(api, site, alternative="work") == 0.4


def test_what_expires_unused_stops_counting_and_the_rest_counts_for_an_hour(api, site):
    for _ in range(3):
        score(api, site, {"X-Forwarded-For": "192.0.2.1"}, alternative="work")
    assert [bits(api, site) for _ in range(2)] == [2, 3]
    pass_time(site, 59)
    assert bits(api, site) == 2
    pass_time(site, 7)
    assert bits(api, site) == 1
    usage.forget_old_clients()
    assert db.value("SELECT count(client) FROM captcha_challenges WHERE sitekey = :key", key=site["sitekey"]) == 2


def test_released_tokens_count_when_they_are_verified_so_only_a_few_pass(api, site):
    tokens = []
    for _ in range(8):
        served = challenge(api, site, alternative="work")
        assert (served["bits"], served["releasable"]) == (1, True)
        tokens.append(win(api, served))
        release(api, served)
    verdicts = at_once(8, lambda: verify(api, data={"secret": site["secret"], "response": tokens.pop()}))
    assert sorted(each.get("score", 0) for each in verdicts) == [0, 0, 0.4, 0.5, 0.6, 0.7, 0.7, 0.9]
    dear = challenge(api, site, alternative="work")
    assert (dear["bits"], dear["releasable"]) == (5, False)


def test_releasing_undoes_no_verified_token_failure_or_voice_and_ends_an_open_challenge(api, new_site):
    site = new_site(types=["voice", "work"])
    verified, failed, voice, unanswered = (
        challenge(api, site, alternative=type) for type in ("work", "work", "voice", "work")
    )
    verify(api, data={"secret": site["secret"], "response": win(api, verified)})
    answer(api, failed, [])
    for served in (verified, failed, voice, unanswered):
        release(api, served)
    assert (win(api, unanswered), bits(api, site, "127.0.0.1")) == (None, 3)


def test_wrong_answers_and_a_headless_browser_score_low(api, site):
    assert score(api, site, {"User-Agent": "Mozilla/5.0 HeadlessChrome/140", "X-Forwarded-For": "192.0.2.2"}) == 0.1
    for _ in range(3):
        answer(api, challenge(api, site), "wrong")
    assert (bits(api, site, "127.0.0.1"), score(api, site)) == (2, 0.3)


def test_voice_has_its_own_allowance_and_raises_the_cost_of_work(api, new_site):
    site = new_site(types=["voice", "work"], tokens_per_hour=8)
    served = [challenge(api, site, alternative="voice") for _ in range(3)]
    assert [(each["type"], each["bits"], each["alternatives"]) for each in served] == [
        ("voice", None, ["voice", "work"]),
        ("voice", None, ["work"]),
        ("work", 3, ["work"]),
    ]


def test_puzzles_that_were_fetched_ahead_earn_no_token_past_the_budget(api, new_site):
    site = new_site(tokens_per_hour=2)
    ahead = [(each, right_answer(each)) for each in (challenge(api, site) for _ in range(5))]
    verdicts = at_once(5, lambda: answer(api, *ahead.pop()))
    assert sorted(each.get("code", "passed") for each in verdicts) == ["budget_spent"] * 3 + ["passed"] * 2
    refused = api.raw("POST", "/captcha/challenges", keyed=False, headers=ORIGIN, json={"sitekey": site["sitekey"]})
    assert (refused.status_code, 250 < int(refused.headers["Retry-After"]) <= 300) == (429, True)


@pytest.mark.parametrize(("skipped", "status"), [(20, 201), (21, 429)])
def test_a_client_may_pass_its_budget_if_it_solves_a_third_of_its_hard_puzzles(api, new_site, skipped, status):
    site = new_site(tokens_per_hour=10)
    served = challenge(api, site)
    win(api, served)
    db.run(
        """INSERT INTO captcha_challenges (id, sitekey, hostname, type, mode, expires_at, client, token_hash,
                                           answered_at, counts_until)
           SELECT id || n, sitekey, hostname, type, mode, expires_at, client, CASE WHEN n <= 9 THEN id || n END,
                  CASE WHEN n <= 9 THEN answered_at END, CASE WHEN n <= 9 THEN counts_until END
           FROM captcha_challenges, generate_series(1, 9 + :skipped) n WHERE id = :id""",
        id=served["id"],
        skipped=skipped,
    )
    reply = api.raw("POST", "/captcha/challenges", keyed=False, headers=ORIGIN, json={"sitekey": site["sitekey"]})
    assert reply.status_code == status


def test_a_surge_raises_the_cost_for_new_visitors_and_is_announced_once(api, stack, new_site, mock):
    api.set(outbound={"allow": [mock.address]})
    hook = api.post("/v1/webhooks", {"url": mock.url, "events": ["captcha.surge_started", "captcha.surge_ended"]})
    site = new_site(surge_visitors=3)
    assert [bits(api, site, f"192.0.2.{n}") for n in (1, 1, 2, 3, 4, 5, 6, 7, 1)] == [1, 1, 1, 1, 1, 3, 3, 4, 1]
    (surge,) = api.get("/v1/captcha/surges", sitekey=site["sitekey"])["items"]
    assert (surge["visitors"], surge["doublings"]) == (7, 3)

    db.run("UPDATE captcha_surges SET ends_at = now()")
    db.run("UPDATE captcha_chores SET ran_at = now() - interval '1 hour' WHERE name = 'expiry'")
    tick(stack, "CaptchaTick")
    tick(stack, "Sweeper")
    eventually(lambda: len(mock.received) >= 2)
    api.call("DELETE", f"/v1/webhooks/{hook['id']}")
    assert sorted(json.loads(each.body)["type"] for each in mock.received) == [
        "captcha.surge_ended",
        "captcha.surge_started",
    ]
    assert bits(api, site, "192.0.2.8") == 1


def test_a_sites_usual_visitors_are_its_daily_peak_and_not_an_earlier_surge(api, new_site):
    site = new_site(surge_visitors=1)
    db.run(
        """INSERT INTO captcha_visitors
           SELECT :sitekey, now() - n * interval '1 minute',
                  CASE WHEN n < 200 THEN 900 WHEN mod(n, 1440) < 120 THEN 8 ELSE 1 END
           FROM generate_series(10, 12000) n""",
        sitekey=site["sitekey"],
    )
    surges.update_usual_visitors()
    assert db.value("SELECT usual_visitors FROM captcha_sites WHERE sitekey = :key", key=site["sitekey"]) == 40
    assert {bits(api, site, f"192.0.2.{n}") for n in range(5)} == {1}


@pytest.mark.parametrize(("solved_percent", "usual", "cost"), [(80, 80, 1), (12, 0, 4)])
def test_a_crowd_that_solves_puzzles_like_people_is_usual_even_on_a_new_site(api, site, solved_percent, usual, cost):
    db.run(
        """INSERT INTO captcha_challenges (id, sitekey, hostname, type, mode, expires_at, client, token_hash)
           SELECT id, :sitekey, 'shop.example', 'click_text', 'live', now(), id, CASE WHEN n <= :solved THEN id END
           FROM generate_series(1, 100) n, concat(CAST(:sitekey AS text), n) id""",
        sitekey=site["sitekey"],
        solved=solved_percent,
    )
    db.run("INSERT INTO captcha_visitors VALUES (:key, now() - interval '2 minutes', 398)", key=site["sitekey"])
    surges.update_usual_visitors()
    assert db.value("SELECT usual_visitors FROM captcha_sites WHERE sitekey = :key", key=site["sitekey"]) == usual
    bits(api, site, "192.0.2.1")
    assert bits(api, site, "192.0.2.2") == cost


def test_siteverify_leaves_out_what_has_no_value(api, site):
    assert verify(api, data={}).keys() == {"success", "test", "error-codes"}
    served = challenge(api, site)
    won = answer(api, served, right_answer(served))["token"]
    verdict = verify(api, data={"secret": site["secret"], "response": won})
    assert verdict.keys() == {"success", "score", "challenge_ts", "hostname", "test", "error-codes"}
