"""A host that stalls holds up only the work that names it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from backroom.backbone import limits
from support import artwork, documents
from support.api import eventually
from support.mock import Mock

PHOTO, DOCUMENT = documents.plain("red"), documents.word("at last")


@pytest.fixture
def answer(api, mock, monkeypatch):
    """The mock is silent until this event is set."""
    event, reply_to = threading.Event(), mock.reply_to
    mock.replies = {"/photo": [(200, {}, PHOTO)], "/document": [(200, {}, DOCUMENT)], "/down": [(503, {}, b"")]}
    monkeypatch.setattr(mock, "reply_to", lambda request: event.wait(60) and reply_to(request))
    api.set(outbound={"allow": [mock.address]})
    yield event
    event.set()


def story(job):
    return [(attempt["engine"], attempt["outcome"]) for attempt in job["attempts"]]


@pytest.mark.thorough
def test_good_work_passes_six_that_wait_for_a_silent_host_and_those_end_once_it_answers(api, mock, answer):
    template = artwork.template(api, artwork.FRAME)
    order = {"items": [{"template": template, "instances": [{"uploads": {"photo": f"{mock.url}/photo"}}]}]}
    orders = [api.post("/v1/submissions", order)["id"] for _ in range(6)]
    jobs = [api.post("/v1/conversions", {"source": f"{mock.url}/document"})["id"] for _ in range(5)]
    delivery = {"source": api.send(DOCUMENT), "deliver": {"url": f"{mock.url}/results"}}
    jobs.append(api.post("/v1/conversions", delivery)["id"])
    jobs += [api.get(f"/v1/submissions/{each}")["items"][0]["id"] for each in orders]

    assert artwork.submit(api, template, {"uploads": {"photo": api.send(PHOTO)}})["status"] == "completed"
    assert api.printed(documents.word("good")) == "good"
    eventually(lambda: all(api.get(f"/v1/jobs/{job}")["attempts"][:1] for job in jobs))
    eventually(lambda: all(api.get(f"/v1/jobs/{job}")["attempts"][0]["error"] for job in jobs))
    assert {api.get(f"/v1/jobs/{job}")["status"] for job in jobs} == {"processing"}

    answer.set()
    for job in (api.wait(f"/v1/jobs/{each}") for each in jobs):
        assert job["status"] == "completed"
        assert "is too slow" in job["attempts"][0]["error"]["detail"]
        assert len({engine for engine, _ in story(job)} - {"none"}) == 1  # none is chosen until the source is read


def test_jobs_of_a_silent_host_leave_a_slot_for_a_host_that_is_only_slow(api, mock, answer, monkeypatch):
    with Mock() as slow:
        monkeypatch.setattr(slow, "reply_to", lambda _: time.sleep(limits.STALL_SECONDS + 0.5) or (200, {}, DOCUMENT))
        api.set(outbound={"allow": [mock.address, slow.address]})
        silent = [api.post("/v1/conversions", {"source": f"{mock.url}/document"})["id"] for _ in range(2)]
        assert api.convert(f"{slow.url}/document")["status"] == "completed"
    assert sorted(len(api.get(f"/v1/jobs/{job}")["attempts"]) > 1 for job in silent) == [False, True]
    answer.set()
    assert [api.wait(f"/v1/jobs/{job}")["status"] for job in silent] == ["completed"] * 2


def test_previews_of_a_silent_host_fail_soon_and_leave_room_for_others(api, mock, answer):
    template, good = artwork.template(api, artwork.FRAME), api.send(PHOTO)

    def preview(photo):
        return api.raw("POST", "/v1/previews", json={"template": template, "uploads": {"photo": photo}})

    with ThreadPoolExecutor(6) as pool:
        silent = pool.map(preview, [f"{mock.url}/photo"] * 6)
        assert [preview(good).status_code for _ in range(3)] == [200] * 3
        codes = {reply.json()["code"] for reply in silent}
    assert codes - {"rate_limited"} == {"source_unavailable"}


def test_a_source_that_cannot_be_fetched_is_not_tried_with_the_next_engine(api, mock, answer):
    answer.set()
    failed = artwork.submit(api, artwork.template(api, artwork.FRAME), {"uploads": {"photo": f"{mock.url}/down"}})
    assert failed["error"]["code"] == "source_unavailable"
    assert story(api.get(f"/v1/jobs/{failed['items'][0]['id']}")) == [("native", "retryable")] * 3
