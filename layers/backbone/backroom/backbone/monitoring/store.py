"""SQL that summarises any kind of work. A pipeline's store passes in the query that selects its own."""

from backroom.backbone.monitoring.health import Hour
from backroom.backbone.monitoring.metrics import Gauges
from backroom.backbone.stores import database as db


def hours(ended_work: str, **values: object) -> list[Hour]:
    """This hour and the 23 before. `ended_work` selects the last day's work, as `ended_at` and `completed`."""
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
    """`work` selects `since`, `ended_at` and `status`. Failures are counted over the last five minutes."""
    ((backlog, seconds, failed),) = db.rows(
        f"""SELECT count(*), coalesce(extract(epoch FROM now() - min(since)), 0),
                   (SELECT count(*) FROM ({work}) work
                    WHERE ended_at > now() - interval '5 minutes' AND status = 'failed')
            FROM ({work}) work WHERE ended_at IS NULL""",
        **values,
    )
    return {"Backlog": backlog, "BacklogSeconds": round(seconds), "Failed": failed}
