"""The stack's own metrics: a few gauges read from PostgreSQL, so that they are right whatever crashed or ran twice."""

from collections.abc import Mapping

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from backroom.backbone.stores import database as db

Gauges = dict[str, float]

# CloudWatch charges for each name of each pipeline.
UNITS = {
    "Backlog": MetricUnit.Count,
    "BacklogSeconds": MetricUnit.Seconds,
    "Failed": MetricUnit.Count,
    "StockPercent": MetricUnit.Percent,
}


def of_work(rows: str, **values: object) -> Gauges:
    """`rows` selects each piece of work's `since`, `ended_at` and `status`. Failures are those of five minutes."""
    ((backlog, seconds, failed),) = db.rows(
        f"""SELECT count(*), coalesce(extract(epoch FROM now() - min(since)), 0),
                   (SELECT count(*) FROM ({rows}) work
                    WHERE ended_at > now() - interval '5 minutes' AND status = 'failed')
            FROM ({rows}) work WHERE ended_at IS NULL""",
        **values,
    )
    return {"Backlog": backlog, "BacklogSeconds": round(seconds), "Failed": failed}


def of_jobs(kind: str) -> Gauges:
    # In two parts, each of which has an index: the jobs that have ended are kept for ever.
    part = "SELECT queued_at AS since, ended_at, status FROM jobs WHERE kind = :kind AND"
    return of_work(f"{part} NOT admitted UNION ALL {part} admitted", kind=kind)


def publish(pipelines: Mapping[str, Gauges]) -> None:
    """Each pipeline's, and the worst of them as `all`, which one alarm can watch whichever pipelines there are."""
    worst = {
        name: max((gauges.get(name, 0) for gauges in pipelines.values()), default=0)
        for name in ("Backlog", "BacklogSeconds", "Failed")
    }
    for pipeline, gauges in {**pipelines, "all": worst}.items():
        record = EphemeralMetrics()
        record.add_dimension("Pipeline", pipeline)
        for name, value in gauges.items():
            record.add_metric(name, UNITS[name], value)
        record.flush_metrics()
