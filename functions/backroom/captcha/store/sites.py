"""Sites and their secrets. Only a secret's hash is stored."""

from dataclasses import dataclass, fields
from datetime import datetime

from backroom.backbone.stores import database as db
from backroom.captcha.rules.media import ChallengeType
from backroom.captcha.rules.sites import Mode, Site, SiteChange


@dataclass(frozen=True)
class SiteRow:
    sitekey: str
    position: int
    name: str
    hostnames: list[str]
    types: list[ChallengeType]
    languages: list[str]
    challenges_per_minute: int
    tokens_per_hour: int
    surge_visitors: int
    usual_visitors: int
    mode: Mode


_COLUMNS = ", ".join(field.name for field in fields(SiteRow))


def add(site: Site, secret_hash: str) -> None:
    db.run(
        """INSERT INTO captcha_sites (sitekey, secret_hash, name, hostnames, types, languages, mode,
                                      challenges_per_minute, tokens_per_hour, surge_visitors)
           VALUES (:sitekey, :secret_hash, :name, :hostnames, :types, :languages, :mode,
                   :challenges_per_minute, :tokens_per_hour, :surge_visitors)""",
        **site.model_dump(),
        secret_hash=secret_hash,
    )


def update(sitekey: str, change: SiteChange) -> None:
    with db.transaction():
        for column, value in change.model_dump(exclude_none=True).items():
            db.run(f"UPDATE captcha_sites SET {column} = :value WHERE sitekey = :sitekey", value=value, sitekey=sitekey)


def find(sitekey: str) -> SiteRow | None:
    sql = db.Prepared(f"SELECT {_COLUMNS} FROM captcha_sites WHERE sitekey = :sitekey")
    return db.record(SiteRow, sql, sitekey=sitekey)


def find_by_secret(secret_hash: str) -> SiteRow | None:
    """The site that has this secret, either as its current one or as an old one that is still in its grace period."""
    sql = db.Prepared(
        f"""SELECT {_COLUMNS} FROM captcha_sites WHERE secret_hash = :hash
            OR sitekey = (SELECT sitekey FROM captcha_old_secrets WHERE secret_hash = :hash AND expires_at > now())"""
    )
    return db.record(SiteRow, sql, hash=secret_hash)


def list_after(position: int, limit: int) -> list[SiteRow]:
    sql = "SELECT * FROM captcha_sites WHERE position > :position ORDER BY position LIMIT :limit"
    return db.records(SiteRow, sql, position=position, limit=limit)


def delete(sitekey: str) -> bool:
    return bool(db.value("DELETE FROM captcha_sites WHERE sitekey = :sitekey RETURNING true", sitekey=sitekey))


def rotate_secret(sitekey: str, secret_hash: str, grace_seconds: int) -> None:
    """Set a new secret, and keep the old one working for `grace_seconds`. Must be called in a transaction.

    The site's row is locked, so that concurrent rotations each keep the secret that they replace.
    """
    db.run(
        """INSERT INTO captcha_old_secrets
           SELECT secret_hash, sitekey, now() + make_interval(secs => :grace) FROM captcha_sites
           WHERE sitekey = :sitekey FOR NO KEY UPDATE""",
        sitekey=sitekey,
        grace=grace_seconds,
    )
    db.run("UPDATE captcha_sites SET secret_hash = :hash WHERE sitekey = :sitekey", sitekey=sitekey, hash=secret_hash)


def old_secret_expiries(sitekey: str) -> list[datetime]:
    sql = "SELECT expires_at FROM captcha_old_secrets WHERE sitekey = :sitekey AND expires_at > now() ORDER BY 1"
    return db.column(sql, sitekey=sitekey)


def delete_old_secrets(sitekey: str) -> None:
    db.run("DELETE FROM captcha_old_secrets WHERE sitekey = :sitekey", sitekey=sitekey)


def delete_expired_secrets() -> None:
    db.run("DELETE FROM captcha_old_secrets WHERE expires_at < now()")
