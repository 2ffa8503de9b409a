"""Messages that cannot be handled, on the real queues with a visibility of one second."""

import json

import pytest

from support.api import eventually
from support.launcher import run


@pytest.fixture
def pricing_queue(stack):
    sqs = stack.cloud.client("sqs")
    url = stack.cloud.resources["PricingQueue"]
    before = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["VisibilityTimeout", "RedrivePolicy"])["Attributes"]
    policy = json.dumps(json.loads(before["RedrivePolicy"]) | {"maxReceiveCount": 2})
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": "1", "RedrivePolicy": policy})
    yield sqs, url
    sqs.set_queue_attributes(QueueUrl=url, Attributes=before)


def test_a_poison_message_is_set_aside_alone_and_one_command_sends_it_back(stack, api, pricing_queue):
    sqs, url = pricing_queue

    def command(*words):
        return json.loads(run("dead-letters", *words, "--json", "--data", stack.folder.path).stdout)["pricing"]

    batch = [{"Id": str(number), "MessageBody": "poison" if number == 4 else "{}"} for number in range(10)]
    sqs.send_message_batch(QueueUrl=url, Entries=batch)
    api.finish(
        "/v1/pricing/changes",
        api.post("/v1/pricing/changes", {"skus": [{"id": "beside", "price": "1", "currency": "CNY"}]}),
    )
    eventually(lambda: api.get("/v1/dead-letters")["pricing"])
    assert command("redrive") == 1
    eventually(lambda: api.get("/v1/dead-letters")["pricing"])  # it was tried again, and is still poison
    assert (command("discard"), api.get("/v1/dead-letters")["pricing"]) == (1, 0)
