"""CloudWatch metrics. They are gauges read from PostgreSQL, so a crash or a repeated run cannot skew them."""

from collections.abc import Mapping

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

Gauges = dict[str, float]

# Keep this list short: CloudWatch charges for each pair of metric and pipeline.
UNITS = {
    "Backlog": MetricUnit.Count,
    "BacklogSeconds": MetricUnit.Seconds,
    "Failed": MetricUnit.Count,
    "StockPercent": MetricUnit.Percent,
}


def publish(pipelines: Mapping[str, Gauges]) -> None:
    """Publish each pipeline's gauges, and their maximum as `all`, so that one alarm covers any set of pipelines."""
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
