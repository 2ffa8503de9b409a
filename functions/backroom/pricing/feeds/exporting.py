"""Every price at one moment, as a CSV file."""

from collections.abc import Iterator

from backroom.backbone import database as db
from backroom.backbone.jobs.worker import Attempt, Result
from backroom.pricing import catalogue, timelines
from backroom.pricing.feeds import spreadsheet
from backroom.pricing.rules import times
from backroom.pricing.rules.quotes import Quoter
from backroom.pricing.rules.ruleset import RuleSet

COLUMNS = ("sku", "title", "track", "total", "currency", "starts_at", "ends_at", "prior_price", "formula")
_PAGE = 2000


def write(attempt: Attempt) -> Result:
    request, path, count = attempt.request, attempt.scratch / "prices.csv", 0
    since = request["changed_since"]
    with db.transaction(snapshot=True), spreadsheet.writer(path) as write_row:
        write_row([*COLUMNS, *["deleted"] * (since is not None)])
        for row in _rows(request["at"] or times.now(), request["track"], request["region"], since):
            write_row(row)
            count += 1
    return {"files": [attempt.store(path, path.name, "text/csv")], "rows": count}


def _rows(at: int, track: str, region: str, since: int | None) -> Iterator[list[object]]:
    # A boundary that has passed counts, though its event may not have gone out yet.
    which = "document IS NOT NULL" if since is None else "(changed_at >= :since OR next_change_at <= :now)"
    rest, after, now = f"WHERE sku > :after AND {which} ORDER BY sku LIMIT {_PAGE}", "", times.now()
    while rows := timelines.select(rest, after=after, since=since, now=now):
        after, records = rows[-1].sku, catalogue.stored("skus", (row.sku for row in rows))
        known: dict[str, RuleSet] = {}
        for row in rows:
            decoded = row.decoded(known)
            if decoded is None:
                yield [row.sku, *[None] * (len(COLUMNS) - 1), "true"]
                continue
            quoter = Quoter(*decoded, track, region, with_conditional=False)
            shown = quoter.interval(decoded[0].segment(at)) | {
                "sku": row.sku,
                "title": records[row.sku].record.get("title"),
                "track": track,
                "currency": decoded[0].sku.currency,
                "prior_price": quoter.prior_price(at),
            }
            yield [*(shown[column] for column in COLUMNS), *["false"] * (since is not None)]
