"""The SQL behind pricing's status page and alarms."""

from backroom.backbone.monitoring import store as summaries
from backroom.backbone.monitoring.health import Health
from backroom.backbone.monitoring.metrics import Gauges
from backroom.backbone.stores import database as db
from backroom.pricing.store.queue import batches


def gauges() -> Gauges:
    """The metrics of changes. A recalibration's age is left out, because it waits behind every other change."""
    return summaries.gauges(
        """SELECT CASE WHEN kind <> 'recalibration' THEN created_at END AS since, ended_at, status
           FROM pricing_changes"""
    )


def health() -> Health:
    recent = "FROM pricing_changes WHERE ended_at > now() - interval '1 day'"
    ((backlog, p95),) = db.rows(
        f"""SELECT (SELECT count(*) FROM pricing_changes WHERE ended_at IS NULL),
                   (SELECT round(1000 * extract(epoch FROM
                        percentile_disc(0.95) WITHIN GROUP (ORDER BY ended_at - created_at)))
                    {recent} AND status = 'completed' AND kind <> 'recalibration')"""
    )
    failures = db.pairs(f"SELECT error->>'code', count(*) {recent} AND status = 'failed' GROUP BY 1")
    hours = summaries.hours(f"SELECT ended_at, status = 'completed' AS completed {recent}")
    return Health(backlog=backlog, workers=batches.workers(), p95_ms=p95, failures=failures, hours=hours)
