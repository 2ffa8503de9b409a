"""What the alarms know of pricing."""

from backroom.backbone.monitoring import metrics
from backroom.backbone.monitoring import store as monitoring


def read() -> metrics.Gauges:
    """An import is a change too. A recalibration gives way to every other change, so its age is no sign of trouble."""
    return monitoring.gauges(
        """SELECT CASE WHEN kind <> 'recalibration' THEN created_at END AS since, ended_at, status
           FROM pricing_changes"""
    )
