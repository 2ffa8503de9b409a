import os

import pytest

from backroom.backbone.stores import aws
from backroom.backbone.stores import database as db
from support import documents
from support.api import at_once, eventually, tick, unique


def marks():
    return aws.client("dynamodb").scan(TableName=os.environ["MARKS_TABLE"])["Items"]


def forget_all_marks():
    for item in marks():
        aws.client("dynamodb").delete_item(TableName=os.environ["MARKS_TABLE"], Key={"name": item["name"]})


def jobs_of(tag):
    return db.column("SELECT id FROM jobs WHERE metadata->>'tag' = :tag", tag=tag)


@pytest.fixture
def conversion(api):
    return {"source": api.send(documents.word(unique())), "metadata": {"tag": unique()}}


def test_32_requests_at_once_with_one_key_make_one_job(api, inside, conversion):
    headers = {"Idempotency-Key": unique()}
    replies = at_once(32, lambda: api.raw("POST", "/v1/conversions", json=conversion, headers=headers))
    ((status, body, location),) = {(reply.status_code, reply.text, reply.headers["Location"]) for reply in replies}
    job = api.wait(location)
    assert (status, jobs_of(conversion["metadata"]["tag"]), len(job["attempts"])) == (202, [job["id"]], 1)
    assert job["id"] in body


@pytest.mark.parametrize("forgetful", [False, True])
def test_the_same_body_gives_the_same_answer_and_another_is_refused(api, inside, conversion, forgetful):
    headers = {"Idempotency-Key": unique()}
    first = api.post("/v1/conversions", conversion, headers=headers)
    for _ in range(2):
        if forgetful:
            forget_all_marks()
        refusal = api.refusal("POST", "/v1/conversions", conversion | {"priority": "low"}, headers=headers)
        assert (refusal.status, refusal.code) == (422, "idempotency_key_reused")
        assert api.post("/v1/conversions", dict(reversed(conversion.items())), headers=headers) == first
    assert jobs_of(conversion["metadata"]["tag"]) == [first["id"]]


def test_a_repeat_does_not_bring_back_work_that_was_erased(api, inside, conversion):
    headers = {"Idempotency-Key": unique()}
    first = api.post("/v1/conversions", conversion, headers=headers)
    api.call("DELETE", f"/v1/jobs/{first['id']}")
    forget_all_marks()
    assert api.post("/v1/conversions", conversion, headers=headers) == first
    assert jobs_of(conversion["metadata"]["tag"]) == []


def test_a_refused_request_does_not_use_up_its_key(api, conversion):
    headers = {"Idempotency-Key": unique()}
    assert api.refusal("POST", "/v1/conversions", {"source": "file_none"}, headers=headers).code == "unknown_source"
    assert api.post("/v1/conversions", conversion, headers=headers)["status"] == "pending"


def test_callers_do_not_share_keys(api):
    headers = {"Idempotency-Key": unique()}
    callers = (api, api, api.with_scopes("conversion"))
    mine, again, theirs = (caller.post("/v1/files", data=b"x", headers=headers)["id"] for caller in callers)
    assert mine == again != theirs


@pytest.mark.parametrize(
    ("path", "body", "field", "table"),
    [
        ("/v1/keys", {"name": "a", "scopes": ["captcha"]}, "key", "keys"),
        ("/v1/captcha/sites", {"name": "a", "hostnames": ["a.example"]}, "secret", "captcha_sites"),
    ],
)
def test_a_secret_is_repeated_without_having_been_stored(api, inside, path, body, field, table):
    headers = {"Idempotency-Key": unique()}
    first, again = (api.post(path, body, headers=headers) for _ in range(2))
    assert first == again
    assert first[field] not in str([marks(), db.rows("SELECT * FROM requests"), db.rows(f"SELECT * FROM {table}")])


def test_a_key_is_forgotten_once_its_work_has_expired_and_not_before(api, stack, inside, conversion):
    old, recent = (api.post("/v1/conversions", conversion, headers={"Idempotency-Key": unique()})["id"] for _ in "ab")
    assert [api.wait(f"/v1/jobs/{each}")["status"] for each in (old, recent)] == ["completed"] * 2
    db.run("UPDATE jobs SET ended_at = now() - interval '31 days' WHERE id = :id", id=old)
    db.run("UPDATE requests SET created_at = now() - interval '31 days' WHERE work_id = ANY(:ids)", ids=[old, recent])
    api.set(conversion={"retention_days": 30})
    remembered = "SELECT work_id FROM requests WHERE work_id = ANY(:ids)"
    eventually(lambda: tick(stack, "Sweeper") and db.column(remembered, ids=[old, recent]) == [recent])
