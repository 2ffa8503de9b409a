"""The conventions that every route keeps."""

import json
import re
from pathlib import Path

import pytest

from backroom.backbone.errors import Outage
from backroom.backbone.http.api import Api
from backroom.backbone.http.routes import Routes
from backroom.backbone.stores import connections
from backroom.backbone.stores import database as db
from backroom.local import project
from backroom.operations.api.reference import openapi
from support import documents
from support.api import eventually, tick, unique

SPEC = json.loads((Path(__file__).parents[3] / "docs/openapi.json").read_text("utf-8"))
KEYED = [
    (method.upper(), re.sub(r"\{\w+\}", "x", path), {scope for each in operation["security"] for scope in each["key"]})
    for path, operations in SPEC["paths"].items()
    for method, operation in operations.items()
    if path.startswith("/v1/")
]


def test_the_openapi_file_is_what_the_code_generates():
    assert openapi.document() == SPEC, "run `make openapi`"


@pytest.mark.parametrize(("method", "path"), [route[:2] for route in KEYED] + [("GET", "/v1/no-such-route")])
def test_every_v1_route_refuses_a_missing_or_wrong_key_before_it_reads_the_body(api, method, path):
    for headers in ({}, {"Authorization": "Bearer bk_wrong"}, {"Authorization": f"Basic {api.key}"}):
        reply = api.raw(method, path, keyed=False, headers=headers, data="{not json")
        assert (reply.status_code, reply.json()["code"]) == (401, "unauthorized")
        assert reply.headers["Content-Type"] == "application/problem+json"


@pytest.mark.parametrize("scope", ["composition", "conversion", "captcha", "pricing:read"])
def test_a_key_without_the_scope_is_refused_before_the_body_is_read(api, scope):
    narrow = api.with_scopes(scope)
    for method, path, scopes in KEYED:
        assert (narrow.raw(method, path, data="{not json").status_code == 403) == (
            scope not in scopes and f"{scope}:preview" not in scopes
        ), (method, path)


def test_keys_settings_and_webhooks_are_for_admins_alone():
    assert all(scopes == {"admin"} for _, path, scopes in KEYED if re.match("/v1/(keys|settings|webhooks)", path))


def test_a_job_and_its_result_need_their_pipelines_scope(api):
    job = api.convert(api.send(documents.word(unique())))
    paths = [f"/v1/jobs/{job['id']}", f"/v1/files/{job['result']['files'][0]['id']}"]
    converter, composer = api.with_scopes("conversion"), api.with_scopes("composition")
    assert [converter.raw("GET", path).status_code for path in paths] == [200, 200]
    assert {composer.raw(method, path).status_code for path in paths for method in ("GET", "DELETE")} == {403}
    assert {job["kind"] for job in composer.items("/v1/jobs")} <= {"composition"}


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(api, inside):
    made = api.post("/v1/keys", {"name": "printer", "scopes": ["pricing"]})
    bearer = {"Authorization": f"Bearer {made['key']}"}
    assert api.raw("GET", "/v1/prices?sku=a", headers=bearer).status_code == 200
    assert made["key"] not in str(db.rows("SELECT * FROM keys"))
    api.call("DELETE", f"/v1/keys/{made['id']}")
    assert api.raw("GET", "/v1/prices?sku=a", headers=bearer).status_code == 401


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b'{"name": "a", "scopes": ["admin"], "colour": 1}', 422, "colour: unknown field"),
        (b'{"name": "a", "scopes": ["root"]}', 422, "scopes[0]"),
        (b'{"name": "a\\u0000", "scopes": ["admin"]}', 422, "NUL"),
        (b'{"name": "\\ud800", "scopes": ["admin"]}', 400, "not JSON"),
        (b'{"name": "\xff"}', 400, "UTF-8"),
        (b'{"name": 1e999}', 400, "not JSON"),
        (b"{", 400, "not JSON"),
        (b"[]", 422, "body"),
        (b"null", 422, "body"),
        (b"", 422, "name"),
    ],
)
def test_a_bad_body_gets_a_problem_that_names_the_cause(api, body, status, said):
    refusal = api.refusal("POST", "/v1/keys", data=body)
    assert refusal.status == status
    assert said in refusal.detail


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/nowhere", 404),
        ("PUT", "/v1/keys", 405),
        ("GET", "/v1/jobs/%00", 422),
        ("GET", "/v1/jobs?limit=0", 422),
        ("GET", "/v1/jobs?staus=failed", 422),
        ("GET", "/v1/jobs?after=x", 422),
        ("GET", "/v1/jobs/x?wait=nan", 422),
    ],
)
def test_a_bad_url_gets_a_problem(api, method, path, status):
    refusal = api.refusal(method, path)
    assert refusal.status == status
    assert refusal.code != "http_error"


def test_a_list_is_read_whole_page_by_page(api):
    made = [api.post("/v1/keys", {"name": "k", "scopes": ["captcha"]})["id"] for _ in range(5)]
    assert len(api.get("/v1/keys", limit=2)["items"]) == 2
    assert [key["id"] for key in api.items("/v1/keys", limit=2)][-5:] == made


def test_settings_change_all_or_none_and_null_restores_the_default(api):
    assert api.set(conversion={"concurrency": 5})["conversion"]["concurrency"] == 5
    for wrong in ({"deadline_seconds": 5000}, {"concurrency": 0}, {"colour": 1}, {"colour": None}):
        patch = {"conversion": {"concurrency": 7}, "composition": wrong}
        assert f"composition.{next(iter(wrong))}" in api.refusal("PATCH", "/v1/settings", patch).detail
    assert api.get("/v1/settings")["conversion"]["concurrency"] == 5
    assert api.set(conversion={"concurrency": None})["conversion"]["concurrency"] == 3


def test_one_id_follows_the_work_from_the_request_to_the_worker(api, stack):
    request_id, source = unique(), api.send(documents.word(unique()))
    reply = api.raw("POST", "/v1/conversions", json={"source": source}, headers={"X-Request-Id": request_id})
    assert (reply.status_code, reply.headers["X-Request-Id"]) == (202, request_id)
    api.wait(reply.headers["Location"])

    def functions():
        records = [json.loads(line) for line in stack.folder.log.read_text().splitlines() if request_id in line]
        return {record["function"] for record in records if record["correlation_id"] == request_id}

    eventually(lambda: functions() >= {stack.cloud.resources["Api"], stack.cloud.resources["Converter"]})


@pytest.mark.parametrize("function", ["Sweeper", "CaptchaTick", "PricingTick"])
def test_a_tick_that_fires_twice_runs_once(stack, function):
    event = {"time": unique()}
    assert ["skipped" in stack.cloud.invoke(function, event) for _ in range(2)] == [False, True]
    assert "skipped" not in tick(stack, function)


@pytest.mark.parametrize(("method", "status"), [("OPTIONS", 204), ("POST", 503)])
def test_a_page_can_read_that_the_database_is_unreachable(monkeypatch, method, status):
    def refuse():
        raise Outage

    routes = Routes("files", from_browsers=True)
    routes.post("/v1/files")(lambda: None)
    monkeypatch.setattr(connections, "borrowed", refuse)
    event = json.loads((project.ROOT / "events/Api.json").read_text())
    event |= {"rawPath": "/v1/files", "headers": {"origin": "https://shop.example", "authorization": "Bearer pk_a"}}
    event["requestContext"]["http"] |= {"method": method, "path": "/v1/files"}
    reply = Api(routes)(event, None)
    assert (reply["statusCode"], reply["headers"]["Access-Control-Allow-Origin"]) == (status, "https://shop.example")
