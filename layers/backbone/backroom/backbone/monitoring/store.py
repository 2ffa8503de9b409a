"""SQL for the status and the metrics. Each pipeline passes in a subquery that selects its jobs or other work."""

from backroom.backbone.monitoring.health import Hour
from backroom.backbone.monitoring.metrics import Gauges
from backroom.backbone.stores import database as db


def hours(ended_work: str, **values: object) -> list[Hour]:
    """Counts of completed and failed work, for this hour and each of the 23 before.

    `ended_work` is a query for the last day's work, with the columns `ended_at` and `completed`.
    """
    return db.records(
        Hour,
        f"""SELECT starts_at, coalesce(completed, 0) AS completed, coalesce(failed, 0) AS failed
            FROM generate_series(date_trunc('hour', now()) - interval '23 hours', now(), '1 hour') starts_at
            LEFT JOIN (SELECT date_trunc('hour', ended_at) AS starts_at, count(*) FILTER (WHERE completed) AS completed,
                              count(*) FILTER (WHERE NOT completed) AS failed
                       FROM ({ended_work}) work GROUP BY 1) counted
            USING (starts_at) ORDER BY starts_at""",
        **values,
    )


def gauges(work: str, **values: object) -> Gauges:
    """The backlog's size and age, and the failures of the last five minutes.

    `work` is a query with the columns `since` (when the work was queued), `ended_at` and `status`.
    """
    ((backlog, seconds, failed),) = db.rows(
        f"""SELECT count(*), coalesce(extract(epoch FROM now() - min(since)), 0),
                   (SELECT count(*) FROM ({work}) work
                    WHERE ended_at > now() - interval '5 minutes' AND status = 'failed')
            FROM ({work}) work WHERE ended_at IS NULL""",
        **values,
    )
    return {"Backlog": backlog, "BacklogSeconds": round(seconds), "Failed": failed}
