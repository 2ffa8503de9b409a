import json

import pytest

from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws, queues
from support.api import unique


class Number(queues.Message):
    n: int = 0


QUEUE = queues.Queue("QUEUE", Number)


@pytest.fixture
def receive(monkeypatch):
    sqs = aws.client("sqs")
    monkeypatch.setenv("QUEUE", url := sqs.create_queue(QueueName=unique())["QueueUrl"])

    def drain():
        while messages := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            yield from (json.loads(message["Body"]) for message in messages)

    return drain


def test_more_than_a_batch_is_sent_with_the_id_of_its_request(receive):
    logger.set_correlation_id("request-1")
    assert QUEUE.send([Number(n=n) for n in range(25)]) == 25
    assert sorted((m["n"], m["correlation_id"]) for m in receive()) == [(n, "request-1") for n in range(25)]


def test_a_delayed_message_is_not_there_yet(receive):
    assert QUEUE.send([Number()], delay=600) == 1
    assert list(receive()) == []


def test_a_lost_queue_does_not_fail_the_sender(receive, monkeypatch, moto_url):
    monkeypatch.setenv("QUEUE", f"{moto_url}/123456789012/gone")
    assert QUEUE.send([Number()]) == 0


def test_only_the_messages_that_failed_come_back():
    bodies = {"good": '{"n": 1}', "poison": "not json", "failing": '{"n": 0}', "also good": '{"n": 2}'}
    event = {"Records": [{"messageId": name, "body": body} for name, body in bodies.items()]}
    reply = QUEUE.consume(event, None, lambda message: 1 / message.n)
    assert reply == {"batchItemFailures": [{"itemIdentifier": "poison"}, {"itemIdentifier": "failing"}]}
