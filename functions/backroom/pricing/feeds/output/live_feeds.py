"""Google Merchant feeds at lasting links. Each is the file of an export's job, made again when prices have changed."""

import secrets
from datetime import datetime

from backroom.backbone import crypto, limits
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.files import stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle as job_lifecycle
from backroom.backbone.jobs import store as job_store
from backroom.backbone.models import File, Model, Page, page
from backroom.backbone.stores import database as db
from backroom.pricing.feeds.jobs import FEEDS, ExportJob, FeedResult, submit_export
from backroom.pricing.feeds.options import ExportRequest, Selection
from backroom.pricing.rules.values import times
from backroom.pricing.store import feeds
from backroom.pricing.store.feeds import FeedRow
from backroom.pricing.store.queue import batches

_REFRESH_MINUTES = 15  # how often the tick makes a feed again, if prices keep changing
_WAIT_SECONDS = 10  # a fetch may wait twice, and the gateway cuts it off at 30


class Feed(Model):
    id: str
    shop: str | None = None
    marketplace: str | None = None
    currency: str | None = None
    track: str
    region: str | None
    time_zone: str
    created_at: datetime


def create(selection: Selection, call: ApiCall, base_url: str) -> tuple[Feed, str]:
    """Returns the feed and its link's token. Only the token's hash is stored."""
    feed_id, token = call.id("feed"), call.secret().hex()
    export = ExportJob.of(ExportRequest(**dict(selection), format="google"), base_url)
    with db.transaction():
        if call.is_first(feed_id):
            db.lock("pricing feeds")
            if len(feeds.newest(0, limits.PRICE_FEEDS)) >= limits.PRICE_FEEDS:
                raise Problem(422, "too_large", f"a stack has at most {limits.PRICE_FEEDS} feeds; delete one first")
            feeds.add(feed_id, crypto.hash_token(token), export.model_dump(mode="json"))
        feed = feeds.lock(feed_id)
    if feed is None:  # the request is a repeat, and its feed has been deleted since
        raise not_found("feed", feed_id)
    return _show(feed), token


def list_feeds(after: int, limit: int) -> Page[Feed]:
    return page(feeds.newest(after, limit + 1), limit, _show)


def delete(feed_id: str) -> None:
    feed = feeds.delete(feed_id)
    if feed is None:
        raise not_found("feed", feed_id)
    job_lifecycle.erase(FEEDS, [job_id for job_id in (feed.latest_job, feed.previous_job) if job_id])


def current_file(token: str) -> File:
    """The feed's file, made now if it is out of date. If that takes too long, the last one that was made."""
    token_hash = crypto.hash_token(token)
    for _ in range(2):  # a job that was already running may have begun before the last change
        feed = _find(token_hash)
        if _is_current(feed):
            break
        job_id, is_new = _start_job(feed.id)
        job_lifecycle.dispatch(FEEDS)
        long_polling.until(lambda job_id=job_id: not job_store.is_running(job_id), _WAIT_SECONDS)  # type: ignore[misc]
        if is_new:
            break
    feed = _find(token_hash)
    result = _result(feed.latest_job) or _result(feed.previous_job)
    files = stored_files.show_existing(result.files) if result else []
    if not files:
        raise Problem(503, "unavailable", "this feed is being made; fetch it again in a minute", {"Retry-After": "60"})
    return files[0]


def refresh_due() -> int:
    """Queue the feeds that are out of date, so that a large one is ready when it is fetched. The sweep starts them."""
    due = [feed for feed in feeds.not_started_within(_REFRESH_MINUTES) if not _is_current(feed)]
    return sum(_start_job(feed.id)[1] for feed in due)


def refresh_times() -> list[datetime]:
    """When `refresh_due` will make each feed again, if no record changes."""
    found, next_starts = [], feeds.next_starts(_REFRESH_MINUTES)
    for feed in feeds.newest(0, limits.PRICE_FEEDS):
        result = _result(feed.latest_job) if _is_current(feed) else None
        current_until = (result and result.current_until) or times.now()
        if feed.id in next_starts and current_until != times.NEVER:
            found.append(max(times.to_datetime(current_until), next_starts[feed.id]))
    return found


def _find(token_hash: str) -> FeedRow:
    feed = feeds.with_token(token_hash)
    if feed is None:
        raise Problem(404, "not_found", "there is no such feed; it may have been deleted")
    return feed


def _result(job_id: str | None) -> FeedResult | None:
    job = job_store.get(job_id) if job_id else None
    return FEEDS.result_of(job) if job and job.status == "completed" else None


def _is_current(feed: FeedRow) -> bool:
    result = _result(feed.latest_job)
    if result is None or result.version != batches.records_version() or times.now() >= (result.current_until or 0):
        return False
    return bool(stored_files.find(result.files))


def _start_job(feed_id: str) -> tuple[str, bool]:
    """The id of the feed's running job, and whether this call submitted it. A feed keeps at most two jobs."""
    with db.transaction():
        feed = feeds.lock(feed_id)
        if feed is None:
            return "", False
        if feed.latest_job and job_store.is_running(feed.latest_job):
            return feed.latest_job, False
        kept, dropped = feed.latest_job, feed.previous_job
        if _result(kept) is None:
            kept, dropped = dropped, kept
        job_id, export = f"job_{secrets.token_hex(12)}", ExportJob.model_validate(feed.export | {"supersedes": dropped})
        submit_export(job_id, export, {"feed": feed.id})
        feeds.set_jobs(feed.id, job_id, kept)
    return job_id, True


def _show(feed: FeedRow) -> Feed:
    export = ExportJob(**feed.export)
    fields = {"track": export.track, "region": export.region or None, "time_zone": export.time_zone} | export.only
    return Feed.model_validate({"id": feed.id, "created_at": feed.created_at, **fields})
