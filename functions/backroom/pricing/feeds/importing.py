"""Reading a file into a change's parts. All of it is checked, against the stored records too, before any is applied."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from pydantic_core import from_json

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.backbone.files import sources
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.models import JsonObject as Result
from backroom.backbone.stores import database as db
from backroom.pricing.changes.draft import Draft, PatchResult, PatchSummary
from backroom.pricing.changes.review.review import Review
from backroom.pricing.feeds import spreadsheet
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import header as headers
from backroom.pricing.feeds.parsing import signs, tables, unread_columns
from backroom.pricing.feeds.parsing.header import Header
from backroom.pricing.feeds.parsing.rows import Row, RowReader
from backroom.pricing.rules.records import LISTS, Fields, key_of
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import catalogue, changes

_PART = 5000
_REVIEWED_TOGETHER = 50_000
_FAULTS_SHOWN = 10
_MOST_CONTRADICTIONS = 100_000
_PATIENCE_SECONDS = 20


def read(attempt: Attempt) -> Result | None:
    change = changes.get(attempt.job.group_id or "")
    assert change is not None, "a change stays as long as its job"
    if not _await_turn(change.position):
        return None
    source, bad_rows = attempt.scratch / "source", attempt.scratch / "bad-rows.csv"
    name = sources.fetch(attempt.request["source"], source)
    options = FileOptions.model_validate(attempt.request["options"])
    header = headers.find(tables.candidates(source, name, options), name, options)
    unread_columns.refuse_risky(header, options)
    _count_rows(header)
    # A job of release 0.1.0 names no zone.
    zone = header.zone() or ZoneInfo(attempt.request.get("time_zone") or PricingSettings.current().time_zone.key)

    def run(repeated: Collection[str]) -> Result:
        with db.transaction(), spreadsheet.writer(bad_rows) as write_bad_row:
            changes.drop_parts(change.id)  # those of an attempt that died after writing them
            report = _Import(change, header, options, zone, write_bad_row, repeated).run()
            attempt.save({"files": []})  # which rolls all this back if the job has passed to another attempt
        return report

    try:
        report = run(())
    except _Contradictions as found:  # which show only at the end, when their first rows have been taken
        report = run(found.keys)
    return {"report": report, "files": [attempt.store(bad_rows, bad_rows.name, "text/csv")] if report["bad"] else []}


def _count_rows(header: Header) -> None:
    """Before any is checked, which takes twenty times as long."""
    if header.table.most_rows > limits.IMPORT_ROWS:
        filled = filter(any, islice(header.table.rows(), header.row, None))
        if next(islice(filled, limits.IMPORT_ROWS, None), None):
            raise Permanent("too_large", f"a file has at most {limits.IMPORT_ROWS:,} rows; split it")


def _await_turn(position: int) -> bool:
    """A file is compared with the records as the changes before it leave them."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (oldest := changes.oldest_unapplied()) and oldest.position < position:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


@dataclass
class _Contradictions(Exception):
    keys: set[str]


class _Import:
    def __init__(
        self,
        change: db.Row,
        header: Header,
        options: FileOptions,
        zone: ZoneInfo,
        write_bad_row: Callable[[Iterable[object]], object],
        repeated: Collection[str],
    ) -> None:
        self._repeated = repeated
        self._change, self._header, self._options, self._name = change, header, options, header.list_name
        self._settings = PricingSettings.current()
        self._zone, in_use = zone, catalogue.some_currencies()
        self._reader = RowReader(
            header, options, zone, self._settings.currency or (min(in_use) if len(in_use) == 1 else None)
        )
        self._tally, self._review = PatchSummary(change.dry_run), Review(dry_run=change.dry_run)
        self._unreviewed: list[PatchResult] = []
        self._write_bad_row = write_bad_row
        self._rows = self._bad = 0
        self._faults: list[str] = []

    def run(self) -> Result:
        self._write_bad_row([*self._header.names, "error"])
        # The keys met so far are kept in PostgreSQL, so that memory does not grow with the file.
        db.run("CREATE TEMPORARY TABLE in_file (key text, stamp text, digest bigint, row integer) ON COMMIT DROP")
        rows = iter(self._reader)
        while chunk := list(islice(rows, _PART)):
            self._take(chunk)
        if self._bad and not self._options.skip_bad_rows:
            more = f"; and {self._bad - _FAULTS_SHOWN:,} more rows" if self._bad > _FAULTS_SHOWN else ""
            raise Permanent("invalid_rows", f"{'; '.join(self._faults)}{more}. Nothing was applied")
        db.run("ANALYZE in_file")
        self._refuse_contradictions()
        if self._options.replace:
            self._delete_the_absent()
        self._review_gathered(1)
        table = self._header.table
        return (
            self._tally.report()
            | self._review.report()
            | {
                "time_zone": self._zone.key,
                "list": self._name,
                "rows": self._rows,
                "bad": self._bad,
                "errors": self._faults,
                "ignored_columns": self._header.ignored,
                **({"sheet": table.sheet} if table.sheet else {"encoding": table.encoding}),
            }
        )

    def _take(self, chunk: list[Row]) -> None:
        self._rows += len(chunk)
        if self._repeated:
            twice = (None, "has the key of another row, and other values")
            chunk = [
                row._replace(fault=twice) if not row.fault and self._key(row) in self._repeated else row
                for row in chunk
            ]
        readable = [row for row in chunk if not row.fault]
        draft = Draft(self._settings.currency, self._change.position, lambda: self._reader.currencies)
        laid = draft.lay(self._name, [row.patch for row in readable], [row.currencies for row in readable])
        patches, seen = [], list[tuple[str, str | None, int | None, int]]()
        for row in chunk:
            outcome = None if row.fault else next(laid)
            fault = row.fault or (outcome and (outcome.fault or _foreign_sign(row, outcome) or self._large(outcome)))
            if fault or outcome is None:
                self._reject(row, *fault or (None, ""))
                # A bad row's record is not absent, and must not be deleted for it.
                seen.append((self._key(row), None, None, row.number))
                continue
            self._count(outcome)
            seen.append((outcome.key, row.patch.get("updated_at"), hash(str(row.patch)), row.number))
            if self._change.force or outcome.after != outcome.before:
                # What only the file tells of a new record's currency goes along with it.
                currency = outcome.after.record.get("currency")
                is_new = currency and "currency" not in outcome.before.record
                patches.append(row.patch | {"currency": currency} if is_new else row.patch)
        db.copy("in_file", seen)
        self._keep(patches)

    def _large(self, outcome: PatchResult) -> tuple[str, str] | None:
        if outcome.suspicious_move is None or self._options.confirm_large_changes:
            return None
        field, how = outcome.suspicious_move
        return field, f"{how}; if that is meant, give `confirm_large_changes`"

    def _count(self, outcome: PatchResult) -> None:
        self._tally.add(self._name, outcome)
        self._unreviewed.append(outcome)

    def _review_gathered(self, at_least: int) -> None:
        if len(self._unreviewed) >= at_least:
            self._review.add({self._name: self._unreviewed})
            self._unreviewed = []

    def _key(self, row: Row) -> str:
        return key_of(self._name, dict.fromkeys(LISTS[self._name].key_fields) | row.patch)

    def _reject(self, row: Row, field: str | None, problem: str) -> None:
        self._bad += 1
        said = self._reader.describe(row, field, problem)
        if self._options.replace and self._options.skip_bad_rows and row.lost_key:
            raise Permanent("invalid_rows", f"{said}. Skipping it would delete its record, so nothing was applied")
        self._faults += [said] * (self._bad <= _FAULTS_SHOWN)
        width = len(self._header.names)
        self._write_bad_row(
            [*map(str, row.cells[:width]), *[""] * (width - len(row.cells)), said, *map(str, row.cells[width:])]
        )

    def _keep(self, patches: list[Fields]) -> None:
        # Each row of these lists bears on one SKU, and on nothing that another row does.
        self._review_gathered(1 if self._name in ("skus", "taxes") else _REVIEWED_TOGETHER)
        if patches and not self._change.dry_run:
            changes.add_part(self._change.id, {self._name: patches})

    def _refuse_contradictions(self) -> None:
        """Rows with different `updated_at` say themselves which is the newer."""
        twice = db.rows(
            """SELECT key, min(row) AS first, max(row) AS last FROM in_file WHERE digest IS NOT NULL
               GROUP BY key, stamp HAVING min(digest) <> max(digest) ORDER BY 2 LIMIT :most""",
            most=_MOST_CONTRADICTIONS if self._options.skip_bad_rows and not self._repeated else _FAULTS_SHOWN,
        )
        if twice and self._options.skip_bad_rows and not self._repeated:
            raise _Contradictions({each.key for each in twice})
        if twice:
            pairs = "; ".join(f'rows {first} and {last} both are "{key}", and differ' for key, first, last in twice)
            raise Permanent("invalid_rows", f"{pairs}. Nothing was applied")

    def _delete_the_absent(self) -> None:
        """Of the records that were there at this change's turn, whatever newer changes have done since."""
        db.run(
            f"""CREATE TEMPORARY TABLE absent ON COMMIT DROP AS SELECT row_number() OVER () AS number, record
                FROM pricing_{self._name} stored LEFT JOIN (
                    SELECT DISTINCT ON (key) key, was_live FROM pricing_overtakers
                    WHERE list = :list AND change_position > :after ORDER BY key, change_position, position
                ) overtaken USING (key)
                WHERE coalesce(was_live, NOT deleted) AND NOT EXISTS (SELECT FROM in_file WHERE key = stored.key)""",
            list=self._name,
            after=self._change.position,
        )
        absent, stored = db.value("SELECT count(*) FROM absent"), catalogue.count(self._name)
        most = (
            self._settings.max_delete_percent
            if self._options.max_delete_percent is None
            else self._options.max_delete_percent
        )
        if absent * 100 > most * stored:
            detail = f"the file lacks {absent:,} of the {stored:,} {self._name}, and at most {most:g}% may be deleted"
            raise Permanent(
                "too_many_deletions", f"{detail}; if it is whole, raise `max_delete_percent`. Nothing was applied"
            )
        db.run("CREATE INDEX ON absent (number)")
        for start in range(0, absent, _PART):
            records = db.column(
                "SELECT record FROM absent WHERE number > :start AND number <= :end", start=start, end=start + _PART
            )
            patches = list(_deletions(self._name, records))
            for outcome in Draft(self._settings.currency, self._change.position).lay(self._name, patches):
                self._count(outcome)
            self._keep(patches)


def _deletions(name: str, records: list[str]) -> Iterator[Fields]:
    for record in map(from_json, records):
        yield {field: record.get(field) for field in LISTS[name].key_fields} | {"deleted": True}


def _foreign_sign(row: Row, laid: PatchResult) -> tuple[str, str] | None:
    """$4.20 must not become 4.20 yuan."""
    for field, unit in row.units.items():
        if laid.currency and laid.currency not in signs.currencies(unit):
            said = f"is in {unit}, and its record in {laid.currency}"
            if row.patch.get("currency"):
                return field, f"{said}, which its currency column or `defaults` gives"
            return field, f"{said}; is this the right file? To change a stored currency, add a currency column"
    return None
