"""The jobs that import and export files. An import's job only reads the file; the calculator applies its change."""

from collections.abc import Sequence
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field, RootModel

from backroom.backbone.files import sources, stored_files
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle as job_lifecycle
from backroom.backbone.jobs import store as job_store
from backroom.backbone.jobs.kinds import Groups, JobKind
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.models import Error, File, JsonObject, Model
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.feeds.options import ExportFormat, ExportRequest, FileOptions
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.queue import changes
from backroom.pricing.store.queue.changes import ChangeOptions
from backroom.pricing.timelines import prices


class ImportJob(Model):
    source: str
    options: FileOptions
    time_zone: str | None = None  # a job of release 0.1.0 has none


class ExportJob(Model):
    at: int | None
    changed_since: int | None
    track: str
    region: str
    format: ExportFormat = "csv"
    list_name: str | None = None
    only: dict[str, str] = {}  # values that a SKU's fields must have
    decimal: Literal[".", ","] = "."
    time_zone: str = "UTC"
    link: str = ""  # the stack's URL, which a Google feed gives as its channel's link
    supersedes: str | None = None  # an older job of the same feed, which this one erases

    @classmethod
    def of(cls, request: ExportRequest, base_url: str) -> "ExportJob":
        zone = request.zone(PricingSettings.current())
        return cls(
            at=prices.parse_time(request.at, zone) if request.at else None,
            changed_since=prices.parse_time(request.changed_since, zone) if request.changed_since else None,
            track=request.track,
            region=request.region or "",
            format=request.format,
            list_name=request.list_name,
            only=request.given | ({"currency": request.currency} if request.currency else {}),
            decimal=request.decimal,
            time_zone=zone.key,
            link=base_url,
        )

    @property
    def name(self) -> str:
        """Its job's name, such as "Export of prices (berlin, EUR)"."""
        what = "Google feed" if self.format == "google" else f"Export of {self.list_name or 'prices'}"
        return f"{what} ({', '.join(self.only.values())})" if self.only else what


class FeedRequest(RootModel[ImportJob | ExportJob]):
    model_config = ConfigDict(defer_build=True)


class FeedResult(Model):
    files: list[str]  # the export, or an import's bad rows
    rows: int | None = None
    report: Report | None = None
    # A Google feed is current while the records have this version, and until a sale in it ends.
    version: int | None = None
    current_until: int | None = None


class PricingJobResult(Model):
    files: list[File] = Field(description="The export, or an import's bad rows")
    rows: int | None = Field(default=None, exclude_if=lambda rows: rows is None, description="Of an export")
    report: Report | None = Field(default=None, exclude_if=lambda report: report is None, description="Of an import")


FeedAttempt = Attempt[FeedRequest, FeedResult]


def start_import(source: str, file: FileOptions, zone: ZoneInfo, call: ApiCall, options: ChangeOptions) -> str:
    change_id = call.id("chg")
    with db.transaction():
        if call.is_first(change_id):
            sources.check([source], call.key)
            changes.add(change_id, "file", "reading", options)
            job_lifecycle.submit(
                FEEDS,
                call.id("job"),
                FeedRequest(ImportJob(source=source, options=file, time_zone=zone.key)),
                engines=["import"],
                name=sources.name_of([source]),
                metadata=options.metadata,
                group_id=change_id,
            )
    job_lifecycle.dispatch(FEEDS)
    return change_id


def start_export(request: ExportRequest, call: ApiCall, base_url: str) -> str:
    job_id, export = call.id("job"), ExportJob.of(request, base_url)
    with db.transaction():
        if call.is_first(job_id):
            submit_export(job_id, export, request.metadata)
    job_lifecycle.dispatch(FEEDS)
    return job_id


def submit_export(job_id: str, export: ExportJob, metadata: JsonObject) -> None:
    job_lifecycle.submit(FEEDS, job_id, FeedRequest(export), engines=["export"], name=export.name, metadata=metadata)


def _update_change(change_id: str, _erased: Sequence[str]) -> None:
    """Called when an import's job has ended, or has been retried or erased."""
    change, job = changes.get(change_id), next(iter(job_store.in_group(change_id)), None)
    if change is None:
        return
    if job is None:
        changes.erase_file_quotes(change_id)
    if change.stage != "reading":
        return
    if job is None:
        lifecycle.fail(change_id, Error(code="cancelled", detail="its job was deleted before the file had been read"))
    elif job.error:
        lifecycle.fail(change_id, job.error)
    elif job.status == "completed" and (result := FEEDS.result_of(job)):
        changes.mark_file_read(change_id, result.report, next(iter(result.files), None))
    else:
        changes.reopen(change_id)


def _show(result: FeedResult) -> PricingJobResult:
    return PricingJobResult.from_fields(result, files=stored_files.show_existing(result.files))


FEEDS: JobKind[FeedRequest, FeedResult] = JobKind(
    PricingSettings,
    FeedRequest,
    FeedResult,
    _show,
    Groups(_update_change),
    sources_of=lambda request: [request.root.source] if isinstance(request.root, ImportJob) else [],
)
