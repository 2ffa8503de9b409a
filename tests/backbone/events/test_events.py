import json
import os
import socket

import pytest
from standardwebhooks import Webhook

from backroom.backbone.events import outbox
from backroom.backbone.stores import aws
from backroom.backbone.stores import database as db
from backroom.operations import deliveries
from support import documents
from support.api import eventually, tick, unique


@pytest.fixture
def webhook(api, mock):
    api.set(outbound={"allow": [mock.address]})
    made = api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["conversion.*"]})
    yield made
    api.call("DELETE", f"/v1/webhooks/{made['id']}")


def delivery_of(api, webhook, **wanted):
    found = api.get(f"/v1/webhooks/{webhook['id']}/deliveries")["items"]
    return next((delivery for delivery in found if wanted.items() <= delivery.items()), None)


def test_a_webhook_is_signed_to_the_standard_and_carries_ids_and_metadata(api, mock, webhook):
    job = api.convert(api.send(documents.word(unique())), metadata={"订单": 7})
    request = eventually(lambda: next((r for r in mock.received if job["id"].encode() in r.body), None))
    event = Webhook(webhook["secret"]).verify(request.body, request.headers)
    assert event["type"] == "conversion.completed"
    assert event["data"] == {"id": job["id"], "status": "completed", "error": None, "metadata": {"订单": 7}}


def test_a_failed_job_is_announced_too_but_not_what_was_not_asked_for(api, mock, webhook):
    api.finish(
        "/v1/pricing/changes",
        api.post("/v1/pricing/changes", {"skus": [{"id": unique(), "price": "1", "currency": "CNY"}]}),
    )
    api.convert(api.send(b""))
    eventually(lambda: delivery_of(api, webhook, status="delivered", type="conversion.failed"))
    assert {json.loads(request.body)["type"].partition(".")[0] for request in mock.received} == {"conversion"}


def test_a_failed_delivery_is_tried_again_under_the_same_id(api, mock, webhook):
    mock.replies["/hook"] = [(500, {}, b""), (204, {}, b"")]
    api.convert(api.send(b""))
    delivery = eventually(lambda: delivery_of(api, webhook, status="delivered", tries=2))
    assert [request.headers["webhook-id"] for request in mock.received].count(delivery["event_id"]) == 2


def test_tries_go_on_for_more_than_a_day_and_then_stop(api, stack, inside, mock, webhook):
    mock.replies["/hook"] = [(302, {"Location": "/elsewhere"}, b"")]
    sql = """INSERT INTO deliveries (webhook_id, event_id, type, subject, body, tries)
             VALUES (:id, 'evt_1', 'conversion.failed', 'job_1', '{}', :tries)"""
    db.run(sql, id=webhook["id"], tries=len(deliveries.BACKOFF) - 1)
    tick(stack, "Sweeper")
    eventually(lambda: delivery_of(api, webhook, event_id="evt_1", status="pending", last_error="HTTP 302"))
    assert db.value("SELECT next_try_at > now() + interval '23 hours' FROM deliveries WHERE event_id = 'evt_1'")
    db.run("UPDATE deliveries SET next_try_at = now() WHERE event_id = 'evt_1'")
    tick(stack, "Sweeper")
    eventually(lambda: delivery_of(api, webhook, event_id="evt_1", status="failed", next_try_at=None))
    assert {request.path for request in mock.received} == {"/hook"}


def test_a_webhook_to_a_private_address_or_an_unknown_event_is_refused(api, mock):
    assert api.refusal("POST", "/v1/webhooks", {"url": mock.url}).code == "address_refused"
    unknown = {"url": "https://shop.example/hook", "events": ["conversion.done"]}
    assert "conversion.completed" in api.refusal("POST", "/v1/webhooks", unknown).detail


def test_an_address_that_is_no_longer_allowed_gets_nothing(api, mock, webhook):
    api.set(outbound={"allow": []})
    api.convert(api.send(b""))
    assert "private address" in eventually(lambda: (delivery_of(api, webhook) or {}).get("last_error"))


def test_the_sweep_puts_what_the_outbox_still_holds_on_the_bus(stack, inside):
    sqs, events, name = aws.client("sqs"), aws.client("events"), unique()
    queue = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": "events.amazonaws.com"},
        "Action": "sqs:*",
        "Resource": arn,
    }
    sqs.set_queue_attributes(QueueUrl=queue, Attributes={"Policy": json.dumps({"Statement": [statement]})})
    rule = {"EventBusName": os.environ["EVENT_BUS"]}
    events.put_rule(Name=name, EventPattern=json.dumps({"source": ["backroom"], "detail-type": [name]}), **rule)
    events.put_targets(Rule=name, Targets=[{"Id": "queue", "Arn": arn}], **rule)
    outbox.add(name, "job_1", {"id": "job_1"})
    tick(stack, "Sweeper")
    (message,) = eventually(lambda: sqs.receive_message(QueueUrl=queue).get("Messages"))
    assert json.loads(message["Body"])["detail"]["data"] == {"id": "job_1"}


def test_an_event_that_the_bus_refuses_stays_in_the_outbox(inside, monkeypatch):
    monkeypatch.setattr(outbox.aws.client("events"), "put_events", refuse_all)
    with db.transaction():  # uncommitted, so that the stack's own relay cannot take it
        outbox.add("conversion.failed", subject := unique(), {})
        assert outbox.relay() == 0
        assert db.value("DELETE FROM outbox WHERE subject = :subject RETURNING true", subject=subject)


def refuse_all(Entries):
    return {"FailedEntryCount": len(Entries), "Entries": [{"ErrorCode": "ThrottlingException"}] * len(Entries)}


def test_a_webhook_that_hangs_does_not_hold_up_another(api, stack, inside, mock, webhook):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        api.set(outbound={"allow": [mock.address, address]})
        hanging = api.post("/v1/webhooks", {"url": f"http://{address}", "events": ["conversion.*"]})
        for _ in range(25):
            outbox.add("conversion.failed", "job_1", {})
            outbox.relay()
        eventually(lambda: len(mock.received) >= 25)
        assert not any(each["last_error"] for each in api.items(f"/v1/webhooks/{hanging['id']}/deliveries"))
        api.call("DELETE", f"/v1/webhooks/{hanging['id']}")
