"""Reads a file into a change's parts. All of it is checked, also against the stored records, before any is applied."""

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from backroom.backbone import limits
from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.files import sources
from backroom.backbone.stores import database as db
from backroom.pricing.changes.draft import Draft, PatchResult
from backroom.pricing.changes.review.review import Review
from backroom.pricing.changes.summary import PatchSummary
from backroom.pricing.feeds import spreadsheet
from backroom.pricing.feeds.jobs import FeedAttempt, FeedResult, ImportJob
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import header as headers
from backroom.pricing.feeds.parsing import signs, tables, unread_columns
from backroom.pricing.feeds.parsing.header import Header
from backroom.pricing.feeds.parsing.rows import Row, RowReader
from backroom.pricing.rules.faults import Fault
from backroom.pricing.rules.records import LISTS, Fields, key_of
from backroom.pricing.rules.reports import Report
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import catalogue, changes, imports
from backroom.pricing.store.changes import ChangeRow
from backroom.pricing.store.imports import SeenRow

_ROWS_PER_PART = 5000
_REVIEWED_TOGETHER = 50_000
_ERRORS_SHOWN = 10
_MAX_SKIPPED_CONFLICTS = 100_000
_WAIT_SECONDS = 20  # how long to wait for older changes. After that the worker returns, and is invoked again


def read(attempt: FeedAttempt, request: ImportJob) -> FeedResult | None:
    change = changes.get(attempt.job.group_id or "")
    assert change is not None, "a change stays as long as its job"
    if not _wait_for_older_changes(change.position):
        return None
    source, bad_rows, options = attempt.scratch / "source", attempt.scratch / "bad-rows.csv", request.options
    name = sources.fetch(request.source, source)
    header = headers.find(tables.candidates(source, name, options), name, options)
    unread_columns.refuse_risky(header, options)
    _refuse_too_many_rows(header)
    zone = header.zone() or ZoneInfo(request.time_zone or PricingSettings.current().time_zone.key)

    def run(conflicting_keys: Collection[str]) -> Report:
        with db.transaction(), spreadsheet.writer(bad_rows) as write_bad_row:
            changes.drop_parts(change.id)  # an earlier attempt may have died after writing its parts
            report = _Import(change, header, options, zone, write_bad_row, conflicting_keys).run()
            attempt.save(FeedResult(files=[]))  # raises, and so rolls back, if another attempt has the job by now
        return report

    try:
        report = run(())
    except _ConflictingRows as found:  # conflicts show only at the end, so read the file again to skip their rows
        report = run(found.keys)
    files = [attempt.store(bad_rows, bad_rows.name, "text/csv")] if report["bad"] else []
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


@dataclass
class _ConflictingRows(Exception):
    """Several rows give each of these keys different values."""

    keys: set[str]


class _Import:
    """One pass over the file, in one transaction."""

    def __init__(
        self,
        change: ChangeRow,
        header: Header,
        options: FileOptions,
        zone: ZoneInfo,
        write_bad_row: Callable[[Iterable[object]], object],
        conflicting_keys: Collection[str],
    ) -> None:
        self._change, self._header, self._options, self._zone = change, header, options, zone
        self._list_name, self._conflicting_keys = header.list_name, conflicting_keys
        self._settings = PricingSettings.current()
        in_use = catalogue.some_currencies()
        usual_currency = self._settings.currency or (min(in_use) if len(in_use) == 1 else None)
        self._reader = RowReader(header, options, zone, usual_currency)
        self._summary, self._review = PatchSummary(change.dry_run), Review(dry_run=change.dry_run)
        self._unreviewed: list[PatchResult] = []
        self._write_bad_row = write_bad_row
        self._rows = self._bad = 0
        # The first bad rows, as sentences and as structured errors.
        self._sentences: list[str] = []
        self._errors: list[FieldError] = []

    def run(self) -> Report:
        self._write_bad_row([*self._header.names, "error"])
        imports.begin()
        rows = iter(self._reader)
        while chunk := list(islice(rows, _ROWS_PER_PART)):
            self._read_chunk(chunk)
        if not self._options.skip_bad_rows:
            self._refuse_bad_rows()
        self._refuse_conflicts()
        if self._options.replace:
            self._delete_absent_records()
        self._review_if_at_least(1)
        table = self._header.table
        of_file = Report(
            time_zone=self._zone.key,
            list=self._list_name,
            rows=self._rows,
            bad=self._bad,
            errors=self._sentences,
            row_errors=self._errors,
            ignored_columns=self._header.ignored,
        )
        of_table = Report(sheet=table.sheet) if table.sheet else Report(encoding=table.encoding)
        return self._summary.report() | self._review.report() | of_file | of_table

    def _read_chunk(self, chunk: list[Row]) -> None:
        self._rows += len(chunk)
        if self._conflicting_keys:
            conflict = Fault(None, "has the key of another row, and other values")
            chunk = [
                row._replace(fault=conflict) if not row.fault and self._key(row) in self._conflicting_keys else row
                for row in chunk
            ]
        readable = [row for row in chunk if not row.fault]
        draft = Draft(self._settings.currency, self._change.position, lambda: self._reader.currencies)
        results = draft.apply(self._list_name, [row.patch for row in readable], [row.currencies for row in readable])
        patches, seen = [], []
        for row in chunk:
            if row.fault:
                seen.append(self._reject(row, row.fault))
                continue
            result = next(results)
            if fault := result.fault or _wrong_currency_sign(row, result) or self._unconfirmed_large_change(result):
                seen.append(self._reject(row, fault))
                continue
            self._count(result)
            seen.append(SeenRow(result.key, row.patch.get("updated_at"), hash(str(row.patch)), row.number))
            if self._change.force or result.after != result.before:
                # Put a new record's currency into its patch. It may come from the file's currency signs, which are no
                # longer known when the patch is applied.
                currency = result.after.record.get("currency")
                is_new = currency and "currency" not in result.before.record
                patches.append(row.patch | {"currency": currency} if is_new else row.patch)
        imports.add_seen(seen)
        self._add_part(patches)

    def _unconfirmed_large_change(self, result: PatchResult) -> Fault | None:
        large = result.large_change
        if large is None or self._options.confirm_large_changes:
            return None
        problem = f"{large.problem}; if that is meant, give `confirm_large_changes`"
        return large._replace(problem=problem, plain=large.problem)

    def _count(self, result: PatchResult) -> None:
        self._summary.add(self._list_name, result)
        self._unreviewed.append(result)

    def _review_if_at_least(self, rows: int) -> None:
        if len(self._unreviewed) >= rows:
            self._review.add({self._list_name: self._unreviewed})
            self._unreviewed = []

    def _key(self, row: Row) -> str:
        return key_of(self._list_name, dict.fromkeys(LISTS[self._list_name].key_fields) | row.patch)

    def _reject(self, row: Row, fault: Fault) -> SeenRow:
        """Report a bad row. It still counts as seen, so that `replace` does not delete its record."""
        self._bad += 1
        sentence = self._reader.describe(row, fault)
        if self._options.replace and self._options.skip_bad_rows and row.lost_key:
            consequence = "Skipping it would delete its record, so nothing was applied"
            errors = [self._reader.error(row, fault), FieldError("rows", "key_unreadable", consequence)]
            raise Permanent("invalid_rows", f"{sentence}. {consequence}", errors=errors)
        if self._bad <= _ERRORS_SHOWN:
            self._sentences.append(sentence)
            self._errors.append(self._reader.error(row, fault))
        width, cells = len(self._header.names), list(map(str, row.cells))
        self._write_bad_row([*cells[:width], *[""] * (width - len(cells)), sentence, *cells[width:]])
        return SeenRow(self._key(row), None, None, row.number)

    def _add_part(self, patches: list[Fields]) -> None:
        # A row of SKUs or taxes affects one SKU that no other row does, so it can be reviewed by itself.
        self._review_if_at_least(1 if self._list_name in ("skus", "taxes") else _REVIEWED_TOGETHER)
        if patches and not self._change.dry_run:
            changes.add_part(self._change.id, {self._list_name: patches})

    def _refuse_bad_rows(self) -> None:
        if self._bad:
            more = [f"and {self._bad - _ERRORS_SHOWN:,} more rows"] if self._bad > _ERRORS_SHOWN else []
            errors = self._errors + [FieldError("rows", "more_rows", each) for each in more]
            raise Permanent("invalid_rows", f"{'; '.join(self._sentences + more)}. Nothing was applied", errors=errors)

    def _refuse_conflicts(self) -> None:
        may_skip = self._options.skip_bad_rows and not self._conflicting_keys
        conflicts = imports.conflicts(_MAX_SKIPPED_CONFLICTS if may_skip else _ERRORS_SHOWN)
        if conflicts and may_skip:
            raise _ConflictingRows({conflict.key for conflict in conflicts})
        if conflicts:
            pairs = "; ".join(f'rows {first} and {last} both are "{key}", and differ' for key, first, last in conflicts)
            errors = [
                FieldError(f"rows[{last}]", "invalid_value", f'is "{key}" like row {first}, but has other values')
                for key, first, last in conflicts
            ]
            raise Permanent("invalid_rows", f"{pairs}. Nothing was applied", errors=errors)

    def _delete_absent_records(self) -> None:
        list_name, position = self._list_name, self._change.position
        absent, stored = imports.collect_absent(list_name, position), catalogue.count(list_name)
        max_percent = self._options.max_delete_percent
        if max_percent is None:
            max_percent = self._settings.max_delete_percent
        if absent * 100 > max_percent * stored:
            problem = (
                f"the file lacks {absent:,} of the {stored:,} {list_name}, and at most {max_percent:g}% may be deleted"
            )
            raise Permanent(
                "too_many_deletions",
                f"{problem}; if it is whole, raise `max_delete_percent`. Nothing was applied",
                errors=[FieldError("max_delete_percent", "invalid_value", f"{problem}; if it is whole, allow more")],
            )
        for offset in range(0, absent, _ROWS_PER_PART):
            patches = [_deletion(list_name, record) for record in imports.absent(offset, _ROWS_PER_PART)]
            for result in Draft(self._settings.currency, position).apply(list_name, patches):
                self._count(result)
            self._add_part(patches)


def _deletion(list_name: str, record: Fields) -> Fields:
    return {field: record.get(field) for field in LISTS[list_name].key_fields} | {"deleted": True}


def _wrong_currency_sign(row: Row, result: PatchResult) -> Fault | None:
    """A fault if an amount's sign does not fit its record's currency: $4.20 must not become 4.20 yuan."""
    for field, unit in row.units.items():
        if result.currency and result.currency not in signs.currencies(unit):
            problem = f"is in {unit}, and its record in {result.currency}"
            if row.patch.get("currency"):
                plain = f"{problem}, by its currency column or the default currency"
                return Fault(field, f"{problem}, which its currency column or `defaults` gives", plain=plain)
            return Fault(
                field, f"{problem}; is this the right file? To change a stored currency, add a currency column"
            )
    return None
