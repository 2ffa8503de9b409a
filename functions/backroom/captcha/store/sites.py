"""The SQL of sites, challenges and chores. Answering and redeeming are each one conditional UPDATE."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from backroom.backbone.monitoring.health import Hour
from backroom.backbone.monitoring.store import hours
from backroom.backbone.stores import database as db
from backroom.captcha.api.models import Site


def add_site(site: Site, secret_hash: str) -> None:
    db.run(
        """INSERT INTO captcha_sites
               (sitekey, secret_hash, name, hostnames, types, languages, challenges_per_minute, mode)
           VALUES (:sitekey, :secret_hash, :name, :hostnames, :types, :languages, :challenges_per_minute, :mode)""",
        **site.model_dump(),
        secret_hash=secret_hash,
    )


def change_site(sitekey: str, fields: dict[str, Any]) -> None:
    """The names are those of `SiteChange`."""
    for name, value in fields.items():
        db.run(f"UPDATE captcha_sites SET {name} = :value WHERE sitekey = :sitekey", value=value, sitekey=sitekey)


def rotate(sitekey: str, secret_hash: str, grace_seconds: int) -> None:
    """Call it in a transaction. The row is locked, so that rotations at the same moment each keep the one before."""
    db.run(
        """INSERT INTO captcha_old_secrets
           SELECT secret_hash, sitekey, now() + make_interval(secs => :grace) FROM captcha_sites
           WHERE sitekey = :sitekey FOR NO KEY UPDATE""",
        sitekey=sitekey,
        grace=grace_seconds,
    )
    db.run("UPDATE captcha_sites SET secret_hash = :hash WHERE sitekey = :sitekey", sitekey=sitekey, hash=secret_hash)


def end_old_secrets(sitekey: str) -> None:
    db.run("DELETE FROM captcha_old_secrets WHERE sitekey = :sitekey", sitekey=sitekey)


def delete_expired_secrets() -> None:
    db.run("DELETE FROM captcha_old_secrets WHERE expires_at < now()")


def old_secret_expiries(sitekey: str) -> list[datetime]:
    sql = "SELECT expires_at FROM captcha_old_secrets WHERE sitekey = :sitekey AND expires_at > now() ORDER BY 1"
    return db.column(sql, sitekey=sitekey)


def site(sitekey: str) -> db.Row | None:
    return db.row("SELECT * FROM captcha_sites WHERE sitekey = :sitekey", sitekey=sitekey)


def site_of(secret_hash: str) -> db.Row | None:
    return db.row(
        """SELECT * FROM captcha_sites WHERE secret_hash = :hash
           OR sitekey = (SELECT sitekey FROM captcha_old_secrets WHERE secret_hash = :hash AND expires_at > now())""",
        hash=secret_hash,
    )


def sites(after: int, most: int) -> Sequence[db.Row]:
    sql = "SELECT * FROM captcha_sites WHERE position > :after ORDER BY position LIMIT :most"
    return db.rows(sql, after=after, most=most)


def delete_site(sitekey: str) -> bool:
    return bool(db.value("DELETE FROM captcha_sites WHERE sitekey = :sitekey RETURNING true", sitekey=sitekey))


def material(name: str) -> Any:
    return db.value("SELECT files FROM captcha_material WHERE name = :name", name=name)


def keep_material(name: str, files: object) -> None:
    sql = "INSERT INTO captcha_material VALUES (:name, :files) ON CONFLICT (name) DO UPDATE SET files = excluded.files"
    db.run(sql, name=name, files=files)


def add_challenge(seconds: int, **challenge: object) -> datetime:
    expires_at: datetime = db.value(
        """INSERT INTO captcha_challenges
               (id, sitekey, hostname, type, mode, solution, action, cdata, unlisted_lang, expires_at)
           VALUES (:id, :sitekey, :hostname, :type, :mode, :solution, :action, :cdata, :unlisted_lang,
                   now() + make_interval(secs => :seconds)) RETURNING expires_at""",
        seconds=seconds,
        **challenge,
    )
    return expires_at


def use_the_try(challenge_id: str) -> db.Row | None:
    sql = """UPDATE captcha_challenges SET answered_at = now()
             WHERE id = :id AND answered_at IS NULL AND expires_at > now() RETURNING solution, hostname"""
    return db.row(sql, id=challenge_id)


def award(challenge_id: str, token_hash: str) -> None:
    db.run("UPDATE captcha_challenges SET token_hash = :hash WHERE id = :id", id=challenge_id, hash=token_hash)


def redeem(token_hash: str, sitekey: str, idempotency_key: str | None, seconds: int) -> db.Row | None:
    return db.row(
        """UPDATE captcha_challenges SET redeemed_at = now(), redemption_key = :key
           WHERE token_hash = :hash AND sitekey = :sitekey AND (redeemed_at IS NULL OR redemption_key = :key)
           AND answered_at > now() - make_interval(secs => :seconds) RETURNING *""",
        hash=token_hash,
        sitekey=sitekey,
        key=idempotency_key,
        seconds=seconds,
    )


def was_awarded(token_hash: str, sitekey: str) -> bool:
    sql = "SELECT true FROM captcha_challenges WHERE token_hash = :hash AND sitekey = :sitekey"
    return bool(db.value(sql, hash=token_hash, sitekey=sitekey))


def expire_challenges() -> None:
    db.run("UPDATE captcha_challenges SET solution = NULL WHERE solution IS NOT NULL AND expires_at < now()")


def delete_challenges(days: int) -> None:
    """Not those that the statistics have yet to count."""
    db.run(
        """DELETE FROM captcha_challenges WHERE created_at < least(now() - make_interval(days => :days),
               (SELECT ran_at - interval '2 days' FROM captcha_chores WHERE name = 'statistics'))""",
        days=days,
    )


def count_challenges(since: datetime) -> None:
    """Whole days are counted anew, so doing it twice does no harm. A challenge may be verified ten minutes on."""
    db.run(
        """INSERT INTO captcha_statistics
           SELECT CAST(created_at AT TIME ZONE 'UTC' AS date), sitekey, type, count(*), count(token_hash),
                  count(answered_at) - count(token_hash), count(redeemed_at)
           FROM captcha_challenges
           WHERE created_at >= date_trunc('day', CAST(:since AS timestamptz) - interval '10 minutes', 'UTC')
           GROUP BY 1, 2, 3
           ON CONFLICT (day, sitekey, type) DO UPDATE SET served = excluded.served, passed = excluded.passed,
               failed = excluded.failed, verified = excluded.verified""",
        since=since,
    )


def statistics(sitekey: str | None, days: int) -> Sequence[db.Row]:
    sql = """SELECT * FROM captcha_statistics WHERE sitekey = coalesce(:sitekey, sitekey)
             AND day > CAST(now() AT TIME ZONE 'UTC' AS date) - CAST(:days AS int) ORDER BY day DESC, sitekey, type"""
    return db.rows(sql, sitekey=sitekey, days=days)


def day_failures() -> dict[str, int]:
    return db.pairs(
        """SELECT CASE WHEN answered_at IS NULL THEN 'unanswered' ELSE 'wrong_answer' END, count(*)
           FROM captcha_challenges WHERE created_at > now() - interval '1 day' AND token_hash IS NULL
           AND (answered_at IS NOT NULL OR expires_at < now()) GROUP BY 1"""
    )


def day_hours() -> list[Hour]:
    return hours(
        """SELECT created_at AS ended_at, token_hash IS NOT NULL AS completed FROM captcha_challenges
           WHERE created_at > now() - interval '1 day' AND (answered_at IS NOT NULL OR expires_at < now())"""
    )


def claim_chore(name: str, minutes: int) -> datetime | None:
    """When it last ran, if it is due and nobody is at it. It counts as done when the transaction commits."""
    ran_at: datetime | None = db.value(
        """UPDATE captcha_chores SET ran_at = now() FROM (
               SELECT * FROM captcha_chores WHERE name = :name
               AND ran_at < now() - make_interval(mins => :minutes) + interval '20 seconds' FOR UPDATE SKIP LOCKED) due
           WHERE captcha_chores.name = due.name RETURNING due.ran_at""",
        name=name,
        minutes=minutes,
    )
    return ran_at


def renew(unless_since: date | None = None) -> bool:
    """Make all the stock stale."""
    sql = """UPDATE captcha_chores SET ran_at = now() WHERE name = 'renewal'
             AND coalesce(CAST(ran_at AT TIME ZONE 'UTC' AS date) < :day, true) RETURNING true"""
    return bool(db.value(sql, day=unless_since))
