"""A job, and what a pipeline says about its kind of job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backroom.backbone.events import outbox
from backroom.backbone.models import Priority, Status
from backroom.backbone.settings import JobSettings

# The engine of a job that only packs a group's results into one file. It sends no event, and is no part of the group.
BUNDLE_ENGINE = "zip"


@dataclass(frozen=True)
class Job:
    id: str
    position: int
    kind: str
    group_id: str | None
    status: Status
    priority: Priority
    metadata: dict[str, Any]
    engines: list[str]
    result: dict[str, Any] | None
    error: dict[str, str] | None
    generation: int
    fence: int
    correlation_id: str | None
    created_at: datetime
    ended_at: datetime | None

    @property
    def is_bundle(self) -> bool:
        return self.engines == [BUNDLE_ENGINE]


@dataclass(frozen=True)
class Groups:
    """For a kind whose jobs belong together, as a submission's items do. Each function takes a group's id."""

    # Called in the transaction that ends, retries or erases one of its jobs, with the ids of those that were erased.
    settle: Callable[[str, Sequence[str]], None]
    # A group that has its jobs changed under its own lock gives that lock here, so that it is always taken first.
    lock: Callable[[str], object] = lambda _: None
    is_silent: Callable[[str], bool] = lambda _: False  # whether its jobs send no events


@dataclass(frozen=True)
class JobKind:
    settings: type[JobSettings]
    # A stored result as the API shows it, with files in the place of their ids.
    show: Callable[[dict[str, Any]], dict[str, Any]]
    groups: Groups | None = None

    @property
    def name(self) -> str:
        return self.settings.section

    def announce(self, job: Job) -> None:
        """Call it in the transaction that ends the job."""
        if job.is_bundle:
            return
        data = {"id": job.id, "status": job.status, "error": job.error, "metadata": job.metadata}
        if not (job.group_id and self.groups and self.groups.is_silent(job.group_id)):
            outbox.add(f"{self.name}.{job.status}", job.id, data)
        self.settle_group(job.group_id)

    def lock_group(self, group_id: str | None) -> None:
        """Call it before any of the group's jobs is locked: see "Lock order" in docs/architecture.md."""
        if group_id and self.groups:
            self.groups.lock(group_id)

    def settle_group(self, group_id: str | None, erased: Sequence[str] = ()) -> None:
        if group_id and self.groups:
            self.groups.settle(group_id, erased)
