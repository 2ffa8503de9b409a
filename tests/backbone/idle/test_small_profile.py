"""The small profile on a real stack. Time passes by giving the ticks a later scheduled time."""

import json
import socket
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs

import pytest

from backroom.backbone.errors import Outage
from backroom.backbone.http.api import Api as HttpHandler
from backroom.backbone.idle import waking
from backroom.backbone.stores import connections
from backroom.backbone.stores import database as db
from backroom.local import project
from backroom.local.stack import template
from backroom.local.stack.services import postgres
from backroom.local.stack.stack import Stack
from backroom.operations.api import keys
from support import worlds
from support.api import Api, eventually, unique
from support.pricing import CHANGES, coupon_for, ended

TICKS = template.scheduled(template.load())
OTHER_SESSIONS = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("small"), profile="small") as running:
        events = running.cloud.client("events")
        for rule in events.list_rules()["Rules"]:
            events.disable_rule(Name=rule["Name"])
        yield running


@pytest.fixture
def api(stack):
    with closing(Api(stack.client.url, stack.client.key)) as client:
        client.set(captcha={"stock": 2}, pricing={"recalibrate_hours": 0})
        yield client


@pytest.fixture
def sql(stack):
    """Statements of which the stack knows nothing."""
    with postgres.connect(stack.postgres.login) as connection:
        yield connection.run


def ticks_that_run(stack, moment):
    moment += timedelta(microseconds=time.monotonic_ns() % 1_000_000)  # a repeated time would be skipped
    return {name for name in TICKS if "skipped" not in stack.cloud.invoke(name, {"time": moment.isoformat()})}


def settle(stack, after=2 * HOUR):
    """Run the ticks until all are skipped. Returns that moment: it has no full sweep within the next hour."""
    moment = datetime.now(UTC) + after
    moment += 2 * HOUR if moment.hour % 12 >= 10 else timedelta()
    eventually(lambda: not ticks_that_run(stack, moment), 20)
    return moment


def received(mock, event_type):
    return [event["data"] for event in (json.loads(each.body) for each in mock.received) if event["type"] == event_type]


@pytest.fixture
def hook(api, mock):
    api.set(outbound={"allow": [mock.address]})
    created = api.post("/v1/webhooks", {"url": mock.url})
    yield created
    api.call("DELETE", f"/v1/webhooks/{created['id']}")


def test_an_idle_stack_opens_no_connection_between_two_full_sweeps(stack, api, sql, hook, mock):
    api.post("/v1/captcha/sites", {"name": "shop", "hostnames": ["shop.example"], "types": ["slider"]})
    api.post("/v1/pricing/feeds", {})
    assert api.convert(api.send(b""))["status"] == "failed"
    change = api.post(CHANGES, {"skus": [{"id": unique(), "price": "10", "currency": "EUR"}]})
    assert api.get(f"{CHANGES}/{change['id']}", wait=20)["status"] == "completed"  # it waits for no cache
    assert api.raw("GET", "/health").json() == {"status": "ok", "stores": {"database": "up", "files": "up"}}

    midnight = (datetime.now(UTC) + timedelta(days=2)).replace(hour=0, minute=0, second=0)
    eventually(lambda: not ticks_that_run(stack, midnight), 20)
    sqs, queues = stack.cloud.client("sqs"), [url for name, url in stack.cloud.resources.items() if "Queue" in name]
    counters = ["ApproximateNumberOfMessages" + each for each in ("", "NotVisible", "Delayed")]

    def is_empty(url):
        found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=counters)["Attributes"]
        return {found[name] for name in counters} == {"0"}

    eventually(lambda: all(is_empty(url) for url in queues if url.startswith("http")))
    eventually(lambda: not ticks_that_run(stack, midnight), 20)
    sql(f"SELECT pg_terminate_backend(pid, 5000) {OTHER_SESSIONS}")

    for minutes in (*range(1, 720, 60), 719):
        assert ticks_that_run(stack, midnight + minutes * MINUTE) == set()
    assert sql(f"SELECT count(*) {OTHER_SESSIONS}") == [[0]]  # a function keeps the connection that it opens
    assert ticks_that_run(stack, midnight + 12 * HOUR) == set(TICKS)
    assert sql(f"SELECT count(*) {OTHER_SESSIONS}") >= [[len(TICKS)]]
    assert ticks_that_run(stack, midnight + 12 * HOUR + MINUTE) == set()
    assert received(mock, "pricing.completed")  # the feed was made
    api.call("DELETE", f"/v1/pricing/feeds/{api.get('/v1/pricing/feeds')['items'][0]['id']}")


def test_a_write_makes_every_tick_run_and_a_read_none(stack, api):
    moment = settle(stack)
    api.get("/v1/status")
    assert ticks_that_run(stack, moment) == set()
    api.post("/v1/keys", {"name": unique(), "scopes": ["pricing"]})
    assert ticks_that_run(stack, moment) == set(TICKS)


def test_work_is_found_when_dynamodb_has_lost_its_marks(stack, api, sql, hook, mock):
    moment = settle(stack)
    sql("""INSERT INTO outbox (id, type, subject, body) VALUES ('evt_1', 'a.b', 'c', '{"type": "a.b", "data": 1}')""")
    assert ticks_that_run(stack, moment) == set()
    stack.cloud.client("dynamodb").delete_item(
        TableName=stack.cloud.resources["Marks"], Key={"name": {"S": "activity"}}
    )
    assert ticks_that_run(stack, moment) == set(TICKS)
    assert eventually(lambda: received(mock, "a.b")) == [1]


def test_a_write_that_dynamodb_cannot_record_does_not_commit(stack, sql):
    with worlds.of_stack(stack), worlds.of({"MARKS_TABLE": "missing"}):
        assert db.value("SHOW idle_session_timeout") == "90s"  # reads go on
        with pytest.raises(Outage):
            db.run("INSERT INTO settings VALUES ('unrecorded', '{}')")
    assert sql("SELECT FROM settings WHERE section = 'unrecorded'") in ([], None)


def test_a_timed_price_change_wakes_its_tick_in_time_and_is_announced(stack, api, sql, hook, mock):
    sku, starts_at = {"id": unique(), "price": "100", "currency": "EUR"}, datetime.now(UTC) + 5 * HOUR
    ended(api, api.post(CHANGES, {"skus": [sku], **coupon_for(sku, starts_at=starts_at.isoformat())}))
    eventually(lambda: not ticks_that_run(stack, starts_at - 3 * MINUTE), 20)
    assert "PricingTick" in ticks_that_run(stack, starts_at - 2 * MINUTE)
    sql("UPDATE pricing_timelines SET next_change_at = 1 WHERE sku = :sku", sku=sku["id"])  # the time has come
    ticks_that_run(stack, starts_at)
    (timed,) = eventually(lambda: [each for each in received(mock, "price.changed") if each["change"] is None])
    assert timed["prices"][0]["sku"] == sku["id"]
    ended(api, api.post(CHANGES, {"skus": [{"id": sku["id"], "deleted": True}]}))


def test_a_deliverys_next_try_and_the_end_of_a_surge_wake_their_ticks(stack, api, sql, hook, mock):
    site = api.post("/v1/captcha/sites", {"name": "shop", "hostnames": ["shop.example"], "types": ["work"]})
    due_at = settle(stack) + 30 * MINUTE
    sql(
        """INSERT INTO deliveries (webhook_id, event_id, type, subject, body, next_try_at)
           VALUES (:webhook, 'evt_2', 'a.b', 'c', '{"type": "a.b", "data": 2}', :due_at)""",
        webhook=hook["id"],
        due_at=due_at,
    )
    surge = "INSERT INTO captcha_surges (sitekey, ends_at, visitors, doublings) VALUES (:sitekey, :due_at, 9, 2)"
    sql(surge, sitekey=site["sitekey"], due_at=due_at)
    api.set(captcha={"stock": 2})  # the stack would have written those rows itself
    eventually(lambda: not ticks_that_run(stack, due_at - MINUTE), 20)
    assert ticks_that_run(stack, due_at) == {"Sweeper", "CaptchaTick"}
    sql("UPDATE deliveries SET next_try_at = now() WHERE event_id = 'evt_2'")
    ticks_that_run(stack, due_at)
    assert eventually(lambda: received(mock, "a.b")) == [2]
    eventually(lambda: "Sweeper" not in ticks_that_run(stack, due_at), 20)
    sql("UPDATE captcha_surges SET ends_at = now(); UPDATE captcha_chores SET ran_at = ran_at - interval '2 minutes'")
    eventually(lambda: (ticks_that_run(stack, due_at), received(mock, "captcha.surge_ended"))[1], 20)


@contextmanager
def paused_database(stack, login):
    """The test's process reaches PostgreSQL through a port that, like a paused Aurora, is silent until it wakes."""
    awake, real = threading.Event(), (login["host"], login["port"])

    def pipe(source, target):
        with source, target:
            try:
                while data := source.recv(65536):
                    target.sendall(data)
            except OSError:
                return

    def serve():
        while True:
            try:
                client = listener.accept()[0]
            except OSError:
                return
            awake.wait(10)
            server = socket.create_connection(real)
            for ends in ((client, server), (server, client)):
                threading.Thread(target=pipe, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        secret = stack.cloud.add_secret(unique(), json.dumps(login | {"port": listener.getsockname()[1]}))
        with worlds.of_stack(stack), worlds.of({"DATABASE_SECRET": secret}):
            try:
                yield awake
            finally:
                awake.set()


def test_a_request_waits_for_a_waking_database_or_is_told_to_come_back(stack, api, monkeypatch):
    def create_key(name):
        event = json.loads((project.ROOT / "events/Api.json").read_text())
        event |= {"rawPath": "/v1/keys", "rawQueryString": "", "isBase64Encoded": False}
        event["body"] = json.dumps({"name": name, "scopes": ["pricing"]})
        event["headers"] = {"authorization": f"Bearer {api.key}", "idempotency-key": name}
        event["requestContext"]["http"] |= {"method": "POST", "path": "/v1/keys"}
        monkeypatch.setattr(waking, "_began_at", float("-inf"))
        return HttpHandler(keys.routes)(event, None)

    name = unique()
    monkeypatch.setattr(connections, "_PING_SECONDS", 0.5)
    with paused_database(stack, stack.postgres.login) as awake:
        with monkeypatch.context() as impatient:
            impatient.setattr(waking, "WAKE_SECONDS", 0.1)
            refusal = create_key(name)
        assert (refusal["statusCode"], refusal["headers"]["Retry-After"]) == (503, "2")
        threading.Timer(0.8, awake.set).start()
        assert create_key(name)["statusCode"] == 201
        assert waking.long_poll_deadline() < time.monotonic() + 25 - 0.5
    assert [key["name"] for key in api.get("/v1/keys")["items"]].count(name) == 1


def test_a_connection_that_postgresql_closed_for_being_idle_is_replaced(stack, sql):
    with worlds.of_stack(stack):
        pid = db.value("SELECT pg_backend_pid() FROM set_config('idle_session_timeout', '20ms', false)")
        eventually(lambda: not sql("SELECT 1 FROM pg_stat_activity WHERE pid = :pid", pid=pid))
        assert db.value("SELECT pg_backend_pid()") != pid


def test_a_secret_without_a_password_logs_in_with_an_iam_token(stack, monkeypatch):
    def connect(*, sock, password, **_):
        sock.close()
        passwords.append(password)
        raise OSError

    passwords, login = [], {name: value for name, value in stack.postgres.login.items() if name != "password"}
    secret = stack.cloud.add_secret(unique(), json.dumps(login))
    monkeypatch.setattr(connections, "Connection", connect)
    with worlds.of_stack(stack), worlds.of({"DATABASE_SECRET": secret}), pytest.raises(Outage):
        db.run("SELECT true")
    address, _, query = passwords[0].partition("/?")
    assert (address, parse_qs(query)["DBUser"]) == (f"{login['host']}:{login['port']}", [login["username"]])
    assert "X-Amz-Signature" in parse_qs(query)
