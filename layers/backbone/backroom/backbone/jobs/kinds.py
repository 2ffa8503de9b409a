"""A job, and what a pipeline says about its kind of job."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backroom.backbone import outbox
from backroom.backbone.models import Priority, Status
from backroom.backbone.settings import JobSettings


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


@dataclass(frozen=True)
class JobKind:
    settings: type[JobSettings]
    # A stored result as the API shows it, with files in the place of their ids.
    show: Callable[[dict[str, Any]], dict[str, Any]]
    # Called with a group's id, in the transaction that ends or erases one of its jobs.
    settle_group: Callable[[str], None] | None = None
    # Whether the jobs of the group with this id send no events.
    is_silent_group: Callable[[str], bool] | None = None

    @property
    def name(self) -> str:
        return self.settings.section

    def announce(self, job: Job) -> None:
        """Call it in the transaction that ends the job."""
        data = {"id": job.id, "status": job.status, "error": job.error, "metadata": job.metadata}
        if not (job.group_id and self.is_silent_group and self.is_silent_group(job.group_id)):
            outbox.add(f"{self.name}.{job.status}", job.id, data)
        if job.group_id and self.settle_group:
            self.settle_group(job.group_id)
