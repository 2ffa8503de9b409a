"""Each way a job can go, through the real state machine, with engines that follow a script."""

from contextlib import closing
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from backroom.backbone.errors import Permanent
from backroom.backbone.jobs import lifecycle, queue_store, rules, store, worker
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.conversion.jobs.conversions import CONVERSIONS
from backroom.conversion.jobs.models import StoredRequest
from backroom.local.stack import template
from backroom.local.stack.stack import Stack
from support import scripted, worlds
from support.api import Api, at_once, eventually, tick, unique

CONTEXT = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)


@pytest.fixture(scope="module")
def scripted_stack(tmp_path_factory):
    source = template.load()
    template.functions(source)["Converter"].update(
        ImageConfig={"Command": ["support.scripted.handler"]},
        Timeout=5,
        Environment={"Variables": {"PYTHONPATH": str(Path(__file__).parents[2])}},
    )
    del template.functions(source)["Sweeper"]["Events"]  # the tests say when it runs
    with Stack(tmp_path_factory.mktemp("jobs"), pipelines=["conversion"], source=source) as running:
        yield running


@pytest.fixture
def api(scripted_stack):
    with worlds.of_stack(scripted_stack), closing(Api(scripted_stack.client.url, scripted_stack.client.key)) as client:
        yield client
        lifecycle.erase(CONVERSIONS, db.column("SELECT id FROM jobs"))
        client.reset_settings()


@pytest.fixture
def sweep(scripted_stack):
    return lambda: tick(scripted_stack, "Sweeper")


def submit(priority="normal", **scripts):
    job_id = unique("job_")
    request = StoredRequest(source="s3://never/fetched")
    lifecycle.submit(CONVERSIONS, job_id, request, engines=list(scripts), priority=priority, metadata=scripts)
    return job_id


def run(api, **scripts):
    job_id = submit(**scripts)
    lifecycle.dispatch(CONVERSIONS)
    return api.wait(f"/v1/jobs/{job_id}")


def story(job):
    return [f"{attempt['engine']} {attempt['outcome']}" for attempt in job["attempts"]]


def attempt_here(job_id, work, generation=1):
    return worker.run(CONVERSIONS, work, {"job": job_id, "generation": generation, "turn": 0}, CONTEXT)


def succeed(attempt):
    return scripted.result_with([scripted.write(attempt)])


def execution_ended(job_id, generation=1):
    execution = lifecycle.state_machine.execution(job_id, generation)
    return execution and not execution.running


def test_a_failed_engine_falls_back_on_the_next(api):
    job = run(api, a=["engine_failed"], b=["ok"])
    assert (job["status"], job["error"], story(job)) == ("completed", None, ["a engine_failed", "b completed"])
    assert job["attempts"][0]["error"]["detail"] == "a was told to fail"
    assert api.fetch(job["result"]["files"][0]) == b"b at fence 2"
    assert len(list(objects.keys(f"jobs/{job['id']}/"))) == 1


def test_a_permanent_failure_tries_nothing_else(api):
    job = run(api, a=["permanent"], b=["ok"])
    assert (job["status"], job["error"]["code"], story(job)) == ("failed", "a_permanent", ["a permanent"])


def test_when_every_engine_fails_the_job_gives_each_ones_reason(api):
    job = run(api, a=["engine_failed"], b=["engine_failed"])
    assert job["status"] == "failed"
    assert job["error"]["detail"] == "every engine failed. a: a was told to fail; b: b was told to fail"


def test_an_engine_gets_three_tries_two_and_four_seconds_apart(api):
    job = run(api, a=["retryable"])
    assert (job["status"], job["error"]["code"], story(job)) == ("failed", "a_retryable", ["a retryable"] * 3)
    starts = [datetime.fromisoformat(attempt["started_at"]) for attempt in job["attempts"]]
    first, second = ((later - earlier).total_seconds() for earlier, later in pairwise(starts))
    assert first >= 2
    assert second >= 4


def test_a_crashed_worker_is_tried_again_and_its_files_are_swept(api, sweep):
    job = run(api, a=["crash", "ok"])
    assert (job["status"], story(job)) == ("completed", ["a crashed", "a completed"])
    assert len(list(objects.keys(f"jobs/{job['id']}/"))) == 2
    sweep()
    assert [key.split("/")[2] for key in objects.keys(f"jobs/{job['id']}/")] == ["2"]


def test_a_hung_worker_times_out_and_is_tried_again(api):
    job = run(api, a=["hang", "ok"])
    assert (job["status"], story(job)) == ("completed", ["a timeout", "a completed"])


def test_a_hung_engine_is_killed_at_its_deadline_and_the_next_gets_its_turn(api):
    job = run(api, a=["engine_hang"], b=["ok"])
    assert story(job) == ["a engine_failed", "b completed"]
    assert job["attempts"][0]["error"]["code"] == "timeout"


def test_a_crash_after_the_commit_commits_nothing_twice(api):
    job_id = run(api, a=["crash_after_commit"])["id"]
    eventually(lambda: execution_ended(job_id))
    job = api.get(f"/v1/jobs/{job_id}")
    assert (job["status"], story(job), len(job["result"]["files"])) == ("completed", ["a completed"], 1)


@pytest.mark.parametrize(("step", "outcome"), [("crash", "crashed"), ("engine_crash", "retryable")])
def test_an_input_that_always_crashes_one_engine_goes_to_the_next(api, step, outcome):
    job = run(api, a=[step], b=["ok"])
    assert (job["status"], story(job)) == ("completed", [f"a {outcome}"] * 3 + ["b completed"])


def test_a_bug_in_a_worker_is_recorded_as_ours(api):
    job = run(api, a=["bug", "ok"])
    assert job["attempts"][0]["error"]["code"] == "internal_error"


def test_a_worker_that_answers_more_keeps_its_progress_and_uses_no_try(api):
    job = run(api, a=["more"] * 4 + ["ok"])
    assert story(job) == ["a more"] * 4 + ["a completed"]
    assert [api.fetch(file) for file in job["result"]["files"]] == [b"a at fence %d" % n for n in range(1, 6)]


def test_an_outage_does_not_fail_the_job_or_count_against_it(api, sweep):
    job_id = submit(a=["outage", "ok"], b=["permanent"])
    lifecycle.dispatch(CONVERSIONS)
    eventually(lambda: execution_ended(job_id))
    assert store.get(job_id).status == "processing"
    assert sweep()["recovered"] == 1
    assert story(api.wait(f"/v1/jobs/{job_id}")) == ["a interrupted", "a completed"]
    assert db.value("SELECT restarts FROM jobs WHERE id = :id", id=job_id) == 0


def test_the_sweep_starts_what_was_never_dispatched_or_never_started(api, sweep):
    never_dispatched, never_started = submit(a=["ok"]), submit(a=["ok"])
    queue_store.admit([never_started])
    sweep()
    assert {api.wait(f"/v1/jobs/{job}")["status"] for job in (never_dispatched, never_started)} == {"completed"}


@pytest.mark.parametrize(("restarts", "status"), [(rules.RESTARTS - 1, "completed"), (rules.RESTARTS, "failed")])
def test_a_job_whose_execution_is_gone_is_restarted_a_bounded_number_of_times(api, sweep, restarts, status):
    job_id = submit(a=["ok"])
    queue_store.admit([job_id])
    attempt_here(job_id, lambda _: None)
    db.run("UPDATE jobs SET restarts = :restarts WHERE id = :id", restarts=restarts, id=job_id)
    sweep()
    assert api.wait(f"/v1/jobs/{job_id}")["status"] == status


def test_a_job_without_progress_for_ten_minutes_gets_a_new_generation(api, sweep):
    job_id = submit(a=["hang", "ok"])
    lifecycle.dispatch(CONVERSIONS)
    eventually(lambda: store.get(job_id).status == "processing")
    assert sweep()["recovered"] == 0
    db.run("UPDATE jobs SET progressed_at = now() - interval '11 minutes' WHERE id = :id", id=job_id)
    assert sweep()["recovered"] == 1
    assert [attempt["generation"] for attempt in api.wait(f"/v1/jobs/{job_id}")["attempts"]] == [1, 2]


def test_a_worker_whose_job_was_claimed_again_cannot_commit(api):
    job_id = submit(a=["ok"])

    def overtaken(late):
        result = succeed(late)
        store.claim(job_id, 1)
        return result

    attempt_here(job_id, overtaken)
    assert (store.get(job_id).status, list(objects.keys(f"jobs/{job_id}/"))) == ("processing", [])
    attempt_here(job_id, succeed)
    assert api.fetch(api.get(f"/v1/jobs/{job_id}")["result"]["files"][0]) == b"a at fence 3"


def test_a_stale_generation_can_neither_claim_nor_commit_nor_fail_the_job(api):
    job_id = submit(a=["ok"])

    def restarted(late):
        queue_store.restart(job_id, 1, counted=True)
        return succeed(late)

    attempt_here(job_id, restarted)
    attempt_here(job_id, lambda _: pytest.fail("a stale generation claimed the job"))
    lifecycle.finish(CONVERSIONS, job_id, 1)
    assert store.get(job_id).status == "processing"
    attempt_here(job_id, succeed, generation=2)
    assert store.get(job_id).status == "completed"


def test_a_late_failure_does_not_undo_a_result(api):
    job_id = submit(a=["ok"])

    def fail_late(_):
        job = store.claim(job_id, 1)
        store.complete(job_id, job.fence, scripted.result_with([]).model_dump())
        raise Permanent("late", "too late")

    with pytest.raises(Permanent):
        attempt_here(job_id, fail_late)
    lifecycle.finish(CONVERSIONS, job_id, 1)
    assert (store.get(job_id).status, store.get(job_id).error) == ("completed", None)


def test_a_job_erased_under_its_worker_leaves_no_file(api):
    job_id = submit(a=["ok"])

    def erased(attempt):
        api.call("DELETE", f"/v1/jobs/{job_id}")
        return succeed(attempt)

    attempt_here(job_id, erased)
    assert (store.get(job_id), list(objects.keys(f"jobs/{job_id}/"))) == (None, [])


def test_only_a_failed_job_can_be_retried_and_it_gets_a_new_generation(api):
    path = f"/v1/jobs/{run(api, a=['permanent', 'ok'])['id']}"
    assert api.post(f"{path}/retry")["status"] == "pending"
    job = api.wait(path)
    assert (job["error"], [(a["generation"], a["outcome"]) for a in job["attempts"]]) == (
        None,
        [(1, "permanent"), (2, "completed")],
    )
    assert api.refusal("POST", f"{path}/retry").code == "not_failed"


def test_dispatchers_that_race_admit_the_oldest_jobs_and_no_more_than_the_limit(api, monkeypatch):
    monkeypatch.setattr(lifecycle.state_machine, "start", lambda _: None)
    jobs = [submit(a=["ok"]) for _ in range(8)]
    assert sum(at_once(8, lambda: lifecycle.dispatch(CONVERSIONS))) == 3
    assert {job.job for job in queue_store.admitted("conversion")} == set(jobs[:3])


def test_a_backlog_drains_by_itself_with_low_priority_last(api):
    api.set(conversion={"paused": True, "concurrency": 1})
    low, *normal = [submit("low", a=["ok"]), submit(a=["ok"]), submit(a=["permanent"]), submit(a=["ok"])]
    assert lifecycle.dispatch(CONVERSIONS) == 0
    assert api.get("/v1/status")["conversion"]["backlog"] == 4
    api.set(conversion={"paused": False})
    api.wait(f"/v1/jobs/{low}")
    assert db.column("SELECT id FROM jobs ORDER BY ended_at") == [*normal, low]
    assert api.get("/v1/status")["conversion"]["failures"] == {"a_permanent": 1}


def test_wait_holds_until_the_end_or_until_its_time_is_up(api):
    api.set(conversion={"paused": True})  # or the end of an earlier test's job could start this one
    job_id = submit(a=["retryable", "ok"])
    assert api.get(f"/v1/jobs/{job_id}", wait=0.2)["status"] == "pending"
    api.set(conversion={"paused": False})
    assert api.get(f"/v1/jobs/{job_id}", wait=20)["status"] == "completed"


def test_jobs_are_kept_until_retention_is_set(api, sweep):
    old, recent = run(api, a=["ok"])["id"], run(api, a=["ok"])["id"]
    db.run("UPDATE jobs SET ended_at = now() - interval '400 days' WHERE id = :id", id=old)
    assert sweep()["expired"] == 0
    api.set(conversion={"retention_days": 30})
    sweep()
    assert [job["id"] for job in api.items("/v1/jobs", limit=1)] == [recent]


def test_a_bug_in_a_worker_that_a_caller_waits_for_is_a_500_with_its_id(api, scripted_stack):
    reply = api.raw("GET", "/v1/conversion/engines")  # the scripted worker knows no probes
    assert (reply.status_code, reply.json()["code"]) == (500, "internal_error")
    assert reply.headers["X-Request-Id"] in reply.json()["detail"]
    lines = scripted_stack.folder.log.read_text().splitlines()
    assert any(reply.headers["X-Request-Id"] in line and "KeyError" in line for line in lines)
