"""Every price at one moment, as a CSV file."""

from collections.abc import Iterator

from backroom.backbone.stores import database as db
from backroom.pricing.feeds import spreadsheet
from backroom.pricing.feeds.jobs import ExportJob, FeedAttempt, FeedResult
from backroom.pricing.rules.display.quotes import Quoter
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.values import times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import catalogue, timelines
from backroom.pricing.timelines import prices

_COLUMNS = ("sku", "title", "track", "total", "currency", "starts_at", "ends_at", "prior_price", "formula")
# These follow `deleted`, so that the columns of earlier releases keep their places.
_LAST_COLUMNS = ("goods", "reduction_percent")
_PAGE = 2000


def write(attempt: FeedAttempt, request: ExportJob) -> FeedResult:
    path, count = attempt.scratch / "prices.csv", 0
    since = request.changed_since
    columns = [*_COLUMNS, *["deleted"] * (since is not None), *_LAST_COLUMNS]
    timelines.await_writers()
    with db.transaction(snapshot=True), spreadsheet.writer(path) as write_row:
        write_row(columns)
        for row in _rows(request.at, request.track, request.region, since):
            write_row(map(row.get, columns))
            count += 1
    return FeedResult(files=[attempt.store(path, path.name, "text/csv")], rows=count)


def _rows(at: int | None, track: str, region: str, since: int | None) -> Iterator[dict[str, object]]:
    days = PricingSettings.current().prior_price_days  # this query starts the snapshot, so take `now` after it
    after, now = "", times.now()
    at = at or now
    while rows := timelines.page(after, _PAGE, since, now):
        after, records = rows[-1].sku, catalogue.stored("skus", (row.sku for row in rows))
        decoder = Decoder(timelines.rule_documents(rows))
        found = prices.covering({row.sku: each for row in rows if (each := row.decoded(decoder))}, at)
        for row in rows:
            if row.sku in found:
                quoter = Quoter(*found[row.sku], track, region, lambda: days, with_conditional=False)
                prior_price, reduction_percent = quoter.reduction(at)
                yield {
                    **quoter.interval(quoter.timeline.segment(at)),
                    "sku": row.sku,
                    "title": records[row.sku].record.get("title"),
                    "track": track,
                    "currency": quoter.timeline.sku.currency,
                    "prior_price": prior_price,
                    "reduction_percent": reduction_percent,
                    "deleted": "false",
                }
            elif since is not None:
                yield {"sku": row.sku, "deleted": "true"}
