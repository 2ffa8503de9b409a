"""The table `webhooks`."""

from dataclasses import dataclass

from backroom.backbone.stores import database as db


@dataclass(frozen=True)
class WebhookRow:
    id: str
    position: int
    url: str
    events: list[str]


def add(webhook_id: str, url: str, events: list[str], encrypted_secret: str) -> None:
    db.run(
        "INSERT INTO webhooks (id, url, events, secret) VALUES (:id, :url, :events, :secret)",
        id=webhook_id,
        url=url,
        events=events,
        secret=encrypted_secret,
    )


def exists(webhook_id: str) -> bool:
    return bool(db.value("SELECT true FROM webhooks WHERE id = :id", id=webhook_id))


def oldest(after: int, limit: int) -> list[WebhookRow]:
    sql = "SELECT * FROM webhooks WHERE position > :after ORDER BY position LIMIT :limit"
    return db.records(WebhookRow, sql, after=after, limit=limit)


def delete(webhook_id: str) -> bool:
    """Delete the webhook and its deliveries. Returns False if there is no such webhook."""
    return bool(db.value("DELETE FROM webhooks WHERE id = :id RETURNING true", id=webhook_id))
