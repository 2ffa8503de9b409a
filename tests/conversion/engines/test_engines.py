"""Policy, health, fallback, dedup and the cache."""

from datetime import UTC, datetime

import pytest

from backroom.backbone.stores import cache, locks
from backroom.backbone.stores import database as db
from backroom.conversion.health import states
from backroom.conversion.rules.catalogue import ENGINES
from support import documents
from support.api import at_once, eventually, unique

RUBY = """<w:r><w:ruby><w:rt><w:r><w:t>とう</w:t></w:r></w:rt>
    <w:rubyBase><w:r><w:t>東</w:t></w:r></w:rubyBase></w:ruby></w:r>"""


def story(job):
    return [(each["engine"], (each["error"] or {}).get("code")) for each in job["attempts"]]


def fresh():
    return documents.word(unique())


@pytest.fixture
def unwatched(inside):
    """No scheduled probe changes what the test tells Redis."""
    name, holder = "lock#engine probes", unique()
    eventually(lambda: locks.acquire(name, holder, 120) is None)
    yield
    forget()
    locks.release(name, holder)


def forget():
    cache.run([("DEL", states._key(name)) for name in ENGINES])


def test_every_engine_passes_a_live_probe_when_redis_knows_nothing(api, unwatched):
    forget()
    api.set(conversion={"engines": {"rpptx": False}})
    found = {each["name"]: (each["enabled"], each["healthy"]) for each in api.get("/v1/conversion/engines")["items"]}
    assert found == dict.fromkeys(ENGINES, (True, True)) | {"rpptx": (False, None)}
    assert 0 < cache.run([("TTL", states._key("oxide"))])[0] <= 60


def test_a_tick_orders_two_probes_a_minute_and_their_findings_reach_redis(api, stack, inside):
    def ordered():
        return stack.cloud.invoke("ConversionTick", {"time": datetime.now(UTC).isoformat()})["ordered"]

    assert ordered() == 2
    api.set(conversion={"health": {"enabled": False}})
    assert ordered() == 0
    api.set(conversion={"health": None})
    forget()
    stack.cloud.client("sqs").send_message(QueueUrl=stack.cloud.resources["ProbeQueue"], MessageBody="{}")
    assert eventually(states.known) == dict.fromkeys(ENGINES, True)


def test_a_sick_engine_goes_last_but_still_gets_its_turn(api, unwatched):
    states.record({"libreoffice": False}, 60)
    result = api.converted(fresh())
    assert (result["engine"], result["degraded"]) == ("rdocx", True)
    job = api.convert(api.send(documents.word_with(RUBY, f"<w:r><w:t>{unique()}</w:t></w:r>")))
    assert story(job) == [("rdocx", "lost_text"), ("oxide", "lost_text"), ("libreoffice", None)]
    api.set(conversion={"health": {"enabled": False}})
    assert api.converted(fresh())["engine"] == "libreoffice"


def test_a_familys_policy_and_the_global_switches_count_together(api):
    api.set(conversion={"word": {"priority": ["oxide"]}})
    assert api.converted(fresh())["engine"] == "oxide"
    api.set(conversion={"word": {"engines": {"oxide": True, "libreoffice": False}}, "engines": {"oxide": False}})
    assert api.converted(fresh())["engine"] == "rdocx"
    assert api.converted(documents.sheet([unique()]))["engine"] == "libreoffice"
    api.set(conversion={"word": {"size_threshold": 1000}})
    error = api.convert(api.send(fresh()))["error"]
    assert error["code"] == "no_engine"
    assert "oxide is switched off in the settings; libreoffice is switched off" in error["detail"]
    assert "rdocx is not given files over the size_threshold" in error["detail"]


def test_a_blank_result_is_a_failure_and_neither_a_forced_engine_nor_a_strict_policy_falls_back(api):
    source = api.send(documents.word_with(RUBY))
    assert story(api.convert(source, engine="rdocx")) == [("rdocx", "blank_result")]
    api.set(conversion={"word": {"priority": ["rdocx"], "fallback": False}})
    assert story(api.convert(source)) == [("rdocx", "blank_result")]


def test_a_blank_document_gives_a_blank_page_and_says_so(api):
    assert api.converted(documents.word(""))["warnings"][0]["code"] == "blank"


def test_no_second_engine_prints_a_formula_that_was_never_calculated(api):
    job = api.convert(api.send(documents.sheet([6, 7, "=A1*B1"])), engine="calamine")
    assert job["error"]["code"] == "uncalculated"


def test_the_deadline_kills_each_engine_in_turn_and_a_retry_is_unharmed(api):
    api.set(conversion={"deadline_seconds": 0.0001})
    job = api.convert(api.send(fresh()))
    assert story(job) == [("libreoffice", "timeout"), ("rdocx", "timeout"), ("oxide", "timeout")]
    assert all(f"{name} did not finish" in job["error"]["detail"] for name in ("libreoffice", "rdocx", "oxide"))
    api.set(conversion={"deadline_seconds": None})
    api.post(f"/v1/jobs/{job['id']}/retry")
    assert api.wait(f"/v1/jobs/{job['id']}")["result"]["engine"] == "libreoffice"


def test_smart_selection_prefers_the_second_engine_that_failed_less(api, hiding):
    api.set(conversion={"engines": {"libreoffice": False}})
    source = api.send(hiding["xls"])
    assert story(api.convert(source, cache=False)) == [("oxide", "hidden_cells"), ("calamine", None)]
    api.set(conversion={"smart_selection": True})
    assert story(api.convert(source, cache=False)) == [("calamine", None)]


def test_the_same_request_is_converted_once_and_each_caller_keeps_a_copy(api):
    data = fresh()
    results = at_once(3, lambda: api.converted(data))
    assert sorted(result["cached"] for result in results) == [False, True, True]
    assert len({result["files"][0]["id"] for result in results}) == 3
    assert len({result["content"] for result in results}) == 1
    assert not any(api.converted(data, **other)["cached"] for other in ({"cache": False}, {"watermark": "a"}))


def test_a_faithful_result_outlasts_the_dedup_window_and_a_degraded_one_does_not(api):
    data = fresh()
    api.set(conversion={"dedup_seconds": 0})
    assert [api.converted(data)["cached"] for _ in range(2)] == [False, True]
    assert [api.converted(data, engine="rdocx")["cached"] for _ in range(2)] == [False, False]


def test_an_erased_job_leaves_nothing_in_the_cache(api, inside):
    data = fresh()
    job = api.convert(api.send(data))
    assert "fingerprint" in db.value("SELECT result FROM jobs WHERE id = :id", id=job["id"])
    api.call("DELETE", f"/v1/jobs/{job['id']}")
    assert api.converted(data)["cached"] is False


def test_an_attempt_that_fails_before_an_engine_is_chosen_names_none(api):
    assert story(api.convert(api.send(b"\0\1\2\3" * 100))) == [("none", "unsupported_type")]
