"""Challenges that were served. Answering and redeeming are each one conditional UPDATE, so each succeeds only once."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.captcha.rules import solutions
from backroom.captcha.rules.media import ChallengeType
from backroom.captcha.rules.sites import Mode
from backroom.captcha.rules.solutions import Solution


@dataclass(frozen=True)
class NewChallenge:
    id: str
    sitekey: str
    hostname: str
    type: ChallengeType
    mode: Mode
    solution: Solution
    action: str | None
    cdata: str | None
    unlisted_lang: str | None  # the challenge's language, if the site does not list it. See stock_items.record_demand


class AnsweredChallenge(NamedTuple):
    hostname: str
    solution: Solution


@dataclass(frozen=True)
class RedeemedChallenge:
    hostname: str
    mode: Mode
    action: str | None
    cdata: str | None
    answered_at: datetime


def add(challenge: NewChallenge, seconds: int) -> datetime:
    """Store a challenge that can be answered for `seconds`. Returns when it expires."""
    expires_at: datetime = db.value(
        """INSERT INTO captcha_challenges
               (id, sitekey, hostname, type, mode, solution, action, cdata, unlisted_lang, expires_at)
           VALUES (:id, :sitekey, :hostname, :type, :mode, :solution, :action, :cdata, :unlisted_lang,
                   now() + make_interval(secs => :seconds)) RETURNING expires_at""",
        seconds=seconds,
        **vars(challenge) | {"solution": solutions.to_json(challenge.solution)},
    )
    return expires_at


def mark_answered(challenge_id: str) -> AnsweredChallenge | None:
    """Use up the challenge's one try. None if the challenge is unknown, has expired or was answered before."""
    sql = """UPDATE captcha_challenges SET answered_at = now()
             WHERE id = :id AND answered_at IS NULL AND expires_at > now() RETURNING solution, hostname"""
    row = db.row(sql, id=challenge_id)
    return AnsweredChallenge(row.hostname, solutions.from_json(row.solution)) if row else None


def set_token(challenge_id: str, token_hash: str) -> None:
    db.run("UPDATE captcha_challenges SET token_hash = :hash WHERE id = :id", id=challenge_id, hash=token_hash)


def redeem(token_hash: str, sitekey: str, idempotency_hash: str | None, seconds: int) -> RedeemedChallenge | None:
    """Mark a token as redeemed, and return its challenge.

    None if the token is unknown, is older than `seconds`, or was redeemed before. A repeat with the same idempotency
    key succeeds.
    """
    return db.record(
        RedeemedChallenge,
        """UPDATE captcha_challenges SET redeemed_at = now(), redemption_key = :key
           WHERE token_hash = :hash AND sitekey = :sitekey AND (redeemed_at IS NULL OR redemption_key = :key)
           AND answered_at > now() - make_interval(secs => :seconds) RETURNING *""",
        hash=token_hash,
        sitekey=sitekey,
        key=idempotency_hash,
        seconds=seconds,
    )


def token_exists(token_hash: str, sitekey: str) -> bool:
    sql = "SELECT true FROM captcha_challenges WHERE token_hash = :hash AND sitekey = :sitekey"
    return bool(db.value(sql, hash=token_hash, sitekey=sitekey))


def erase_expired_solutions() -> None:
    db.run("UPDATE captcha_challenges SET solution = NULL WHERE solution IS NOT NULL AND expires_at < now()")


def delete_older_than(days: int) -> None:
    """Delete the challenges older than `days`, except those that the statistics have yet to count."""
    db.run(
        """DELETE FROM captcha_challenges WHERE created_at < least(now() - make_interval(days => :days),
               (SELECT ran_at - interval '2 days' FROM captcha_chores WHERE name = 'statistics'))""",
        days=days,
    )
