"""Calls to the pricing API that the commands and the demo share."""

from typing import Any

from backroom.backbone.models import JsonObject
from backroom.local.client import Client

CHANGES = "/v1/pricing/changes"


def apply(client: Client, change: JsonObject) -> Any:
    """Send a change, and wait until its prices can be read."""
    return client.finish(CHANGES, client.post(CHANGES, change))


def intervals(client: Client, sku: str, **query: str | None) -> Any:
    return client.get("/v1/prices/timeline", sku=sku, **query)["intervals"]
