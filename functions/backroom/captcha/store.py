"""The SQL of sites, stock and challenges. Serving, answering and redeeming are each one conditional UPDATE."""

from collections.abc import Sequence
from datetime import datetime

from backroom.backbone import database as db
from backroom.captcha.models import Site
from backroom.captcha.solutions import Solution

_SHELF = "type = :type AND lang = :lang"


def add_site(site: Site, secret_hash: str) -> None:
    db.run(
        """INSERT INTO captcha_sites (sitekey, secret_hash, name, hostnames, types, challenges_per_minute)
           VALUES (:sitekey, :secret_hash, :name, :hostnames, :types, :challenges_per_minute)""",
        **site.model_dump(),
        secret_hash=secret_hash,
    )


def site(sitekey: str) -> db.Row | None:
    return db.row("SELECT * FROM captcha_sites WHERE sitekey = :sitekey", sitekey=sitekey)


def sitekey_of(secret_hash: str) -> str | None:
    sitekey: str | None = db.value("SELECT sitekey FROM captcha_sites WHERE secret_hash = :hash", hash=secret_hash)
    return sitekey


def sites(after: int, most: int) -> Sequence[db.Row]:
    sql = "SELECT * FROM captcha_sites WHERE position > :after ORDER BY position LIMIT :most"
    return db.rows(sql, after=after, most=most)


def delete_site(sitekey: str) -> bool:
    return bool(db.value("DELETE FROM captcha_sites WHERE sitekey = :sitekey RETURNING true", sitekey=sitekey))


def count_by_group(type: str, lang: str, statuses: Sequence[str]) -> dict[int, int]:
    sql = f"SELECT picture_group, count(*) FROM captcha_stock WHERE {_SHELF} AND status = ANY(:statuses) GROUP BY 1"
    return db.pairs(sql, type=type, lang=lang, statuses=list(statuses))


def reserve(item_ids: Sequence[str], type: str, lang: str, group: int) -> None:
    db.run(
        """INSERT INTO captcha_stock (id, type, lang, picture_group)
           SELECT unnest(CAST(:ids AS text[])), :type, :lang, :group""",
        ids=list(item_ids),
        type=type,
        lang=lang,
        group=group,
    )


def shelve(item_id: str, prompt: str, solution: Solution, status: str) -> db.Row | None:
    return db.row(
        """UPDATE captcha_stock SET status = :status, prompt = :prompt, solution = :solution, changed_at = now()
           WHERE id = :id AND status = 'making' RETURNING id, prompt, solution""",
        id=item_id,
        prompt=prompt,
        solution=solution,
        status=status,
    )


def ready_ids(type: str, lang: str) -> list[str]:
    return db.column(f"SELECT id FROM captcha_stock WHERE {_SHELF} AND status = 'ready'", type=type, lang=lang)


def take(item_id: str) -> db.Row | None:
    return _take(":id", id=item_id)


def take_any(type: str, lang: str) -> db.Row | None:
    any_one = f"(SELECT id FROM captcha_stock WHERE {_SHELF} AND status = 'ready' LIMIT 1 FOR UPDATE SKIP LOCKED)"
    return _take(any_one, type=type, lang=lang)


def _take(which: str, **values: str) -> db.Row | None:
    sql = f"""UPDATE captcha_stock SET status = 'used', changed_at = now()
              WHERE id = {which} AND status = 'ready' RETURNING id, prompt, solution"""
    return db.row(sql, **values)


def spent_ids() -> list[str]:
    """Items whose challenge is long over, and those whose producer died."""
    sql = (
        "SELECT id FROM captcha_stock WHERE status <> 'ready' AND changed_at < now() - interval '5 minutes' LIMIT 5000"
    )
    return db.column(sql)


def delete_items(item_ids: Sequence[str]) -> None:
    db.run("DELETE FROM captcha_stock WHERE id = ANY(:ids)", ids=list(item_ids))


def add_challenge(
    challenge_id: str, sitekey: str, hostname: str, type: str, solution: Solution, seconds: int
) -> datetime:
    expires_at: datetime = db.value(
        """INSERT INTO captcha_challenges (id, sitekey, hostname, type, solution, expires_at)
           VALUES (:id, :sitekey, :hostname, :type, :solution, now() + make_interval(secs => :seconds))
           RETURNING expires_at""",
        id=challenge_id,
        sitekey=sitekey,
        hostname=hostname,
        type=type,
        solution=solution,
        seconds=seconds,
    )
    return expires_at


def use_the_try(challenge_id: str) -> Solution | None:
    solution: Solution | None = db.value(
        """UPDATE captcha_challenges SET answered_at = now()
           WHERE id = :id AND answered_at IS NULL AND expires_at > now() RETURNING solution""",
        id=challenge_id,
    )
    return solution


def award(challenge_id: str, token_hash: str) -> None:
    db.run("UPDATE captcha_challenges SET token_hash = :hash WHERE id = :id", id=challenge_id, hash=token_hash)


def redeem(token_hash: str, sitekey: str, idempotency_key: str | None, seconds: int) -> db.Row | None:
    return db.row(
        """UPDATE captcha_challenges SET redeemed_at = now(), redemption_key = :key
           WHERE token_hash = :hash AND sitekey = :sitekey AND (redeemed_at IS NULL OR redemption_key = :key)
           AND answered_at > now() - make_interval(secs => :seconds) RETURNING hostname, answered_at""",
        hash=token_hash,
        sitekey=sitekey,
        key=idempotency_key,
        seconds=seconds,
    )


def was_awarded(token_hash: str, sitekey: str) -> bool:
    sql = "SELECT true FROM captcha_challenges WHERE token_hash = :hash AND sitekey = :sitekey"
    return bool(db.value(sql, hash=token_hash, sitekey=sitekey))


def delete_old_challenges() -> None:
    db.run("DELETE FROM captcha_challenges WHERE created_at < now() - interval '1 day'")


def day_figures() -> db.Row:
    (figures,) = db.rows(
        """SELECT count(*) FILTER (WHERE answered_at IS NOT NULL AND token_hash IS NULL) AS wrong_answer,
                  count(*) FILTER (WHERE answered_at IS NULL AND expires_at < now()) AS unanswered,
                  (SELECT count(DISTINCT (type, lang, picture_group)) FROM captcha_stock WHERE status = 'making')
                  AS producers
           FROM captcha_challenges"""
    )
    return figures
