"""Challenges that were served. Answering and redeeming are each one conditional UPDATE, so each succeeds only once.

A challenge counts against its client's budget until `counts_until`. For `work` and `voice` that starts when it is
served, and for a puzzle when it is answered. A wrong answer or a redeemed token counts for an hour. Anything else
counts while it can still be used, unless it is released.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.captcha.rules import solutions
from backroom.captcha.rules.media import ALTERNATIVES, ChallengeType
from backroom.captcha.rules.sites import Mode
from backroom.captcha.rules.solutions import Solution

_ANSWER_SECONDS, _TOKEN_SECONDS = 120, 300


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
    client: str | None  # a keyed hash of the site and the address. None in a test mode, which has no budget
    score: float


class OpenChallenge(NamedTuple):
    sitekey: str
    hostname: str
    client: str | None
    score: float
    tokens_per_hour: int  # the site's


class ReleasedToken(NamedTuple):
    client: str
    score: float


@dataclass(frozen=True)
class RedeemedChallenge:
    hostname: str
    mode: Mode
    action: str | None
    cdata: str | None
    answered_at: datetime
    score: float


def add(challenge: NewChallenge) -> datetime:
    """Store a challenge, and return when it expires."""
    expires_at: datetime = db.value(
        db.Prepared(
            """INSERT INTO captcha_challenges (id, sitekey, hostname, type, mode, solution, action, cdata,
                                               unlisted_lang, client, score, expires_at, counts_until)
               VALUES (:id, :sitekey, :hostname, :type, :mode, :solution, :action, :cdata,
                       :unlisted_lang, :client, :score, now() + make_interval(secs => :seconds),
                       now() + make_interval(secs => :counted_seconds))
               RETURNING expires_at"""
        ),
        seconds=_ANSWER_SECONDS,
        counted_seconds=_ANSWER_SECONDS if challenge.type in ALTERNATIVES else None,
        **vars(challenge) | {"solution": solutions.to_json(challenge.solution)},
    )
    return expires_at


def find_open(challenge_id: str) -> OpenChallenge | None:
    """None if the challenge is unknown, has expired or was answered."""
    sql = db.Prepared(
        """SELECT sitekey, hostname, client, score, tokens_per_hour
           FROM captcha_challenges JOIN captcha_sites USING (sitekey)
           WHERE id = :id AND answered_at IS NULL AND expires_at > now()"""
    )
    return db.record(OpenChallenge, sql, id=challenge_id)


def mark_answered(challenge_id: str) -> Solution | None:
    """Use up the challenge's one try, and return its solution. None if the try is gone."""
    sql = db.Prepared(
        """UPDATE captcha_challenges SET answered_at = now(), counts_until = now() + interval '1 hour'
           WHERE id = :id AND answered_at IS NULL AND expires_at > now() RETURNING solution"""
    )
    stored = db.value(sql, id=challenge_id)
    return solutions.from_json(stored) if stored else None


def set_token(challenge_id: str, token_hash: str, score: float) -> None:
    db.run(
        db.Prepared(
            """UPDATE captcha_challenges
               SET token_hash = :hash, score = :score, counts_until = now() + make_interval(secs => :seconds)
               WHERE id = :id"""
        ),
        id=challenge_id,
        hash=token_hash,
        score=score,
        seconds=_TOKEN_SECONDS,
    )


def release(challenge_id: str) -> None:
    """Stop counting a `work` challenge that is unanswered, or whose token is unredeemed. It expires at once."""
    db.run(
        """UPDATE captcha_challenges SET counts_until = created_at, expires_at = created_at, solution = NULL
           WHERE id = :id AND type = 'work' AND client IS NOT NULL
           AND redeemed_at IS NULL AND (answered_at IS NULL OR token_hash IS NOT NULL)""",
        id=challenge_id,
    )


def find_released(token_hash: str, sitekey: str) -> ReleasedToken | None:
    sql = """SELECT * FROM captcha_challenges
             WHERE token_hash = :hash AND sitekey = :sitekey AND counts_until = created_at AND client IS NOT NULL"""
    return db.record(ReleasedToken, sql, hash=token_hash, sitekey=sitekey)


def reinstate(token_hash: str, score: float) -> None:
    """Count a released token again. It has no longer to live than before."""
    db.run(
        """UPDATE captcha_challenges SET score = :score, counts_until = answered_at + make_interval(secs => :seconds)
           WHERE token_hash = :hash AND counts_until = created_at""",
        hash=token_hash,
        score=score,
        seconds=_TOKEN_SECONDS,
    )


def redeem(token_hash: str, sitekey: str, idempotency_hash: str | None) -> RedeemedChallenge | None:
    """Mark a token as redeemed, and return its challenge.

    None if the token is unknown, has expired, is released, or was redeemed before. A repeat with the same idempotency
    key succeeds.
    """
    return db.record(
        RedeemedChallenge,
        db.Prepared(
            """UPDATE captcha_challenges
               SET redeemed_at = now(), redemption_key = :key, counts_until = answered_at + interval '1 hour'
               WHERE token_hash = :hash AND sitekey = :sitekey AND (redeemed_at IS NULL OR redemption_key = :key)
               AND counts_until IS DISTINCT FROM created_at
               AND answered_at > now() - make_interval(secs => :seconds)
               RETURNING hostname, mode, action, cdata, answered_at, score"""
        ),
        hash=token_hash,
        sitekey=sitekey,
        key=idempotency_hash,
        seconds=_TOKEN_SECONDS,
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
