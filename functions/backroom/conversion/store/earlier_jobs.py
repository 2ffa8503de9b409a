"""What conversion asks of earlier jobs. They are its cache, so erasing a job erases its entry."""

from typing import Any

from backroom.backbone.stores import database as db


def results(fingerprint: str) -> list[dict[str, Any]]:
    """The newest first."""
    return db.column(
        "SELECT result FROM jobs WHERE result->>'fingerprint' = :fingerprint ORDER BY ended_at DESC LIMIT 10",
        fingerprint=fingerprint,
    )


def is_at_work(job_id: str) -> bool:
    return bool(db.value("SELECT admitted AND status = 'processing' FROM jobs WHERE id = :id", id=job_id))


def failure_rates(profile: str) -> dict[str, float]:
    """By engine, over the last hour's latest jobs of this profile. A fault of the input is no engine's."""
    return db.pairs(
        """SELECT engine, CAST(avg(CAST(outcome <> 'completed' AS int)) AS float) FROM attempts
           WHERE outcome IN ('completed', 'engine_failed', 'retryable', 'crashed', 'timeout') AND job_id IN (
               SELECT id FROM jobs WHERE kind = 'conversion' AND profile = :profile
               AND ended_at > now() - interval '1 hour' ORDER BY ended_at DESC LIMIT 100)
           GROUP BY engine""",
        profile=profile,
    )
