"""Registering webhooks, and reading what was sent to them."""

import base64
from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from pydantic import Field, field_validator

from backroom.backbone import crypto
from backroom.backbone.errors import located, not_found
from backroom.backbone.files import outbound
from backroom.backbone.http.routes import After, Limit, Routes, no_content
from backroom.backbone.models import Model, Page, Url, page
from backroom.backbone.stores import database as db
from backroom.operations import pipelines
from backroom.operations.store import deliveries
from backroom.operations.store import webhooks as store
from backroom.operations.store.deliveries import DeliveryStatus

# "webhooks" is the OpenAPI tag, and "admin" is the scope that a key needs.
routes = Routes("webhooks", "admin")

EVENTS = [event for pipeline in pipelines.ALL for event in pipeline.events]


class WebhookRequest(Model):
    url: Url
    events: list[str] = Field(
        default=["*"], min_length=1, max_length=100, description='Names, or "conversion.*", or "*"'
    )

    @field_validator("events")
    @classmethod
    def _check_events(cls, events: list[str]) -> list[str]:
        known = {"*", *EVENTS, *(f"{event.partition('.')[0]}.*" for event in EVENTS)}
        if unknown := [event for event in events if event not in known]:
            raise ValueError(f'there is no event "{unknown[0]}"; there are {", ".join(EVENTS)}')
        return events


class Webhook(Model):
    id: str
    url: str
    events: list[str]


class NewWebhook(Webhook):
    secret: str = Field(description="Shown only here. A Standard Webhooks library verifies with it")


class Delivery(Model):
    event_id: str
    type: str
    status: DeliveryStatus
    tries: int
    last_error: str | None
    next_try_at: datetime | None
    created_at: datetime


@routes.post("/v1/webhooks", status_code=201)
def create_webhook(request: WebhookRequest) -> NewWebhook:
    call = routes.call
    with located("url", label=""):
        outbound.check(request.url, outbound.OutboundSettings.current().allow)
    secret = f"whsec_{base64.b64encode(call.secret()).decode()}"
    new = NewWebhook(id=call.id("hook"), url=request.url, events=request.events, secret=secret)
    with db.transaction():
        if call.is_first(new.id):
            store.add(new.id, new.url, new.events, crypto.encrypt(secret))
    return new


@routes.get("/v1/webhooks")
def list_webhooks(limit: Limit = 50, after: After = 0) -> Page[Webhook]:
    return page(store.oldest(after, limit + 1), limit, Webhook.from_fields)


@routes.delete("/v1/webhooks/<webhook_id>", status_code=204)
def delete_webhook(webhook_id: str) -> Response[None]:
    if not store.delete(webhook_id):
        raise not_found("webhook", webhook_id)
    return no_content()


@routes.get("/v1/webhooks/<webhook_id>/deliveries")
def list_deliveries(webhook_id: str, limit: Limit = 50, after: After = 0) -> Page[Delivery]:
    """Lists a webhook's deliveries, newest first. Delivered and failed ones are deleted when 30 days old."""
    if not store.exists(webhook_id):
        raise not_found("webhook", webhook_id)
    return page(deliveries.newest(webhook_id, after, limit + 1), limit, Delivery.from_fields)
