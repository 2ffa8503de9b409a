"""Starting imports and exports. An import's job reads the file; its change then goes the way of any other."""

from typing import Any
from zoneinfo import ZoneInfo

from backroom.backbone.files import sources, stored_files
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle as job_lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Groups, JobKind
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.feeds.options import ExportRequest, FileOptions
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import changes
from backroom.pricing.timelines import prices


def start_import(source: str, file: FileOptions, zone: ZoneInfo, call: ApiCall, **options: Any) -> str:
    change_id = call.id("chg")
    with db.transaction():
        if call.is_first(change_id):
            sources.check([source], call.key)
            changes.add(change_id, "file", "reading", **options)
            request = {"source": source, "options": file.model_dump(by_alias=True), "time_zone": zone.key}
            job_lifecycle.submit(
                FEEDS,
                call.id("job"),
                request,
                engines=["import"],
                inputs=[source],
                metadata=options["metadata"],
                group_id=change_id,
            )
    job_lifecycle.dispatch(FEEDS)
    return change_id


def start_export(request: ExportRequest, call: ApiCall) -> str:
    job_id, zone = call.id("job"), request.zone(PricingSettings.current())
    moments = {
        name: prices.parse_time(text, zone) if (text := getattr(request, name)) else None
        for name in ("at", "changed_since")
    }
    with db.transaction():
        if call.is_first(job_id):
            asked = moments | {"track": request.track, "region": request.region or ""}
            job_lifecycle.submit(FEEDS, job_id, asked, engines=["export"], metadata=request.metadata)
    job_lifecycle.dispatch(FEEDS)
    return job_id


def _settle(change_id: str) -> None:
    """Move a change on when its file has been read, or could not be."""
    change, job = changes.get(change_id), next(iter(jobs.in_group(change_id)), None)
    if change is None:
        return
    if job is None:  # erased, and with it what the change quotes of the file
        changes.update(change_id, report=None, error=change.error and change.error | {"detail": "erased with its job"})
    if change.stage != "reading":
        return
    if job is None:
        lifecycle.fail(change_id, "cancelled", "its job was deleted before the file had been read")
    elif job.error:
        lifecycle.fail(change_id, job.error.code, job.error.detail)
    elif job.status == "completed" and job.result:
        changes.update(
            change_id, stage="applying", report=job.result["report"], bad_rows=next(iter(job.result["files"]), None)
        )
    else:  # retried: it takes its turn anew, behind what has been accepted since
        changes.reopen(change_id)


FEEDS = JobKind(
    PricingSettings, dict, dict, stored_files.with_files, Groups(lambda change_id, _erased: _settle(change_id))
)
