"""One pass over an imported file: it checks each row against the stored records, and writes the change's parts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from backroom.backbone.errors import FieldError, Permanent
from backroom.pricing.changes.draft import Draft, PatchResult
from backroom.pricing.changes.review.review import Review
from backroom.pricing.changes.summary import PatchSummary
from backroom.pricing.feeds.imports.replacing import Replacement
from backroom.pricing.feeds.imports.sales import SalePatch, Sales
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.output import bad_rows
from backroom.pricing.feeds.parsing.headers.columns import SALE_PRICES, Headings
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.rows import Row, RowReader
from backroom.pricing.feeds.parsing.values import signs
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.records import LISTS, Fields, key_of
from backroom.pricing.rules.inputs.reports import Report, SkipReason
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import imports
from backroom.pricing.store.imports import SeenRow
from backroom.pricing.store.queue import changes
from backroom.pricing.store.queue.changes import ChangeRow
from backroom.pricing.store.records import catalogue

_ROWS_PER_PART = 5000
_REVIEWED_TOGETHER = 50_000
_ERRORS_SHOWN = 10
_MAX_SKIPPED_CONFLICTS = 100_000
_CONFLICT = Fault(None, "has the key of another row, and other values")


@dataclass
class ConflictingRows(Exception):
    """Several rows give each of these keys different values."""

    keys: set[str]


class ImportPass:
    """Run it in one transaction."""

    def __init__(
        self,
        change: ChangeRow,
        header: Header,
        options: FileOptions,
        zone: ZoneInfo,
        write_bad_row: bad_rows.WriteBadRow,
        conflicting_keys: Collection[str],
    ) -> None:
        self._change, self._header, self._options, self._zone = change, header, options, zone
        self._list_name, self._conflicting_keys = header.list_name, conflicting_keys
        self._settings = PricingSettings.current()
        in_use = catalogue.some_currencies()
        usual_currency = self._settings.currency or (min(in_use) if len(in_use) == 1 else None)
        self._reader = RowReader(header, options, zone, usual_currency)
        self._summary, self._review = PatchSummary(change.dry_run), Review(dry_run=change.dry_run)
        self._unreviewed: dict[str, list[PatchResult]] = defaultdict(list)
        self._replacement = Replacement(self._list_name, options)
        # Any file that sets SKUs' prices also says whether they are on sale.
        self._sales = Sales(change.dry_run) if self._list_name == "skus" else None
        self._sets_sales = not header.fields.keys().isdisjoint(("price", *SALE_PRICES))
        self._skipped = Counter[SkipReason]()
        self._write_bad_row = write_bad_row
        self._rows = self._bad = 0
        # The first bad rows, as sentences and as structured errors.
        self._sentences: list[str] = []
        self._errors: list[FieldError] = []

    def run(self) -> Report:
        imports.begin()
        rows = iter(self._reader)
        while chunk := list(islice(rows, _ROWS_PER_PART)):
            self._read_chunk(chunk)
        if not self._options.skip_bad_rows:
            self._refuse_bad_rows()
        self._refuse_conflicts()
        if self._skipped:
            self._delete(imports.collect_withdrawn(self._change.position))
        if self._options.replace and self._tells_whose_it_is():
            self._delete(self._replacement.collect_absent(self._change.position, self._settings))
        self._review_if_at_least(1)
        return self._report()

    def _tells_whose_it_is(self) -> bool:
        """False if the file has rows and none was applied. It could then be any shop's, so it replaces nothing."""
        return not self._rows or bool(self._options.within or self._summary.counts)

    def _report(self) -> Report:
        header, table = self._header, self._header.table
        if count := self._reader.unreadable_barcodes:
            detail = (
                f'{count:,} cells of "{header.heading("product")}" were left out: a spreadsheet rounded or broke them'
            )
            self._review.warnings.add("unreadable_barcode", detail)
        report = self._summary.report() | self._review.report()
        report |= Report(
            time_zone=self._zone.key,
            list=self._list_name,
            rows=self._rows,
            bad=self._bad,
            errors=self._sentences,
            row_errors=self._errors,
            ignored_columns=header.ignored,
        )
        if table.sheet:
            report["sheet"] = table.sheet
        elif table.encoding:
            report["encoding"] = table.encoding
        if header.shop:
            report |= Report(format=header.shop.name, skipped=dict(self._skipped))
        if self._options.replace:
            report["within"] = self._replacement.within
        return self._sales.added_to(report) if self._sales else report

    def _read_chunk(self, chunk: list[Row]) -> None:
        self._rows += len(chunk)
        chunk = self._without_skipped(chunk) if self._header.shop else chunk
        draft = Draft(self._settings.currency, self._change.position, lambda: self._reader.currencies)
        results = self._draft_rows(draft, chunk)
        sales = self._draft_sales(draft, chunk, results)
        patches, of_sales, seen = [], [], []
        for row in chunk:
            result, sale = results.get(row.number), sales.get(row.number)
            if row.fault or result is None:
                seen.append(self._reject(row, row.fault or _CONFLICT))
                continue
            if fault := self._fault(row, result, sale):
                seen.append(self._reject(row, fault))
                continue
            self._count(result)
            self._replacement.note(row.patch)
            # Shops let several products share a SKU. That is a conflict only if their prices differ.
            values = (row.patch.get("price") if self._header.shop else row.patch, row.sale)
            seen.append(SeenRow(result.key, row.patch.get("updated_at"), hash(str(values)), row.number))
            if self._change.force or result.after != result.before:
                # Put a new record's currency into its patch. It may come from the file's currency signs, which are no
                # longer known when the patch is applied.
                currency = result.after.record.get("currency")
                is_new = currency and "currency" not in result.before.record
                patches.append(row.patch | {"currency": currency} if is_new else row.patch)
            if sale:
                of_sales.append(sale)
        imports.add_seen(seen)
        self._add_part(patches, of_sales)

    def _without_skipped(self, chunk: list[Row]) -> list[Row]:
        skipped = [(row.skipped, row.patch.get("id")) for row in chunk if row.skipped]
        self._skipped.update(reason for reason, _ in skipped)
        imports.add_withdrawn(sku for reason, sku in skipped if sku and reason != "picture")
        return [row for row in chunk if not row.skipped]

    def _draft_rows(self, draft: Draft, chunk: list[Row]) -> dict[int, PatchResult]:
        """Maps each row's number to its result. A row that is unreadable, or contradicts another, has none."""
        conflicting = self._conflicting_keys
        rows = [row for row in chunk if not row.fault and not (conflicting and self._key(row) in conflicting)]
        results = draft.apply(self._list_name, [row.patch for row in rows], [row.currencies for row in rows])
        return {row.number: result for row, result in zip(rows, results, strict=True)}

    def _draft_sales(self, draft: Draft, chunk: list[Row], results: dict[int, PatchResult]) -> dict[int, SalePatch]:
        if not (self._sales and self._sets_sales):
            return {}
        applied = (row for row in chunk if row.number in results and results[row.number].effect not in ("bad", "stale"))
        return self._sales.draft(draft, ((row.number, row.patch, row.sale) for row in applied))

    def _fault(self, row: Row, result: PatchResult, sale: SalePatch | None) -> Fault | None:
        fault = (
            result.fault
            or _wrong_currency_sign(row, result)
            or self._replacement.fault(result)
            or self._unconfirmed_large_change(result)
        )
        of_sale = sale and (sale.result.fault or self._unconfirmed_large_change(sale.result))
        return fault or (row.sale.in_row(of_sale) if row.sale and of_sale else None)

    def _unconfirmed_large_change(self, result: PatchResult) -> Fault | None:
        large = result.large_change
        if large is None or self._options.confirm_large_changes:
            return None
        problem = f"{large.problem}; if that is meant, give `confirm_large_changes`"
        return large._replace(problem=problem, plain=large.problem)

    def _count(self, result: PatchResult) -> None:
        self._summary.add(self._list_name, result)
        self._unreviewed[self._list_name].append(result)

    def _review_if_at_least(self, rows: int) -> None:
        if sum(map(len, self._unreviewed.values())) >= rows:
            self._review.add(dict(self._unreviewed))
            self._unreviewed.clear()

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
        self._write_bad_row(row.cells, sentence)
        return SeenRow(self._key(row), None, None, row.number)

    def _add_part(self, patches: list[Fields], sales: Sequence[SalePatch]) -> None:
        """A SKU and its sale are in one part, so that no read sees the regular price without the sale."""
        part = {self._list_name: patches} if patches else {}
        if self._sales and (of_sales := self._sales.accept(sales, force=self._change.force)):
            part["activities"] = of_sales
            self._unreviewed["activities"] += [sale.result for sale in sales]
        # A row of SKUs or taxes affects one SKU that no other row does, so it can be reviewed by itself.
        self._review_if_at_least(1 if self._list_name in ("skus", "taxes") else _REVIEWED_TOGETHER)
        if part and not self._change.dry_run:
            changes.add_part(self._change.id, part)

    def _refuse_bad_rows(self) -> None:
        if self._bad:
            more = [f"and {self._bad - _ERRORS_SHOWN:,} more rows"] if self._bad > _ERRORS_SHOWN else []
            errors = self._errors + [FieldError("rows", "more_rows", each) for each in more]
            raise Permanent("invalid_rows", f"{'; '.join(self._sentences + more)}. Nothing was applied", errors=errors)

    def _refuse_conflicts(self) -> None:
        may_skip = self._options.skip_bad_rows and not self._conflicting_keys
        conflicts = imports.conflicts(_MAX_SKIPPED_CONFLICTS if may_skip else _ERRORS_SHOWN)
        if conflicts and may_skip:
            raise ConflictingRows({conflict.key for conflict in conflicts})
        if conflicts:
            pairs = "; ".join(f'rows {first} and {last} both are "{key}", and differ' for key, first, last in conflicts)
            errors = [
                FieldError(f"rows[{last}]", "invalid_value", f'is "{key}" like row {first}, but has other values')
                for key, first, last in conflicts
            ]
            if self._list_name == "skus" and "starts_at" in Headings(self._header.names, {}).by_field("history"):
                pairs += "; if these are past prices, say so with `list`"
                errors.append(FieldError("list", "invalid_value", "if these are past prices, the list is history"))
            raise Permanent("invalid_rows", f"{pairs}. Nothing was applied", errors=errors)

    def _delete(self, collected: int) -> None:
        """Delete the records that `imports` has just collected, and end the sales of those that are SKUs."""
        for offset in range(0, collected, _ROWS_PER_PART):
            patches = [_deletion(self._list_name, record) for record in imports.absent(offset, _ROWS_PER_PART)]
            draft = Draft(self._settings.currency, self._change.position)
            for result in draft.apply(self._list_name, patches):
                self._count(result)
            ended = self._sales.draft(draft, ((n, each, None) for n, each in enumerate(patches))) if self._sales else {}
            self._add_part(patches, list(ended.values()))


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
