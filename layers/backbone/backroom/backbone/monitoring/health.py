"""How a pipeline is doing, in GET /v1/status."""

from datetime import datetime

from backroom.backbone.models import Model
from backroom.backbone.stores import database as db


class Hour(Model):
    starts_at: datetime
    completed: int
    failed: int


class Health(Model):
    """Times and failures are those of the last 24 hours."""

    backlog: int
    workers: int
    p95_ms: int | None
    stages_p95_ms: dict[str, int] = {}
    failures: dict[str, int]
    hours: list[Hour]


def hours(ended: str, **values: object) -> list[Hour]:
    """This hour and the 23 before. `ended` selects the last day's work, as `ended_at` and whether it `completed`."""
    found = db.rows(
        f"""SELECT starts_at, coalesce(completed, 0) AS completed, coalesce(failed, 0) AS failed
            FROM generate_series(date_trunc('hour', now()) - interval '23 hours', now(), '1 hour') starts_at
            LEFT JOIN (SELECT date_trunc('hour', ended_at) AS starts_at, count(*) FILTER (WHERE completed) AS completed,
                              count(*) FILTER (WHERE NOT completed) AS failed FROM ({ended}) work GROUP BY 1) counted
            USING (starts_at) ORDER BY starts_at""",
        **values,
    )
    return [Hour(**hour._asdict()) for hour in found]
