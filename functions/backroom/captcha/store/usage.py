"""What a client has used of its budget. It is counted from its challenges, each until its `counts_until`."""

from typing import NamedTuple

from backroom.backbone.stores import database as db
from backroom.captcha.rules import surges
from backroom.captcha.rules.budgets import HARD_TYPES, Usage


class Client(NamedTuple):
    usage: Usage
    is_arriving: bool  # it has had no challenge in the time over which visitors are counted


def lock_and_read(sitekey: str, client: str) -> Client:
    """The client's other requests wait until the surrounding transaction ends."""
    db.lock(client)
    return read(sitekey, client)


def read(sitekey: str, client: str) -> Client:
    """One statement for most clients. What only a few need is left to further ones."""
    (row,) = db.rows(
        db.Prepared(
            """SELECT count(*) FILTER (WHERE type = 'work') AS work,
                      count(*) FILTER (WHERE type = 'voice') AS voice,
                      count(token_hash) AS tokens,
                      count(answered_at) - count(token_hash) AS wrong_answers,
                      count(token_hash) FILTER (WHERE type <> 'work') AS solved,
                      count(token_hash) FILTER (WHERE type = ANY(:hard)) AS hard_solved,
                      EXISTS (SELECT FROM captcha_surges WHERE sitekey = :sitekey) AS has_surge,
                      NOT EXISTS (SELECT FROM captcha_challenges WHERE client = :client
                                  AND created_at > now() - make_interval(mins => :minutes)) AS is_arriving
               FROM captcha_challenges WHERE client = :client AND counts_until > now()"""
        ),
        sitekey=sitekey,
        client=client,
        hard=list(HARD_TYPES),
        minutes=surges.WINDOW_MINUTES,
    )
    counts = row._asdict()
    has_surge, is_arriving = counts.pop("has_surge"), counts.pop("is_arriving")
    hard_served = _hard_served(client) if row.hard_solved else 0
    surge_doublings = _surge_doublings(sitekey, client) if has_surge else 0
    return Client(Usage(**counts, hard_served=hard_served, surge_doublings=surge_doublings), is_arriving)


def _hard_served(client: str) -> int:
    sql = """SELECT count(*) FROM captcha_challenges
             WHERE client = :client AND type = ANY(:hard) AND created_at > now() - interval '1 hour'"""
    return int(db.value(sql, client=client, hard=list(HARD_TYPES)))


def _surge_doublings(sitekey: str, client: str) -> int:
    """0 for a client that was seen before the surge."""
    sql = db.Prepared(
        """SELECT doublings FROM captcha_surges WHERE sitekey = :sitekey AND ends_at > now()
           AND NOT EXISTS (SELECT FROM captcha_challenges WHERE client = :client AND created_at < started_at)"""
    )
    return int(db.value(sql, sitekey=sitekey, client=client) or 0)


def seconds_until_relief(client: str) -> int:
    """Until the next of the client's challenges stops counting."""
    sql = """SELECT ceil(extract(epoch FROM min(counts_until) - now())) FROM captcha_challenges
             WHERE client = :client AND counts_until > now()"""
    return int(db.value(sql, client=client) or 60)


def forget_old_clients() -> None:
    """Erase the hash of a visitor's address from the challenges that can no longer count."""
    db.run(
        """UPDATE captcha_challenges SET client = NULL
           WHERE client IS NOT NULL AND created_at < now() - interval '65 minutes'"""
    )
