"""How a pipeline is doing, in GET /v1/status."""

from datetime import datetime

from backroom.backbone.models import Model


class Hour(Model):
    starts_at: datetime
    completed: int
    failed: int


class Health(Model):
    """One pipeline's state. Times and failures cover the last 24 hours."""

    backlog: int
    workers: int
    p95_ms: int | None
    stages_p95_ms: dict[str, int] = {}
    failures: dict[str, int]
    hours: list[Hour]
