"""When each maintenance task last ran, and when the stock was last renewed. The table is `captcha_chores`."""

from datetime import date, datetime

from backroom.backbone.stores import database as db


def claim_if_due(task: str, minutes: int) -> datetime | None:
    """Returns when the task last ran, or None if it is not due or is running elsewhere.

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
    """Mark the whole stock as stale, unless that was done on or after the given day. Returns whether it did."""
    sql = """UPDATE captcha_chores SET ran_at = now() WHERE name = 'renewal'
             AND coalesce(CAST(ran_at AT TIME ZONE 'UTC' AS date) < :day, true) RETURNING true"""
    return bool(db.value(sql, day=unless_since))
