"""When each maintenance task last ran, and when the stock was last renewed. The table is `captcha_chores`."""

from datetime import date, datetime

from backroom.backbone.stores import database as db


def claim_if_due(task: str, minutes: int) -> datetime | None:
    """Claim the task if it is due, and return when it last ran. None if it is not due or is running elsewhere.

    It counts as done when the surrounding transaction commits. It is due 20 s early, since ticks are not punctual.
    """
    ran_at: datetime | None = db.value(
        """UPDATE captcha_chores SET ran_at = now() FROM (
               SELECT * FROM captcha_chores WHERE name = :name
               AND ran_at < now() - make_interval(mins => :minutes) + interval '20 seconds' FOR UPDATE SKIP LOCKED) due
           WHERE captcha_chores.name = due.name RETURNING due.ran_at""",
        name=task,
        minutes=minutes,
    )
    return ran_at


def start_renewal(unless_since: date | None = None) -> bool:
    """Mark the whole stock as stale, unless that was done on or after `unless_since`. Returns True if it was marked."""
    sql = """UPDATE captcha_chores SET ran_at = now() WHERE name = 'renewal'
             AND coalesce(CAST(ran_at AT TIME ZONE 'UTC' AS date) < :day, true) RETURNING true"""
    return bool(db.value(sql, day=unless_since))
