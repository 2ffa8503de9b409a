"""Registering webhooks, and reading what was sent to them."""

import base64
from datetime import datetime
from typing import Literal

from aws_lambda_powertools.event_handler import Response
from pydantic import Field, field_validator

from backroom.backbone import crypto
from backroom.backbone.errors import not_found
from backroom.backbone.files import outbound
from backroom.backbone.http.routes import After, Limit, Routes, no_content
from backroom.backbone.models import Model, Page, Url, page
from backroom.backbone.stores import database as db
from backroom.operations import pipelines

routes = Routes("webhooks", "admin")

EVENTS = [event for pipeline in pipelines.ALL for event in pipeline.events]


class WebhookRequest(Model):
    url: Url
    events: list[str] = Field(
        default=["*"], min_length=1, max_length=100, description='Names, or "conversion.*", or "*"'
    )

    @field_validator("events")
    @classmethod
    def _known(cls, events: list[str]) -> list[str]:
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
    status: Literal["pending", "delivered", "failed"]
    tries: int
    last_error: str | None
    next_try_at: datetime | None
    created_at: datetime


@routes.post("/v1/webhooks", status_code=201)
def create_webhook(request: WebhookRequest) -> NewWebhook:
    call = routes.call
    outbound.check(request.url, outbound.OutboundSettings.current().allow)
    secret = f"whsec_{base64.b64encode(call.secret()).decode()}"
    new = NewWebhook(id=call.id("hook"), url=request.url, events=request.events, secret=secret)
    with db.transaction():
        if call.is_first(new.id):
            db.run(
                "INSERT INTO webhooks (id, url, events, secret) VALUES (:id, :url, :events, :secret)",
                **new.model_dump() | {"secret": crypto.encrypt(secret)},
            )
    return new


@routes.get("/v1/webhooks")
def list_webhooks(limit: Limit = 50, after: After = 0) -> Page[Webhook]:
    sql = "SELECT * FROM webhooks WHERE position > :after ORDER BY position LIMIT :most"
    found = db.rows(sql, after=after, most=limit + 1)
    return page(found, limit, lambda hook: Webhook(id=hook.id, url=hook.url, events=hook.events))


@routes.delete("/v1/webhooks/<webhook_id>", status_code=204)
def delete_webhook(webhook_id: str) -> Response[None]:
    if not db.value("DELETE FROM webhooks WHERE id = :id RETURNING true", id=webhook_id):
        raise not_found("webhook", webhook_id)
    return no_content()


@routes.get("/v1/webhooks/<webhook_id>/deliveries")
def list_deliveries(webhook_id: str, limit: Limit = 50, after: After = 0) -> Page[Delivery]:
    """Newest first. A delivery that has ended is listed for 30 days."""
    if not db.value("SELECT true FROM webhooks WHERE id = :id", id=webhook_id):
        raise not_found("webhook", webhook_id)
    found = db.rows(
        "SELECT * FROM deliveries WHERE webhook_id = :id AND position < :before ORDER BY position DESC LIMIT :most",
        id=webhook_id,
        before=after or 2**63 - 1,
        most=limit + 1,
    )
    return page(found, limit, lambda delivery: Delivery.model_validate(delivery._asdict(), extra="ignore"))
