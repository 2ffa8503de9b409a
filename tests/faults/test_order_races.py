"""Pairs of requests about one order, sent at the same moment many times."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from support import documents
from support.artwork import FRAME, RED, submit, template

pytestmark = pytest.mark.thorough
ROUNDS = 30


@pytest.fixture
def together(api, request):
    """Sends each (method, path, body) within a few milliseconds of the others."""
    chance = Random(request.config.getoption("--seed"))

    def send(delay, method, path, body=None):
        time.sleep(delay)
        return api.raw(method, path, json=body)

    def run(*requests):
        with ThreadPoolExecutor(len(requests)) as pool:
            sent = [pool.submit(send, chance.uniform(0, 0.01), *each) for each in requests]
        return [each.result() for each in sent]

    return run


@pytest.mark.parametrize("deleted", ["photo", "template", "earlier order", "document"])
def test_work_that_is_sent_while_its_input_is_deleted_is_refused_or_completed(api, together, deleted):
    outcomes = Counter()
    for _ in range(ROUNDS):
        own, photo = (api.send(documents.plain(RED), "a.png") for _ in range(2))
        card = template(api, {"tag": "Image", "url": "a"}, FRAME, assets={"a": own})
        instance = {"uploads": {"photo": photo}}
        work = ("POST", "/v1/submissions", {"items": [{"template": card, "instances": [instance]}] * 2})
        path = f"/v1/templates/{card}" if deleted == "template" else f"/v1/files/{photo}"
        if deleted == "earlier order":
            path = f"/v1/submissions/{submit(api, card, instance)['id']}"
        if deleted == "document":
            document = api.send(b"A letter", "a.txt")
            work, path = ("POST", "/v1/conversions", {"source": document}), f"/v1/files/{document}"
        sent, deletion = together(work, ("DELETE", path))
        assert deletion.status_code in (204, 409)
        outcomes[api.wait(sent.headers["Location"])["status"] if sent.ok else sent.status_code] += 1
    print(deleted, dict(outcomes))
    assert set(outcomes) <= {"completed", 422}


@pytest.mark.parametrize("rival", ["retry", "delete item", "delete order"])
def test_recomposing_during_a_retry_or_a_deletion_never_deadlocks(api, together, rival):
    card, bad, statuses = template(api, FRAME), b"no photo", Counter()
    for _ in range(ROUNDS):
        items = [{"template": card, "instances": [{"uploads": {"photo": api.send(bad)}}]}] * 3
        path = f"/v1/submissions/{api.post('/v1/submissions', {'items': items})['id']}"
        job = f"/v1/jobs/{api.wait(path)['items'][-1]['id']}"
        other = {"retry": ("POST", f"{job}/retry"), "delete item": ("DELETE", job), "delete order": ("DELETE", path)}
        statuses.update(reply.status_code for reply in together(("POST", f"{path}/recompose", {}), other[rival]))
    print(rival, dict(statuses))
    assert set(statuses) <= {202, 204, 404, 409}
