"""Each site's visitors by the minute, its usual number of them, and its surge."""

from datetime import datetime

from backroom.backbone.stores import database as db
from backroom.captcha.rules.budgets import HARD_TYPES
from backroom.captcha.rules.surges import LASTING_MINUTES, WINDOW_MINUTES, Surge


def add_visitor(sitekey: str) -> int:
    """Count a visitor, and return the site's visitors in the window. Locks the count until the transaction ends."""
    visitors: int = db.value(
        db.Prepared(
            """INSERT INTO captcha_visitors VALUES (:sitekey, date_trunc('minute', now()), 1)
               ON CONFLICT (sitekey, minute) DO UPDATE SET visitors = captcha_visitors.visitors + 1
               RETURNING visitors + (
                   SELECT coalesce(sum(earlier.visitors), 0) FROM captcha_visitors earlier
                   WHERE earlier.sitekey = :sitekey AND earlier.minute < date_trunc('minute', now())
                   AND earlier.minute > now() - make_interval(mins => :minutes))"""
        ),
        sitekey=sitekey,
        minutes=WINDOW_MINUTES,
    )
    return visitors


def start_or_prolong(sitekey: str, visitors: int, doublings: int) -> bool:
    """Returns True if the surge is new."""
    is_new: bool = db.value(
        db.Prepared(
            """INSERT INTO captcha_surges (sitekey, ends_at, visitors, doublings)
               VALUES (:sitekey, now() + make_interval(mins => :minutes), :visitors, :doublings)
               ON CONFLICT (sitekey) DO UPDATE
               SET ends_at = excluded.ends_at, visitors = excluded.visitors, doublings = excluded.doublings
               RETURNING started_at = now()"""
        ),
        sitekey=sitekey,
        minutes=LASTING_MINUTES,
        visitors=visitors,
        doublings=doublings,
    )
    return is_new


def current(sitekey: str | None = None) -> list[Surge]:
    sql = """SELECT * FROM captcha_surges JOIN captcha_sites USING (sitekey)
             WHERE ends_at > now() AND sitekey = coalesce(:sitekey, sitekey) ORDER BY started_at"""
    return db.records(Surge, sql, sitekey=sitekey)


def next_end() -> datetime | None:
    ends_at: datetime | None = db.value("SELECT min(ends_at) FROM captcha_surges")
    return ends_at


def delete_ended() -> list[Surge]:
    sql = """WITH ended AS (DELETE FROM captcha_surges WHERE ends_at <= now() RETURNING *)
             SELECT * FROM ended JOIN captcha_sites USING (sitekey)"""
    return db.records(Surge, sql)


def update_usual_visitors() -> None:
    """Set each site's `usual_visitors` from the count that its busiest 5% of minutes reached in the last week.

    The last hour is left out, so that a surge does not become usual at once. Minutes without a row had no visitor.
    """
    db.run("DELETE FROM captcha_visitors WHERE minute < now() - interval '7 days'")
    db.run(
        """UPDATE captcha_sites site SET usual_visitors = :minutes * coalesce((
               SELECT visitors FROM captcha_visitors WHERE sitekey = site.sitekey AND minute < now() - interval '1 hour'
               ORDER BY visitors DESC LIMIT 1 OFFSET (
                   SELECT extract(epoch FROM now() - min(minute)) / 60 * 0.05 FROM captcha_visitors
                   WHERE sitekey = site.sitekey)
           ), 0)""",
        minutes=WINDOW_MINUTES,
    )
    _count_people_as_usual()


def _count_people_as_usual() -> None:
    """Raise `usual_visitors` to the most clients that solved all their hard puzzles in one window of the last hour.

    So the crowd of a sale or of a new site soon stops being a surge. A window counts only if a third of its clients
    with hard puzzles solved them all, which a simple program on many addresses does not achieve.
    """
    db.run(
        """WITH clients AS (
               SELECT sitekey, min(created_at) AS came_at, count(token_hash) = count(*) AS solved_all
               FROM captcha_challenges
               WHERE created_at > now() - interval '1 hour' AND client IS NOT NULL AND type = ANY(:hard)
               GROUP BY sitekey, client),
           windows AS (
               SELECT sitekey, count(*) FILTER (WHERE solved_all) AS people, count(*) AS clients FROM clients
               GROUP BY sitekey, floor(extract(epoch FROM now() - came_at) / 60 / :minutes))
           UPDATE captcha_sites site SET usual_visitors = most.people
           FROM (SELECT sitekey, max(people) AS people FROM windows WHERE 3 * people >= clients GROUP BY sitekey) most
           WHERE most.sitekey = site.sitekey AND most.people > site.usual_visitors""",
        hard=list(HARD_TYPES),
        minutes=WINDOW_MINUTES,
    )
