"""The SQL of the Google Merchant feeds that have lasting links."""

from datetime import datetime

from backroom.backbone.models import JsonObject, Model
from backroom.backbone.stores import database as db


class FeedRow(Model):
    id: str
    position: int
    export: JsonObject  # the request of each of its jobs
    latest_job: str | None
    previous_job: str | None  # the last one that had completed when the latest was submitted
    created_at: datetime


def add(feed_id: str, token_hash: str, export: JsonObject) -> None:
    sql = "INSERT INTO pricing_feeds (id, token_hash, export) VALUES (:id, :token_hash, :export)"
    db.run(sql, id=feed_id, token_hash=token_hash, export=export)


def lock(feed_id: str) -> FeedRow | None:
    return db.record(FeedRow, "SELECT * FROM pricing_feeds WHERE id = :id FOR UPDATE", id=feed_id)


def with_token(token_hash: str) -> FeedRow | None:
    return db.record(FeedRow, "SELECT * FROM pricing_feeds WHERE token_hash = :token_hash", token_hash=token_hash)


def newest(before: int, limit: int) -> list[FeedRow]:
    sql = "SELECT * FROM pricing_feeds WHERE position < :before ORDER BY position DESC LIMIT :limit"
    return db.records(FeedRow, sql, before=before or db.MAX_POSITION, limit=limit)


def not_started_within(minutes: int) -> list[FeedRow]:
    sql = "SELECT * FROM pricing_feeds WHERE started_at < now() - make_interval(mins => :minutes)"
    return db.records(FeedRow, sql, minutes=minutes)


def next_starts(minutes: int) -> dict[str, datetime]:
    """When `not_started_within` will list each feed, by its id."""
    sql = "SELECT id, greatest(started_at + make_interval(mins => :minutes), now()) FROM pricing_feeds"
    return db.pairs(sql, minutes=minutes)


def set_jobs(feed_id: str, latest: str, previous: str | None) -> None:
    sql = "UPDATE pricing_feeds SET latest_job = :latest, previous_job = :previous, started_at = now() WHERE id = :id"
    db.run(sql, id=feed_id, latest=latest, previous=previous)


def delete(feed_id: str) -> FeedRow | None:
    return db.record(FeedRow, "DELETE FROM pricing_feeds WHERE id = :id RETURNING *", id=feed_id)


def calculated_version() -> int | None:
    """The version of the records, if every stored price follows from it. None while SKUs wait to be calculated."""
    version: int | None = db.value("SELECT version FROM pricing_clock WHERE NOT EXISTS (SELECT FROM pricing_batches)")
    return version
