"""A flood of previews, while every renderer is taken."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from backroom.backbone.stores import database as db
from support import artwork
from support.api import eventually, unique

ORIGIN = "https://flood.example"


@pytest.fixture
def preview(api):
    """Ask for one as the visitor at this loopback address."""
    key = api.post("/v1/keys", {"name": unique(), "scopes": ["composition:preview"], "origins": [ORIGIN]})
    body = json.dumps({"template": artwork.template(api)})

    def ask(address):
        with closing(http.client.HTTPConnection(api.url.removeprefix("http://"), source_address=(address, 0))) as line:
            line.request("POST", "/v1/previews", body, {"Authorization": f"Bearer {key['key']}", "Origin": ORIGIN})
            with line.getresponse() as reply:
                is_readable = reply.headers["Access-Control-Allow-Origin"] in ("*", ORIGIN)
                return reply.status, reply.headers["Retry-After"], is_readable

    ask.key_id = key["id"]
    return ask


def take_all(name, count):
    assert all(db.try_lock(name, seat) for seat in range(1, count + 1))


def test_previews_that_cannot_be_drawn_are_told_to_come_back_and_hold_up_no_other_route(api, inside, preview):
    with db.transaction(), ThreadPoolExecutor(40) as pool:
        take_all("previews", 3)
        flood = [pool.submit(preview, f"127.0.0.{2 + number % 10}") for number in range(40)]
        eventually(lambda: db.value("SELECT count(*) > 6 FROM pg_locks WHERE locktype = 'advisory'"))
        assert [api.raw("GET", path).status_code for path in ("/health", "/v1/jobs")] == [200, 200]
        assert sum(each.done() for each in flood) < 20
        assert {each.result() for each in flood} == {(429, "2", True)}


def test_a_visitor_who_has_used_up_their_share_leaves_a_renderer_for_another(inside, preview):
    with db.transaction():
        take_all(f"previews {preview.key_id} 127.0.0.2/32", 2)
        take_all("previews", 2)
        assert [preview(address)[0] for address in ("127.0.0.2", "127.0.0.3")] == [429, 200]
