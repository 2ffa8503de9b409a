"""Runs an export's job: it reads one snapshot, and writes it in the format that was asked for."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

from backroom.backbone.jobs import lifecycle as job_lifecycle
from backroom.backbone.stores import database as db
from backroom.pricing.feeds.jobs import FEEDS, ExportJob, FeedAttempt, FeedResult
from backroom.pricing.feeds.output import google_feed, rows, spreadsheet
from backroom.pricing.feeds.output.rows import Row
from backroom.pricing.feeds.parsing.headers import columns as fields
from backroom.pricing.feeds.parsing.headers import remarks
from backroom.pricing.store import feeds
from backroom.pricing.store.prices import timelines

_NUMBERS = {*fields.AMOUNTS, "percent", "total", "goods", "prior_price"}
_WIDTHS = {"title": 40, "formula": 60, "url": 40, "categories": 40}


def write(attempt: FeedAttempt, request: ExportJob) -> FeedResult:
    if request.supersedes:
        job_lifecycle.erase(FEEDS, [request.supersedes])
    path = attempt.scratch / "export"
    timelines.await_writers()
    with db.transaction(snapshot=True):
        if request.format == "google":
            version = feeds.calculated_version()
            count, until = google_feed.write(path, rows.priced_skus(request), request)
            result = FeedResult(files=[], rows=count, version=version, current_until=until)
        else:
            columns, found = rows.of_records(request) if request.list_name else rows.of_prices(request)
            write_table = _write_xlsx if request.format == "xlsx" else _write_csv
            result = FeedResult(files=[], rows=write_table(path, columns, found, request))
    kinds = {"csv": ("csv", "text/csv"), "xlsx": ("xlsx", spreadsheet.XLSX), "google": ("xml", "application/xml")}
    suffix, media_type = kinds[request.format]
    file = attempt.store(path, f"{request.list_name or 'prices'}.{suffix}", media_type)
    return result.model_copy(update={"files": [file]})


def _write_csv(path: Path, columns: Sequence[str], found: Iterable[Row], request: ExportJob) -> int:
    count, with_commas = 0, _NUMBERS.intersection(columns) if request.decimal == "," else ()
    with spreadsheet.csv_writer(path, ";" if request.decimal == "," else ",") as write_row:
        write_row(columns)
        for row in found:
            for column in with_commas:
                row[column] = (row.get(column) or "").replace(".", ",")
            write_row(map(row.get, columns))
            count += 1
    return count


def _write_xlsx(path: Path, columns: Sequence[str], found: Iterable[Row], request: ExportJob) -> int:
    """A workbook's times have no zone. Records name it in their headings, where an import looks for it."""
    count, zone, headings = 0, ZoneInfo(request.time_zone), list(columns)
    if request.list_name:
        zone = remarks.zone(f"({zone.key})") or ZoneInfo("UTC")
        headings = [f"{column} ({zone.key})" if column in fields.MOMENTS else column for column in columns]
    last = [] if request.list_name else [zone.key]
    headings += ["time_zone"] * len(last)

    def cells(row: Row) -> Iterator[object]:
        for column in columns:
            value = row.get(column)
            if value and column in fields.MOMENTS:
                yield _local(value, zone)
            else:
                yield Decimal(value) if value and column in _NUMBERS else value
        yield from last

    widths = (_WIDTHS.get(heading, max(len(heading) + 2, 20)) for heading in headings)
    with spreadsheet.xlsx_writer(path, request.list_name or "prices", widths) as write_row:
        write_row(headings)
        for row in found:
            write_row(cells(row))
            count += 1
    return count


def _local(text: str, zone: ZoneInfo) -> datetime | str:
    """The time on the zone's clock. It stays text if a cell cannot hold it, as in the hour that autumn repeats."""
    moment = datetime.fromisoformat(text).astimezone(zone)
    return moment.isoformat() if moment.fold or moment.microsecond else moment.replace(tzinfo=None)
