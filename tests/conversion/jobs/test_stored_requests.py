"""Where a result is delivered holds credentials, so it is stored encrypted."""

import json

from backroom.backbone.jobs.kinds import to_stored
from backroom.backbone.stores import aws
from backroom.conversion.jobs.conversions import CONVERSIONS

DESTINATION = {"url": "https://shop.example/a?signature=s3cret!", "headers": {"Authorization": "s3cret!"}}


def test_destinations_are_stored_encrypted_and_plain_ones_are_still_read(monkeypatch):
    monkeypatch.setattr(aws, "secret", lambda _: "the stack's secret")
    plain = {"source": "file_a", "deliver": DESTINATION, "adapter": {"webhook": DESTINATION}}
    request = CONVERSIONS.parse_request(plain)
    stored = to_stored(request)
    assert "s3cret!" not in json.dumps(stored)
    assert CONVERSIONS.parse_request(stored) == request
    assert request.deliver.headers == request.adapter.webhook.headers == DESTINATION["headers"]
