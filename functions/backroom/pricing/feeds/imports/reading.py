"""Reads a file into a change's parts. All of it is checked, also against the stored records, before any is applied."""

import time
from collections.abc import Collection
from itertools import islice
from zoneinfo import ZoneInfo

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.backbone.files import sources
from backroom.backbone.stores import database as db
from backroom.pricing.feeds.imports import replacing
from backroom.pricing.feeds.imports.import_pass import ConflictingRows, ImportPass
from backroom.pricing.feeds.jobs import FeedAttempt, FeedResult, ImportJob
from backroom.pricing.feeds.output import bad_rows
from backroom.pricing.feeds.parsing import tables
from backroom.pricing.feeds.parsing.headers import header as headers
from backroom.pricing.feeds.parsing.headers import unread_columns
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.queue import changes

_WAIT_SECONDS = 20  # how long to wait for older changes. After that the worker returns, and is invoked again


def read(attempt: FeedAttempt, request: ImportJob) -> FeedResult | None:
    change = changes.get(attempt.job.group_id or "")
    assert change is not None, "a change stays as long as its job"
    if not _wait_for_older_changes(change.position):
        return None
    source, rejected, options = attempt.scratch / "source", attempt.scratch / "rejected", request.options
    name = sources.fetch(request.source, source)
    header = headers.find(tables.candidates(source, name, options), name, options)
    unread_columns.refuse_risky(header, options)
    _refuse_too_many_rows(header)
    options = replacing.with_defaults(options, header.list_name)
    zone = header.zone() or ZoneInfo(request.time_zone or PricingSettings.current().time_zone.key)

    def run(conflicting_keys: Collection[str]) -> Report:
        with db.transaction(), bad_rows.writer(rejected, header) as write_bad_row:
            changes.drop_parts(change.id)  # an earlier attempt may have died after writing its parts
            report = ImportPass(change, header, options, zone, write_bad_row, conflicting_keys).run()
            attempt.save(FeedResult(files=[]))  # raises, and so rolls back, if another attempt has the job by now
        return report

    try:
        report = run(())
    except ConflictingRows as found:  # conflicts show only at the end, so read the file again to skip their rows
        report = run(found.keys)
    files = [attempt.store(rejected, *bad_rows.name_and_media_type(header))] if report["bad"] else []
    return FeedResult(files=files, report=report)


def _refuse_too_many_rows(header: Header) -> None:
    """Refuse a file over the row limit early. Counting rows is twenty times as fast as checking them."""
    if header.table.most_rows > limits.IMPORT_ROWS:
        filled = filter(any, islice(header.table.rows(), header.row, None))
        if next(islice(filled, limits.IMPORT_ROWS, None), None):
            raise Permanent("too_large", f"a file has at most {limits.IMPORT_ROWS:,} rows; split it")


def _wait_for_older_changes(position: int) -> bool:
    """Wait until all older changes are applied, since the file is checked against their result. False on timeout."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while (oldest := changes.oldest_unapplied()) and oldest.position < position:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
