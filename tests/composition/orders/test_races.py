"""Requests about one order that meet. The test's own transaction holds a lock, so each race is certain to happen."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from backroom.backbone.files import stored_files
from backroom.backbone.jobs import lifecycle
from backroom.backbone.stores import database as db
from backroom.composition import templates
from backroom.composition.orders.job_kind import JOBS
from backroom.composition.store import submissions
from support import documents
from support.api import eventually, unique
from support.artwork import FRAME, RED, drawn, submit, template

pytestmark = pytest.mark.usefixtures("inside")
OWN = {"tag": "Image", "url": "a", "width": 9, "height": 9}


@contextmanager
def holding_locks(api):
    """A transaction. `blocked` sends a request, and returns its future reply once something waits for a lock."""
    with ThreadPoolExecutor(1) as pool, db.transaction():

        def blocked(method, path, body=None):
            reply = pool.submit(api.raw, method, path, json=body)
            waits = "SELECT true FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            eventually(lambda: db.value(waits))
            return reply

        yield blocked


def order_of(api, count, photo=None):
    instance = {"uploads": {"photo": api.send(photo or documents.plain(RED, (100, 100)))}}
    items = [{"template": template(api, FRAME), "instances": [instance]}] * count
    return f"/v1/submissions/{api.post('/v1/submissions', {'items': items})['id']}"


@pytest.mark.parametrize(
    ("work", "deleted", "code"),
    [
        ("submissions", "file", "unknown_source"),
        ("submissions", "template", "unknown_template"),
        ("conversions", "file", "unknown_source"),
        ("templates/raced", "file", "unknown_source"),
    ],
)
def test_work_whose_input_is_being_deleted_is_refused(api, monkeypatch, work, deleted, code):
    monkeypatch.setattr(stored_files.trash, "purge", lambda _: None)  # it follows the commit, which this test puts off
    own, photo = (api.send(documents.plain(RED), "a.png") for _ in range(2))
    card = template(api, OWN, FRAME, assets={"a": own})
    method, body = {
        "submissions": ("POST", {"items": [{"template": card, "instances": [{"uploads": {"photo": photo}}]}]}),
        "conversions": ("POST", {"source": photo}),
        "templates/raced": ("PUT", {"scene": OWN, "assets": {"a": photo}}),
    }[work]
    with holding_locks(api) as blocked:
        templates.erase(card) if deleted == "template" else stored_files.erase(stored_files.find([photo])[photo])
        reply = blocked(method, f"/v1/{work}", body)
    assert (reply.result().status_code, reply.result().json()["code"]) == (422, code)


@pytest.mark.parametrize("step", ["retry", "delete item", "delete order", "recompose", "commit", "fail"])
def test_a_submission_is_locked_before_any_of_its_jobs(api, step):
    api.set(composition={"paused": step in ("commit", "fail")})
    path = order_of(api, 1, photo=None if step == "commit" else b"no photo")
    order = api.get(path) if step in ("commit", "fail") else api.wait(path)
    job = order["items"][0]["id"]
    request = {
        "retry": ("POST", f"/v1/jobs/{job}/retry"),
        "delete item": ("DELETE", f"/v1/jobs/{job}"),
        "delete order": ("DELETE", path),
        "recompose": ("POST", f"{path}/recompose", {}),
    }.get(step, ("PATCH", "/v1/settings", {"composition": {"paused": False}}))
    with holding_locks(api) as blocked:
        submissions.find(order["id"], lock=True)
        reply = blocked(*request)
        assert db.column("SELECT id FROM jobs WHERE id = :id FOR UPDATE SKIP LOCKED", id=job) == [job]
    assert reply.result().ok


def test_recomposing_without_a_deleted_photo_is_refused_and_keeps_the_pictures(api):
    photo = api.send(documents.plain(RED))
    path = f"/v1/submissions/{submit(api, template(api, FRAME), {'uploads': {'photo': photo}})['id']}"
    api.call("DELETE", f"/v1/files/{photo}")
    assert api.refusal("POST", f"{path}/recompose").code == "unknown_source"
    assert drawn(api, api.get(path))[0].getpixel((5, 5)) == RED


@pytest.mark.parametrize("user", ["template", "order"])
def test_a_job_whose_result_is_still_needed_is_not_erased_recomposed_or_expired(api, user):
    first = api.wait(path := order_of(api, 2))
    job, result = first["items"][0]["id"], first["items"][0]["images"][0]["file"]["id"]
    api.set(composition={"paused": True, "retention_days": 30})
    if user == "template":
        needing = f"/v1/templates/{template(api, OWN, assets={'a': result})}"
    else:
        items = [{"template": template(api, FRAME), "instances": [{"uploads": {"photo": result}}]}]
        needing = f"/v1/submissions/{api.post('/v1/submissions', {'items': items})['id']}"
    for request in (("DELETE", f"/v1/jobs/{job}"), ("DELETE", path), ("POST", f"{path}/recompose")):
        assert api.refusal(*request).code == "file_in_use"
    db.run("UPDATE jobs SET ended_at = now() - interval '31 days' WHERE group_id = :id", id=first["id"])
    lifecycle.expire(JOBS)
    assert len(api.get(path)["items"]) == 2
    api.call("DELETE", needing)
    lifecycle.expire(JOBS)
    assert api.raw("GET", path).status_code == 404


def history(submission):
    return [(each["revision"], each["review"], each["reason"]) for each in submission["reviews"]]


def test_deleting_an_item_sends_its_order_back_to_review_and_says_why(api, mock):
    api.set(outbound={"allow": [mock.address]})
    webhook = api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["submission.needs_review"]})
    path = order_of(api, 4)
    jobs = [item["id"] for item in api.wait(path)["items"]]
    api.call("DELETE", f"/v1/jobs/{jobs[0]}")
    seen, reason = api.get(path), f"1 of its 4 items was deleted ({jobs[0]})"
    assert (seen["review"], seen["reason"]) == ("waiting", reason)
    assert history(seen) == [(1, "approved", None), (2, "waiting", reason)]
    eventually(lambda: any(reason.encode() in each.body for each in mock.received))
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")
    api.call("DELETE", f"/v1/jobs/{jobs[1]}")
    assert api.refusal("POST", f"{path}/approve", {"review": "waiting", "revision": 2}).code == "review_changed"
    api.post(f"{path}/reject")
    api.call("DELETE", f"/v1/jobs/{jobs[2]}")
    assert api.get(path)["review"] == "rejected"


def test_a_stale_review_is_refused_and_no_reason_is_lost(api):
    api.wait(path := order_of(api, 1, documents.plain(RED, (9, 9))))
    seen, name = {"review": "waiting", "revision": 1}, unique()
    key = api.post("/v1/keys", {"name": name, "scopes": ["composition"]})["key"]
    api.raw("POST", f"{path}/reject", json=seen | {"reason": "blurry"}, headers={"Authorization": f"Bearer {key}"})
    stale = api.refusal("POST", f"{path}/approve", seen)
    assert (stale.status, stale.code, "blurry" in stale.detail) == (409, "review_changed", True)
    api.post(f"{path}/reject", {"reason": "and too red"})
    api.post(f"{path}/recompose")
    api.wait(path)
    assert [api.refusal("POST", f"{path}/{verb}", seen).status for verb in ("approve", "reject")] == [409, 409]
    done = api.post(f"{path}/approve", seen | {"revision": 2})
    assert history(done) == [
        (1, "waiting", "serious findings: low_resolution"),
        (1, "rejected", "blurry"),
        (1, "rejected", "and too red"),
        (2, "waiting", "serious findings: low_resolution; it was rejected before"),
        (2, "approved", None),
    ]
    assert [each["reviewer"] for each in done["reviews"][:2]] == [None, name]


def test_a_review_that_changed_and_came_back_is_noticed_and_a_repeated_request_decides_once(api):
    path = f"/v1/submissions/{submit(api, template(api))['id']}"
    seen = api.post(f"{path}/reject", {"reason": "blurry"})
    verdict, once = {"revision": 1, "review": "rejected"}, {"Idempotency-Key": unique()}
    assert [api.post(f"{path}/approve", verdict, headers=once)["review"] for _ in range(2)] == ["approved"] * 2
    api.post(f"{path}/reject", {"reason": "cancelled"})
    assert api.post(f"{path}/approve", verdict, headers=once)["review"] == "rejected"
    stale = verdict | {"review_count": len(seen["reviews"])}
    assert api.refusal("POST", f"{path}/approve", stale).code == "review_changed"


def test_deleting_a_print_file_sends_its_order_back_to_review_and_deleting_a_thumbnail_does_not(api):
    order = submit(api, template(api), output={"format": "pdf"})
    image, states = order["items"][0]["images"][0], []
    for part in ("thumbnail", "file"):
        api.call("DELETE", f"/v1/files/{image[part]['id']}")
        now = api.get(f"/v1/submissions/{order['id']}")
        states.append((now["review"], now["revision"], now["reason"]))
    assert states == [("approved", 1, None), ("waiting", 2, "a print file was deleted")]


def test_a_job_is_not_retried_without_its_file(api):
    photo, document = api.send(b"no picture"), api.send(b"")
    item = submit(api, template(api, FRAME), {"uploads": {"photo": photo}})["items"][0]
    for job, file in ((item, photo), (api.convert(document), document)):
        api.call("DELETE", f"/v1/files/{file}")
        assert api.refusal("POST", f"/v1/jobs/{job['id']}/retry").code == "unknown_source"
        assert api.get(f"/v1/jobs/{job['id']}")["status"] == "failed"


def test_an_item_is_not_recomposed_from_its_own_result(api):
    order = submit(api, template(api, FRAME), {"uploads": {"photo": api.send(documents.plain(RED))}})
    item = order["items"][0]
    change = {"id": item["id"], "instances": [{"uploads": {"photo": item["images"][0]["file"]["id"]}}]}
    assert (
        "upload a copy" in api.refusal("POST", f"/v1/submissions/{order['id']}/recompose", {"items": [change]}).detail
    )
